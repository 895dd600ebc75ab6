package hive

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/task"
)

type line = task.Record[int64, string]

// textFile is a source of rows whose values are lines, with no length before them.
type textFile struct {
	ctx            context.Context
	env            *task.Env
	path           string
	settings       lines.Settings
	header, footer int

	file *lines.File
	// held are the last lines read, which may turn out to be the footer.
	held []line
	err  error
}

func openLines(ctx context.Context, env *task.Env, file format.File, properties map[string]string) (format.Source, error) {
	f := &textFile{ctx: ctx, env: env, path: file.Path}
	var err error
	if f.settings, err = lines.ReadSettings(env.Conf); err == nil {
		f.header, f.footer, err = skippedLines(properties)
	}
	f.settings.Delimiter = properties["textinputformat.record.delimiter"]
	return f, err
}

func (f *textFile) Header() *format.Header {
	// A file's first line is always its first split's, but no other line has a known place.
	return &format.Header{Keyless: true, Records: -1, Splittable: f.settings.Splittable(f.path) && f.header <= 1 && f.footer == 0}
}

func (f *textFile) Read(split task.Split, _ []format.Wanted) (_ format.Reader, err error) {
	if split.Path = f.path; split.Start > 0 {
		f.header = 0
	}
	f.file, err = f.settings.OpenSplit(f.ctx, f.env, split)
	return f, err
}

func (f *textFile) Next() (format.Piece, error) {
	const step = 256
	read, size := f.held, 0
	for f.err == nil && (len(read) <= f.footer || len(read) < f.footer+format.BatchRecords && size < format.BatchBytes/4) {
		read = slices.Grow(read, step)
		var n int
		n, f.err = f.file.Read(read[len(read) : len(read)+step])
		for _, l := range read[len(read) : len(read)+n] {
			size += len(l.Value)
		}
		skipped := min(f.header, len(read)+n)
		read, f.header = read[skipped:len(read)+n], f.header-skipped
	}
	n := len(read) - f.footer
	if n <= 0 {
		return nil, f.err
	}
	f.held = append(make([]line, 0, len(read)+step), read[n:]...)
	return linePiece(read[:n]), nil
}

func (f *textFile) Close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}

type linePiece []line

func (p linePiece) Read(b *format.Batch) error {
	b.Reset()
	for _, l := range p {
		b.Data = append(b.Data, l.Value...)
		b.Ends, b.Offsets = append(b.Ends, len(b.Data)-len(l.Value), len(b.Data)), append(b.Offsets, l.Key)
	}
	return io.EOF
}

func (p linePiece) Place(row int) string { return fmt.Sprintf("the line at byte %d", p[row].Key) }
