package lines

import (
	"context"
	"io"
	"sync"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Parser adds a line's record to a batch, or says why the line is bad. It is for
// one goroutine.
type Parser func(b *format.Batch, line []byte, offset int64) error

type source struct {
	ctx       context.Context
	env       *task.Env
	file      format.File
	settings  Settings
	header    format.Header
	newParser func([]format.Wanted) Parser

	reader  Reader
	types   []*shape.Type
	parsers sync.Pool // of Parser
}

// NewSource returns the Source of a format whose records are lines. Any columns
// have their own types.
func NewSource(ctx context.Context, env *task.Env, file format.File, header format.Header, newParser func([]format.Wanted) Parser) (format.Source, error) {
	settings, err := ReadLineSettings(env.Conf)
	if err != nil {
		return nil, err
	}
	header.Records, header.Splittable = -1, file.Stream == nil && settings.Splittable(file.Path)
	return &source{ctx: ctx, env: env, file: file, settings: settings, header: header, newParser: newParser}, nil
}

func (s *source) Header() *format.Header { return &s.header }

func (s *source) Read(split task.Split, wanted []format.Wanted) (_ format.Reader, err error) {
	for i := 0; i < len(wanted) && s.header.Columns != nil; i++ {
		s.types = append(s.types, s.header.Columns[wanted[i].Index].Type)
	}
	s.parsers.New = func() any { return s.newParser(wanted) }
	s.reader, err = s.settings.OpenReader(s.ctx, s.env, s.file, split)
	return s, err
}

func (s *source) Close() error {
	if s.reader.File == nil {
		return nil
	}
	return s.reader.Close()
}

func (s *source) Next() (format.Piece, error) {
	lines, err := s.reader.NextPiece()
	if err != nil {
		return nil, err
	}
	return &sourcePiece{source: s, lines: lines}, nil
}

type sourcePiece struct {
	source  *source
	lines   *Piece
	offsets []int64
}

func (p *sourcePiece) Read(b *format.Batch) error {
	b.Reset(p.source.types...)
	err := p.fill(b)
	if p.offsets = append(p.offsets[:0], b.Offsets...); err != io.EOF {
		return err
	} else if b.Len() > 0 { // Place needs the block
		return nil
	}
	p.lines.Release()
	return io.EOF
}

func (p *sourcePiece) fill(b *format.Batch) error {
	parse := p.source.parsers.Get().(Parser)
	defer p.source.parsers.Put(parse)
	for b.Len() < format.BatchRecords {
		line, offset, err := p.lines.Next()
		if err != nil {
			return err
		}
		if err := parse(b, line, offset); err != nil {
			b.DropPartial()
			return p.lines.Bad(p.lines.name, offset, line, err)
		}
	}
	return nil
}

func (p *sourcePiece) Place(row int) string { return p.lines.Place(p.offsets[row]) }
