package lines

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/task"
)

// Reader cuts a split whose records are lines into Pieces.
type Reader struct{ *File }

// OpenReader starts on a split of a file, or on all of a pipe.
func (s Settings) OpenReader(ctx context.Context, env *task.Env, file format.File, split task.Split) (Reader, error) {
	if file.Stream == nil {
		f, err := s.OpenSplit(ctx, env, split)
		if err == nil && split.Start == 0 {
			f.line = 1
		}
		return Reader{f}, err
	}
	f, err := s.OpenFile(ctx, env, file)
	if err != nil {
		return Reader{}, err
	}
	if err = f.warnOfKind(); err != nil {
		_ = f.Close()
	}
	return Reader{f}, err
}

// NextPiece returns the next lines, or io.EOF.
func (r Reader) NextPiece() (*Piece, error) {
	block, err := r.NextBlock(CutLines)
	if err != nil {
		return nil, err
	}
	return &Piece{
		Block: block, name: r.name, settings: r.settings, counters: r.env.Counters,
		charset: r.settings.LineCharset(), hasCR: bytes.IndexByte(block.Text, '\r') >= 0,
	}, nil
}

// Piece is a Block whose records are lines.
type Piece struct {
	*Block
	name     string
	settings Settings
	counters *task.Counters
	charset  *charmap.Charmap
	hasCR    bool
	next     int
	decoded  []byte
	// allUTF8 counts once it has been checked.
	checked, allUTF8 bool
}

// IsUTF8 reports whether the last line is. One look at the whole block settles that for most.
func (p *Piece) IsUTF8(line []byte) bool {
	if !p.checked {
		p.checked, p.allUTF8 = true, utf8.Valid(p.Text)
	}
	return p.allUTF8 || utf8.Valid(line)
}

// Next returns the next line, which lasts until the next call, and its offset.
func (p *Piece) Next() (line []byte, offset int64, err error) {
	for p.next < len(p.Text) {
		rest, size := p.Text[p.next:], 0
		if p.hasCR {
			line, size = CutLine(rest)
		} else {
			size = bytes.IndexByte(rest, '\n') + 1
			line = rest[:size-1]
		}
		offset = p.Offset(p.next)
		switch p.next += size; {
		case p.offset+int64(min(p.next, p.size))-offset >= int64(p.settings.skipFrom):
			p.counters.Add(SkippedCounter, 1)
			continue
		case len(line) > p.settings.MaxSize:
			return nil, offset, p.settings.TooLong(p.name, offset)
		case p.charset != nil:
			p.decoded = AppendDecoded(p.decoded[:0], p.charset, line)
			line = p.decoded
		}
		return line, offset, nil
	}
	return nil, 0, io.EOF
}

// Name returns what errors call the text.
func (p *Piece) Name() string { return p.name }

// Place says where the line at an offset is.
func (b *Block) Place(offset int64) string {
	if line := b.Line(b.Index(offset)); line > 0 {
		return fmt.Sprint("line ", line)
	}
	return fmt.Sprint("offset ", offset)
}

// Bad returns the error for a record that cannot be used.
func (b *Block) Bad(name string, offset int64, content []byte, cause error) error {
	if b.line > 0 {
		cause = fmt.Errorf("%s: %w", b.Place(offset), cause)
	}
	return &task.BadRecord{Path: name, Offset: offset, Content: string(content), Err: cause}
}

// NopCloser is the file of a Sink that has nothing to add at the end.
func NopCloser(dst io.Writer) io.WriteCloser { return nopCloser{dst} }

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }
