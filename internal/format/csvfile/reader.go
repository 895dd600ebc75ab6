package csvfile

import (
	"fmt"
	"io"
	"strings"

	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/task"
)

const (
	// maxColumns keeps a line of separators from filling the memory with cells.
	maxColumns = 1 << 20
	// The sample is the start of a file, in which the header must be.
	sampleLines = 200
	sampleBytes = 1 << 20
)

// Reader reads the rows below a file's header.
type Reader struct {
	// Header holds the names of the columns. It is empty if the file has no rows.
	Header []string
	// Titles is how many rows that hold something are above the header.
	Titles int

	name    string
	scanner *lines.Scanner // nil while only the sample is read
	queued  []line         // what the scanner gave, and is still to be read
	line    int64          // the number of the last line read
	syntax  syntax
	dialect Dialect
	// keepEndings is false for a file that was saved with CR LF or CR, whose
	// line breaks inside quotes are read as LF.
	keepEndings bool
	sample      []Row // rows below the header
	cells       []Cell
}

type line struct {
	text, ending string
	offset       int64
}

// Row is one record. Its strings are safe to keep, but the next row reuses Cells.
type Row struct {
	// Cells has one cell for each column of the header.
	Cells []Cell
	// Text is the row as it is written.
	Text string
	// Offset and Line say where it starts. Lines count from 1.
	Offset, Line int64
}

// NewReader reads up to the header. If columns are given, the header is the
// first row that names them all; see Find.
func NewReader(scanner *lines.Scanner, dialect Dialect, columns []string) (*Reader, error) {
	r := &Reader{name: scanner.Name(), scanner: scanner, dialect: dialect}
	if kind, err := scanner.Inspect(); kind != "" {
		return nil, fmt.Errorf("%s is not CSV: it looks like %s", r.name, kind)
	} else if err != nil {
		return nil, err
	}
	if err := r.takeSample(); err != nil {
		return nil, err
	}
	if err := r.findHeader(columns); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) takeSample() error {
	for filled := 0; filled < sampleLines && len(r.queued) < 50*sampleLines && r.scanner.Offset() < sampleBytes; {
		text, offset, err := r.scanner.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		if text != "" {
			filled++
		}
		r.queued = append(r.queued, line{text, r.scanner.Ending(), offset})
	}
	r.keepEndings = len(r.queued) > 0 && r.queued[0].ending == "\n"
	return nil
}

// Resume goes on with another part of the same file, whose first line has the
// given number and starts a row.
func (r *Reader) Resume(scanner *lines.Scanner, line int64) {
	r.scanner, r.queued, r.line = scanner, nil, line-1
}

// Next returns the next row that holds something, or io.EOF. After a
// *task.BadRecord it can go on.
func (r *Reader) Next() (Row, error) {
	for {
		row, err := r.Skip()
		if err != nil {
			return row, err
		}
		if r.cells, err = r.syntax.split(r.cells[:0], row.Text); err != nil {
			return row, r.Bad(row, err)
		}
		if holdsNothing(r.cells) {
			continue
		}
		if width := len(r.Header); len(r.cells) < width || countFilled(r.cells[width:]) > 0 {
			return row, r.Bad(row, fmt.Errorf("the row has %d cells and the header %d, with %q as the separator",
				len(r.cells), width, r.syntax.separator))
		}
		row.Cells = r.cells[:len(r.Header)]
		return row, nil
	}
}

// Bad returns the error for a row that cannot be used.
func (r *Reader) Bad(row Row, cause error) error {
	return &task.BadRecord{Path: r.name, Offset: row.Offset, Content: row.Text, Err: fmt.Errorf("line %d: %w", row.Line, cause)}
}

// Skip returns the next row, even an empty one, without cutting it into cells.
func (r *Reader) Skip() (Row, error) {
	first, err := r.nextLine()
	row := Row{Text: first.text, Offset: first.offset, Line: r.line}
	if err == nil && r.syntax.endsInQuotes(first.text, false) {
		row.Text, err = r.joinLines(first)
	}
	return row, err
}

func (r *Reader) nextLine() (next line, err error) {
	r.line++
	switch {
	case len(r.queued) > 0:
		next, r.queued = r.queued[0], r.queued[1:]
	case r.scanner == nil:
		err = io.EOF
	default:
		next.text, next.offset, err = r.scanner.Next()
		next.ending = r.scanner.Ending()
	}
	return next, err
}

// joinLines finishes a row whose first line ends inside quotes.
func (r *Reader) joinLines(first line) (string, error) {
	number := r.line
	var parts []string // gathered in pieces, so that a runaway quote costs only its size
	var part strings.Builder
	part.WriteString(first.text)
	for last := first; ; {
		next, err := r.nextLine()
		switch {
		case err == io.EOF:
			return "", fmt.Errorf("%s: line %d: a quote is opened and never closed", r.name, number)
		case err != nil:
			return "", err
		case r.scanner != nil && next.offset+int64(len(next.text))-first.offset > int64(r.scanner.MaxSize()):
			return "", fmt.Errorf("%s: line %d: a quote is still open after %d bytes; if the row is really so long, --max-record-size raises the limit",
				r.name, number, r.scanner.MaxSize())
		case !r.keepEndings:
			last.ending = "\n"
		}
		part.WriteString(last.ending)
		part.WriteString(next.text)
		if !r.syntax.endsInQuotes(next.text, true) {
			return strings.Join(append(parts, part.String()), ""), nil
		}
		if last = next; part.Len() > sampleBytes {
			parts = append(parts, strings.Clone(part.String()))
			part.Reset()
		}
	}
}
