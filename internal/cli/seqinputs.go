package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/detect"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// This file serves the commands that are about SequenceFiles alone.

// stdinPath is the PATH that stands for standard input.
const stdinPath = format.Standard

// limitFlags are the limits on what a file may make us hold in memory.
type limitFlags struct{ readFlags }

func (l *limitFlags) register(cmd *cobra.Command) { l.define(cmd, format.LimitOptions...) }

func (l *limitFlags) read() format.Limits {
	limits, _ := format.ReadLimits(task.NewConf(l.properties)) // the flags have checked them
	return limits
}

func (l *limitFlags) readerOptions() seqfile.ReaderOptions {
	return seqfile.ReaderOptions{MaxRecordSize: l.read().Record, MaxDecompressedSize: l.read().Decompressed}
}

// expandPaths is list for a command with no properties.
func (a *App) expandPaths(ctx context.Context, args []string) ([]detect.File, error) {
	return a.list(ctx, &task.Env{FS: a.FS, OnWarning: func(message string) { a.warnf("%s", message) }}, args)
}

// expandOne is expandPaths for an argument that must stand for one file.
func (a *App) expandOne(ctx context.Context, arg string) (detect.File, error) {
	files, err := a.expandPaths(ctx, []string{arg})
	if err != nil {
		return detect.File{}, err
	}
	if len(files) > 1 {
		return detect.File{}, exit.Usagef("%s stands for %d files; name one, such as %s", arg, len(files), files[0].Path)
	}
	return files[0], nil
}

// displayName is how messages call a path.
func displayName(path string) string { return format.File{Info: storage.Info{Path: path}}.Name() }

// openFile opens a path from expandPaths.
func (a *App) openFile(ctx context.Context, path string) (io.ReadCloser, error) {
	if path == stdinPath {
		return io.NopCloser(a.Stdin), nil
	}
	return a.FS.Open(ctx, path)
}

// openSeq opens a path from expandPaths as a SequenceFile. The caller closes it.
func (a *App) openSeq(ctx context.Context, path string, options seqfile.ReaderOptions) (*seqfile.RawReader, error) {
	options.FS, options.Name = a.FS, displayName(path)
	if path == stdinPath {
		return seqfile.NewRawReader(a.Stdin, options)
	}
	return seqfile.OpenRaw(ctx, path, options)
}

// recordPlace says where a record is. Number counts from 1.
type recordPlace struct {
	path           string
	number, offset int64
}

func (p recordPlace) String() string {
	return fmt.Sprintf("%s: record %d at offset %d", displayName(p.path), p.number, p.offset)
}
