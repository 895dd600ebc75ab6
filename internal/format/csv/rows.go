package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/format/lines"
)

const (
	// A window is the text that is indexed at once. It should fit a core's cache.
	smallestWindow = 32 << 10
	largestWindow  = 1 << 20
	// irregularStretch is how much is cut row by row before the quick way is tried again.
	irregularStretch = 4 << 10
)

// Rows reads the rows of one block, on any goroutine.
type Rows struct {
	*lines.Block
	table *Table
	*window
	// The window holds the block's text from base up to next. Its rows before row have been read.
	base, next, row int
	// size is that of the next window, and most bounds the next Run: it is small after a bad row.
	size, most int
}

// window is the memory for reading rows.
type window struct {
	index
	marker marker
	text   []byte
	// sources has the place in the block of each row, and of their end, if text was rewritten.
	sources   []uint32
	rewritten []byte
	// fault is why the row after these is bad.
	fault   error
	allUTF8 bool
	split   []cell

	chosen    []uint32 // the rows of a Run
	firsts    []uint32 // and their first cells
	offsets   []int64
	cells     [][]byte
	unescaped []byte
}

var windows = sync.Pool{New: func() any { return new(window) }}

// Run is some rows that have a cell for each column. It lasts for one call.
type Run struct{ rows *Rows }

// Offsets returns where each row starts in the file.
func (r Run) Offsets() []int64 { return r.rows.offsets }

// Cells returns a column's cells in the first n rows, until the next call. One
// that holds nothing is nil, and "" is empty.
func (r Run) Cells(column, n int) [][]byte {
	w := r.rows.window
	w.cells, w.unescaped = slices.Grow(w.cells[:0], n)[:n], w.unescaped[:0]
	cells, text, starts := w.cells, w.text, w.starts[column:]
	for i, first := range w.firsts[:len(cells)] {
		c := text[starts[first] : starts[first+1]-1]
		if len(c) == 0 || c[0] <= '"' || c[len(c)-1] <= ' ' {
			c = r.rows.clean(c)
		}
		cells[i] = c
	}
	return cells
}

// Cell returns one cell, as Cells does.
func (r Run) Cell(column, row int) []byte {
	w := r.rows.window
	starts := w.starts[int(w.firsts[row])+column:]
	w.unescaped = w.unescaped[:0]
	return r.rows.clean(w.text[starts[0] : starts[1]-1])
}

// clean takes off a cell's quotes, or the blanks around it.
func (r *Rows) clean(c []byte) []byte {
	s := &r.table.syntax
	if len(c) > 0 && c[len(c)-1] == '\r' {
		c = c[:len(c)-1]
	}
	if len(c) > 0 && c[0] == '"' && !s.literal {
		if c = c[1 : len(c)-1]; r.escapes {
			return r.unescape(c)
		}
		return c
	}
	for len(c) > 0 && s.isBlank(c[0]) {
		c = c[1:]
	}
	for len(c) > 0 && s.isBlank(c[len(c)-1]) {
		c = c[:len(c)-1]
	}
	if len(c) == 0 {
		return nil
	}
	return c
}

func (r *Rows) unescape(c []byte) []byte {
	if bytes.IndexByte(c, '"') < 0 && (r.table.keepEndings || bytes.IndexByte(c, '\r') < 0) {
		return c
	}
	out := slices.Grow(r.unescaped, len(c))
	for i := 0; i < len(c); i++ {
		b := c[i]
		if b == '"' {
			i++
		} else if b == '\r' && !r.table.keepEndings {
			if b = '\n'; i+1 < len(c) && c[i+1] == '\n' {
				continue
			}
		}
		out = append(out, b)
	}
	c, r.unescaped = out[len(r.unescaped):], out
	return c
}

// Read has use take up to most of the next rows, and returns how many it took. If
// that is not all, use says why the next is bad. The error is then a
// *task.BadRecord, after which Read goes on, and io.EOF at the end.
func (r *Rows) Read(most int, use func(Run) (int, error)) (int, error) {
	if err := r.advance(); err != nil {
		return 0, err
	}
	fault := r.choose(min(most, r.most))
	if len(r.chosen) == 0 && fault != nil {
		return 0, r.refuse(r.row, fault)
	}
	n, err := use(Run{r})
	if r.most = min(2*r.most, largestWindow); err != nil {
		r.most = 4 // or each bad row of many would cost the work on all that follow it
		return n, r.refuse(int(r.chosen[n]), err)
	}
	return n, nil
}

// Close ends the reading.
func (r *Rows) Close() error {
	if r.Release(); r.window != nil {
		if r.text, r.fault = nil, nil; cap(r.rewritten) <= largestWindow && cap(r.unescaped) <= largestWindow {
			windows.Put(r.window)
		}
		r.window = nil
	}
	return nil
}

// advance makes sure that the window has a row left.
func (r *Rows) advance() error {
	for r.window == nil || r.row >= len(r.rows)-1 {
		switch {
		case r.window != nil && r.fault != nil:
			fault := r.fault
			r.fault = nil
			return fault
		case r.next >= len(r.Text):
			return io.EOF
		case r.window == nil:
			r.window = windows.Get().(*window)
		}
		if r.base, r.row = r.next, 0; !r.indexRegular() {
			r.rewrite()
		}
		r.allUTF8 = !r.table.WantUTF8 || utf8.Valid(r.text)
	}
	return nil
}

