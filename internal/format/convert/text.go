package convert

import (
	"cmp"
	"context"
	"io"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/format/csvfile"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
)

// openText opens a text input, which its extension may show to be compressed.
func (s *Settings) openText(ctx context.Context, in Input) (scanner *lines.Scanner, closeFile func(), err error) {
	if in.Path == Stream {
		return s.Text.NewScanner(ctx, in.name(), s.Stdin), func() {}, nil
	}
	file, err := s.Text.OpenAll(ctx, &task.Env{FS: s.FS}, in.Path)
	if err != nil {
		return nil, nil, err
	}
	return file.Scanner, func() { _ = file.Close() }, nil
}

// lineFormat appends a record's line.
type lineFormat func(dst, key, value []byte) ([]byte, error)

type textSink struct {
	dst        io.Writer
	compressor io.WriteCloser
	newFormat  func() lineFormat
}

func (s *Settings) newTextSink(dst io.Writer, path string, format Format, c contents) (_ sink, err error) {
	t := &textSink{dst: dst, newFormat: func() lineFormat { return s.newJSONLFormat(c) }}
	codec, _ := compress.ByExtension(path)
	if codec == nil && s.Codec != "" {
		if codec, err = compress.ByName(s.Codec); err != nil {
			return nil, err
		}
	}
	if codec != nil {
		if t.compressor, err = codec.NewWriter(dst); err != nil {
			return nil, err
		}
		t.dst = t.compressor
	}
	if format == JSONL {
		return t, nil
	}
	style, columns := s.Style, [2][]datum.Column{datum.Columns("key", c.classes[0].Type), datum.Columns("value", c.classes[1].Type)}
	if c.valuesOnly {
		columns = flatColumns(c)
	}
	style.Separator = cmp.Or(style.Separator, separators[format])
	t.newFormat = func() lineFormat { return s.newCSVFormat(c, style, columns) }
	if s.Dialect.NoHeader {
		return t, nil
	}
	var header []csvfile.Cell
	for _, column := range append(columns[0], columns[1]...) {
		header = append(header, csvfile.Cell{Text: column.Name})
	}
	_, err = t.dst.Write(style.AppendRow(nil, header))
	return t, err
}

func (t *textSink) newEncoder() encoder { return &textEncoder{dst: t.dst, format: t.newFormat()} }

func (t *textSink) finish() error {
	if t.compressor == nil {
		return nil
	}
	return t.compressor.Close()
}

type textEncoder struct {
	dst    io.Writer
	format lineFormat
	text   []byte
}

func (e *textEncoder) add(key, value []byte) (err error) {
	e.text, err = e.format(e.text, key, value)
	return err
}

func (e *textEncoder) flush() error {
	if len(e.text) == 0 {
		return nil
	}
	_, err := e.dst.Write(e.text)
	e.text = e.text[:0]
	return err
}
