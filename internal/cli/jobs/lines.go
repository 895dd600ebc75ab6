package jobs

import (
	"context"
	"encoding/hex"
	"strings"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
)

// textOf is Args.Lines, but gives a BytesWritable's bytes where Hadoop prints hex.
func textOf(args marfil.Args) task.Input[int64, string] {
	if args.InputFormat("text") != "seq-text" {
		return args.Lines()
	}
	return bytesAsText{args.Lines()}
}

type bytesAsText struct{ task.Input[int64, string] }

func (in bytesAsText) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[int64, string], error) {
	file, err := seqfile.OpenRaw(ctx, split.Path, seqfile.ReaderOptions{FS: env.FS, Workers: 1})
	if err != nil {
		return nil, err
	}
	class := file.Header().ValueClass
	if err := file.Close(); err != nil {
		return nil, err
	}
	reader, err := in.Input.Open(ctx, env, split)
	if err != nil || class != "org.apache.hadoop.io.BytesWritable" {
		return reader, err
	}
	return unhexed{reader}, nil
}

type unhexed struct {
	task.RecordReader[int64, string]
}

func (r unhexed) Read(batch []task.Record[int64, string]) (int, error) {
	n, err := r.RecordReader.Read(batch)
	for i := range batch[:n] {
		// A schema may have made something else of the bytes.
		if data, hexErr := hex.DecodeString(strings.ReplaceAll(batch[i].Value, " ", "")); hexErr == nil {
			batch[i].Value = string(data)
		}
	}
	return n, err
}