// indexRegular makes a window of the block's own text, if that is regular.
func (r *Rows) indexRegular() bool {
	for rest := r.Text[r.base:]; ; r.size *= 4 {
		text := rest[:min(len(rest), r.size)]
		if r.table.charset != nil {
			text = text[:r.table.sameInUTF8(text)]
		}
		r.build(&r.marker, r.table.syntax, text)
		if n := len(r.rows) - 1; n > 0 {
			size := int(r.starts[r.rows[n]])
			r.text, r.sources, r.next = text[:size], r.sources[:0], r.base+size
			r.size = min(max(size/n*32, smallestWindow), largestWindow)
			return true
		}
		if r.marker.irregular || len(text) < r.size || r.size >= largestWindow {
			return false
		}
	}
}

// rewrite cuts some rows one by one, and makes a window of them in the regular form.
func (r *Rows) rewrite() {
	r.rewritten, r.sources = r.rewritten[:0], append(r.sources[:0], uint32(r.next))
	r.starts, r.rows, r.escapes = append(r.starts[:0], 0), append(r.rows[:0], 0), true
	for r.fault == nil && r.next < min(len(r.Text), r.base+irregularStretch) {
		at := r.next
		row, size := r.table.rawSyntax.cutRow(r.Text[at:])
		if r.next += size; size == 0 {
			r.next, r.fault = len(r.Text), r.table.errNeverClosed(r.Block, at)
			break
		}
		row = r.table.decode(row)
		var err error
		if r.split, err = r.table.syntax.split(r.split[:0], mem.String(row)); err != nil {
			r.fault = r.Bad(r.table.name, r.Offset(at), row, err)
			break
		}
		for _, c := range r.split {
			if c.quoted {
				r.rewritten = appendQuoted(r.rewritten, mem.Bytes(c.text))
			} else {
				r.rewritten = append(r.rewritten, c.text...)
			}
			r.rewritten = append(r.rewritten, '\n')
			r.starts = append(r.starts, uint32(len(r.rewritten)))
		}
		r.rows, r.sources = append(r.rows, uint32(len(r.starts)-1)), append(r.sources, uint32(r.next))
	}
	r.text = r.rewritten
}

// source returns where a row of the window starts in the block.
func (r *Rows) source(row int) int {
	if len(r.sources) > 0 {
		return int(r.sources[row])
	}
	return r.base + int(r.starts[r.rows[row]])
}

// choose makes a Run of the next rows. It stops before a bad one, and says why that is.
func (r *Rows) choose(most int) (fault error) {
	t, w := r.table, r.window
	chosen, firsts, offsets := w.chosen[:0], w.firsts[:0], w.offsets[:0]
	suspect := !w.allUTF8 || t.doubtsQuotes && w.escapes || r.next-r.base > t.settings.MaxSize
	row, width := r.row, uint32(len(t.Header))
	for ; row+1 < len(w.rows) && len(chosen) < most; row++ {
		first := w.rows[row]
		if c := w.text[w.starts[first]]; w.rows[row+1]-first != width || c <= ' ' || c == t.syntax.separator[0] || suspect {
			var keep bool
			if keep, fault = r.inspect(row); fault != nil {
				break
			} else if !keep {
				continue
			}
		}
		chosen, firsts, offsets = append(chosen, uint32(row)), append(firsts, first), append(offsets, r.Offset(r.source(row)))
	}
	r.row, w.chosen, w.firsts, w.offsets = row, chosen, firsts, offsets
	return fault
}

var errTooLong = errors.New("the row is too long")

// inspect looks closely at a row that may be empty or bad.
func (r *Rows) inspect(row int) (keep bool, fault error) {
	t, starts := r.table, r.starts[r.rows[row]:r.rows[row+1]+1]
	count, width, holdsSome := len(starts)-1, len(t.Header), false
	for i := 0; i < count && (!holdsSome || count > width) && fault == nil; i++ {
		c := r.clean(r.text[starts[i] : starts[i+1]-1])
		if holdsSome = holdsSome || c != nil; i >= width && len(c) > 0 || holdsSome && count < width {
			fault = fmt.Errorf("the row has %d cells and the header %d, with %q as the separator", count, width, t.syntax.separator)
		}
	}
	switch text := r.written(row); {
	case len(text) > t.settings.MaxSize:
		return false, errTooLong
	case fault != nil:
		return false, fault
	case !holdsSome:
		return count == width && t.keepsEmptyRow(), nil
	case !r.allUTF8 && !utf8.Valid(text):
		return false, lines.ErrNotUTF8
	case t.doubtsQuotes && t.couldBeLiteral(mem.String(text)):
		return false, fmt.Errorf("quotes join lines that could each be a row; %s", quotesHint)
	}
	return true, nil
}

// couldBeLiteral reports a row of several lines, each of which has all the cells.
func (t *Table) couldBeLiteral(row string) bool {
	for line := range strings.Lines(row) {
		if len(line) == len(row) || strings.Count(line, t.syntax.separator) != len(t.Header)-1 {
			return false
		}
	}
	return true
}

// written returns a row of the window as the file has it.
func (r *Rows) written(row int) []byte {
	return bytes.TrimRight(r.Text[r.source(row):r.source(row+1)], "\r\n")
}

// refuse returns the error for a row of the window, and goes past it.
func (r *Rows) refuse(row int, cause error) error {
	r.row = row + 1
	at, text := r.source(row), r.written(row)
	if errors.Is(cause, errTooLong) {
		return r.table.errTooLong(r.Offset(at), r.Line(at), lines.CutLines(text) > 0)
	}
	return r.Bad(r.table.name, r.Offset(at), r.table.decode(text), cause)
}
