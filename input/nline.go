package input

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/task"
)

// NLine is [Text] with n lines in each split, as NLineInputFormat is. If n is 0,
// Hadoop's property for it counts, which is 1 by default.
//
// Planning reads all the files. Each split of a compressed file decompresses it
// from its start.
func NLine(n int, paths ...string) task.Input[int64, string] { return nLine{n: n, paths: paths} }

type nLine struct {
	task.Derived[int64, string]
	n     int
	paths []string
}

// maxLineGroups refuses an n whose list of splits would fill the memory.
const maxLineGroups = 2_000_000

// laterGroup marks a split that, as in Hadoop, starts one byte before its first
// line. Start cannot tell: it is also 0 after a first line that is a lone LF.
var laterGroup = []byte{1}

func (in nLine) Splits(ctx context.Context, env *task.Env) (splits []task.Split, err error) {
	if in.n == 0 {
		in.n, err = lines.Positive(env.Conf, property.LinesPerSplit, 1)
	} else if in.n < 0 {
		err = fmt.Errorf("a split cannot have %d lines", in.n)
	}
	settings, settingsErr := lines.ReadLineSettings(env.Conf)
	if err := errors.Join(err, settingsErr); err != nil {
		return nil, err
	}
	files, err := task.ListFiles(ctx, env, in.paths, task.FileRules{})
	for i := 0; i < len(files) && err == nil; i++ {
		var file *lines.File
		if file, err = settings.OpenAll(ctx, env, files[i].Path); err == nil {
			splits, err = in.appendGroups(splits, file)
			err = errors.Join(err, file.Close())
		}
	}
	return splits, err
}

func (in nLine) appendGroups(splits []task.Split, file *lines.File) ([]task.Split, error) {
	for {
		begin := file.Offset()
		var err error
		for i := 0; i < in.n && err == nil; i++ {
			err = file.Skip()
		}
		switch length := file.Offset() - begin; {
		case err != nil && err != io.EOF:
			return nil, err
		case length == 0:
			return splits, nil
		case len(splits) == maxLineGroups:
			return nil, fmt.Errorf("%s: %d lines to a split make more than %d splits; choose more lines", file.Name(), in.n, maxLineGroups)
		case begin == 0:
			splits = append(splits, task.Split{Path: file.Name(), Length: length - 1})
		default:
			splits = append(splits, task.Split{Path: file.Name(), Start: begin - 1, Length: length, Data: laterGroup})
		}
	}
}

func (nLine) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[int64, string], error) {
	settings, err := lines.ReadLineSettings(env.Conf)
	if err != nil {
		return nil, err
	}
	from := split.Start
	if len(split.Data) > 0 {
		from++
	}
	return asReader(settings.OpenRange(ctx, env, split.Path, from, split.Start+split.Length+1))
}
