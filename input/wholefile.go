package input

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/task"
)

// WholeFile reads each file as one record. The key is the file's path, and the
// value its bytes as they are stored.
func WholeFile(paths ...string) task.Input[string, []byte] { return wholeFile{paths: paths} }

type wholeFile struct {
	task.Derived[string, []byte]
	paths []string
}

func (in wholeFile) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	limit, err := lines.MaxRecordSize(env.Conf)
	if err != nil {
		return nil, err
	}
	splits, err := task.FileSplits(ctx, env, in.paths, task.FileRules{Splittable: func(string) bool { return false }})
	for _, split := range splits {
		if split.Length > int64(limit) {
			return nil, fmt.Errorf("%s has %d bytes, and the limit for a record is %d; --max-record-size raises it", split.Path, split.Length, limit)
		}
	}
	return splits, err
}

func (wholeFile) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[string, []byte], error) {
	file, err := env.FS.Open(ctx, split.Path)
	if err != nil {
		return nil, err
	}
	return wholeFileReader{file, split}, nil
}

type wholeFileReader struct {
	file  io.ReadCloser
	split task.Split
}

func (r wholeFileReader) Read(batch []task.Record[string, []byte]) (int, error) {
	if len(batch) == 0 {
		return 0, nil
	}
	content := make([]byte, r.split.Length+1)
	n, err := io.ReadFull(r.file, content)
	if err != nil && err != io.EOF && !errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, fmt.Errorf("%s: %w", r.split.Path, err)
	}
	if int64(n) != r.split.Length {
		return 0, fmt.Errorf("%s no longer has the %d bytes that it had when the job began", r.split.Path, r.split.Length)
	}
	batch[0] = task.Record[string, []byte]{Key: r.split.Path, Value: content[:n:n]}
	return 1, io.EOF
}

func (r wholeFileReader) Close() error { return r.file.Close() }
