package convert

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/format/csvfile"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

var separators = map[Format]string{CSV: ",", TSV: "\t"}

func (s *Settings) newCSVFormat(c contents, style csvfile.Style, columns [2][]datum.Column) lineFormat {
	coders := s.newCoders(c)
	var row csvfile.Record
	return func(dst, key, value []byte) ([]byte, error) {
		row.Cells = row.Cells[:0]
		for side, data := range [2][]byte{key, value} {
			if err := row.Add(coders[side], columns[side], data); err != nil {
				return dst, sideError(side, err)
			}
		}
		return style.AppendRow(dst, row.Cells), nil
	}
}

type csvRows struct {
	name      string
	reader    *csvfile.Reader
	closeFile func()
	row       csvfile.Row
}

func (s *Settings) openCSV(ctx context.Context, in Input, format Format) (_ source, err error) {
	t := &table{name: in.name(), valuesOnly: s.ValuesOnly, unnamed: s.Dialect.NoHeader}
	for side := range t.classes {
		if t.classes[side], err = s.given(side, "", ""); err != nil {
			return nil, err
		}
	}
	scanner, closeFile, err := s.openText(ctx, in)
	if err != nil {
		return nil, err
	}
	dialect := s.Dialect
	if dialect.Separator == "" && format == TSV {
		dialect.Separator = separators[TSV]
	}
	r := &csvRows{name: in.name(), closeFile: closeFile}
	if r.reader, err = csvfile.NewReader(scanner, dialect, nil); err != nil {
		closeFile()
		return nil, err
	}
	if len(r.reader.Header) == 0 {
		return s.emptySource(r, t)
	}
	s.checkHeader(r)
	for _, name := range r.reader.Header {
		t.columns = append(t.columns, shape.Field{Name: name, Type: shape.Of(shape.Text)})
	}
	return s.newRowSource(r, t)
}

// checkHeader keeps a first record from being taken for the header unnoticed.
func (s *Settings) checkHeader(r *csvRows) {
	header := r.reader.Header
	if r.reader.Titles > 0 {
		s.warnf("%s: passing over %d row(s) above the header %.60q", r.name, r.reader.Titles, strings.Join(header, ","))
	}
	if slices.ContainsFunc(header, func(name string) bool { _, err := strconv.ParseFloat(name, 64); return err == nil }) {
		s.warnf("%s: the header %.60q looks like a record; if it is one, pass --no-header", r.name, strings.Join(header, ","))
	}
}

// emptySource stands for a file with no rows at all, such as an empty part of a job's output.
func (s *Settings) emptySource(r *csvRows, t *table) (_ source, err error) {
	held := contents{name: t.name, classes: t.classes, valuesOnly: t.classes[0] == nil}
	if held.classes[1] == nil {
		err = fmt.Errorf("%s is empty, so it has no columns; give the types with the class or schema flags", r.name)
	} else if held.classes[0] == nil {
		held.classes[0], err = s.classFor(0, "", shape.Of(shape.Null))
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return &rowSource{rows: r, held: held}, nil
}

func (r *csvRows) next() (line int64, err error) {
	r.row, err = r.reader.Next()
	return r.row.Line, err
}

func (r *csvRows) place(_, line int64) string { return fmt.Sprintf("%s: line %d", r.name, line) }

func (r *csvRows) close() { r.closeFile() }

func (r *csvRows) getter(column int, t *shape.Type) getter {
	kind, spelling := t.Logical().Kind, r.reader.Spelling(column)
	var buffer []byte
	return func(coder *datum.Coder, v *datum.Value) error {
		cell := r.row.Cells[column]
		*v = datum.Value{}
		switch {
		case isString(kind) || kind == shape.Char:
			v.Null = cell == csvfile.Cell{} && t.Nullable()
		default:
			v.Null = strings.TrimSpace(cell.Text) == ""
		}
		if v.Null {
			return nil
		}
		if parsed, err := parseSpelled(spelling, kind, &cell.Text, v); parsed {
			return err
		}
		buffer = append(buffer[:0], cell.Text...)
		return coder.ParseCell(t, buffer, v)
	}
}

// parseSpelled reads the kinds that people spell in many ways. It rewrites a
// decimal, and leaves that and the other kinds to be parsed.
func parseSpelled(spelling csvfile.Spelling, kind shape.Kind, text *string, v *datum.Value) (parsed bool, err error) {
	switch {
	case kind == shape.U64 || kind == shape.ULEB:
		n, failed := spelling.Uint(*text, 64)
		v.Int, err = int64(n), failed
	case kind.IsInteger():
		v.Int, err = spelling.Int(*text, 64)
	case kind == shape.F32 || kind == shape.F64:
		v.Float, err = spelling.Float(*text, 8*kind.Width())
	case kind == shape.Timestamp || kind == shape.Date:
		instant, failed := spelling.Time(*text)
		v.SetTime(instant)
		err = failed
	case kind == shape.Decimal:
		*text, err = spelling.Plain(*text)
		return err != nil, err
	default:
		return false, nil
	}
	return true, err
}
