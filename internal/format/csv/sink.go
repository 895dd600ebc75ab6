package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/scalar"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// style says how rows are written.
type style struct {
	separator string
	// formulaSafe puts an apostrophe before text that a spreadsheet would run.
	formulaSafe bool
	// quoteEmpty quotes empty text also in a column that cannot be NULL.
	quoteEmpty            bool
	noHeader, bytesAsText bool
}

func readStyle(conf *task.Conf, usualSeparator string) (style, error) {
	separator, separatorErr := readSeparator(conf, property.CSVOutputSeparator)
	safe, safeErr := conf.Bool(property.CSVFormulaSafe, false)
	noHeader, headerErr := conf.Bool(outputNoHeader.Property, false)
	return style{separator: cmp.Or(separator, usualSeparator), formulaSafe: safe, noHeader: noHeader}, errors.Join(separatorErr, safeErr, headerErr)
}

type sink struct {
	style
	classes [2]*datum.Class
	columns []format.Column
	// special marks the bytes that put a cell in quotes.
	special [256]bool
}

func newSink(style style, schema *format.Schema) *sink {
	s := &sink{style: style, classes: schema.Classes, columns: schema.Dotted()}
	special := "\"\r\n" + style.separator[:1]
	if style.formulaSafe { // a spreadsheet that expects another separator would start a cell after that
		special += ",;\t"
	}
	for i := range len(special) {
		s.special[special[i]] = true
	}
	return s
}

func (s *sink) Columns() []format.Column { return s.columns }

func (s *sink) Begin(dst io.Writer) (io.WriteCloser, error) {
	if s.noHeader {
		return lines.NopCloser(dst), nil
	}
	var header []byte
	if !slices.ContainsFunc(s.columns, func(c format.Column) bool { return c.Name != "" }) {
		header = append(header, `""`...)
	}
	for i, c := range s.columns {
		if i > 0 {
			header = append(header, s.separator...)
		}
		header = s.appendText(header, []byte(c.Name))
	}
	_, err := dst.Write(append(header, '\n'))
	return lines.NopCloser(dst), err
}

// appendText appends a cell, in quotes if it would otherwise be read differently.
func (s *sink) appendText(dst, text []byte) []byte {
	if s.formulaSafe && isFormula(text) {
		return appendQuoted(dst, append([]byte("'"), text...))
	}
	if len(text) > 0 && (isBlank(text[0]) || isBlank(text[len(text)-1]) || slices.ContainsFunc(text, func(c byte) bool { return s.special[c] })) {
		return appendQuoted(dst, text)
	}
	return append(dst, text...)
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func appendQuoted(dst, text []byte) []byte {
	for dst = append(dst, '"'); ; {
		end := bytes.IndexByte(text, '"') + 1
		if end == 0 {
			return append(append(dst, text...), '"')
		}
		dst, text = append(append(dst, text[:end]...), '"'), text[end:]
	}
}

func isFormula(text []byte) bool {
	start := bytes.TrimLeft(text, " ")
	if len(start) == 0 || strings.IndexByte("=+-@\t\r\n", start[0]) < 0 {
		return false
	}
	_, err := strconv.ParseFloat(string(text), 64)
	return err != nil
}

// The ways in which a column is written.
const (
	asInt     = iota
	asText    // the vector's own bytes
	asPlain   // printed, and never in quotes
	asPrinted // printed, and then as text
)

type columnWriter struct {
	way        int
	print      column.Printer
	quoteEmpty bool
	vector     *column.Vector
	// special is where the next byte that needs quotes is in the vector's data.
	special int
	marks   []mem.Marks
}

type encoder struct {
	*sink
	writers []columnWriter
	// emptyCell is the column that gets quotes in a row of empty cells, or -1.
	emptyCell int
	text      []byte
}

func (s *sink) NewEncoder() format.Encoder {
	e := &encoder{sink: s, writers: make([]columnWriter, len(s.columns))}
	// Quotes keep a row from being passed over as empty, where they do not turn NULL into text.
	e.emptyCell = slices.IndexFunc(s.columns, func(c format.Column) bool {
		return !c.Type.Nullable() || !canBeEmpty(c.Type) && c.Type.Logical().Kind != shape.Char
	})
	var coders [2]*datum.Coder
	for i, c := range s.columns {
		if coders[c.Side] == nil {
			coders[c.Side] = s.classes[c.Side].NewCoder()
			coders[c.Side].BytesAsText = s.bytesAsText
		}
		e.writers[i] = columnWriter{way: s.wayFor(c.Type), print: column.NewPrinter(c.Type, coders[c.Side]), quoteEmpty: s.quoteEmpty || c.Type.Nullable()}
	}
	return e.encode
}

func (s *sink) wayFor(t *shape.Type) int {
	const inScalars = "0123456789+-.:eTZ" + "truefalse" + "NaNInfinity" + "E"
	switch kind := t.Logical().Kind; {
	case s.formulaSafe:
	case kind == shape.Text || kind == shape.UTF:
		return asText
	case strings.Contains(inScalars, s.separator[:1]), kind == shape.Char, kind == shape.Bytes, kind >= shape.Struct:
	case kind.IsInteger() && kind != shape.U64 && kind != shape.ULEB:
		return asInt
	default:
		return asPlain
	}
	return asPrinted
}

func (e *encoder) encode(dst []byte, b *format.Batch) (_ []byte, err error) {
	for i := range e.writers {
		w := &e.writers[i]
		if w.vector = b.Columns[i]; w.way == asText {
			w.markSpecial(e.separator[0])
		}
	}
	separator, more := e.separator[0], e.separator[1:]
	for row := range b.Len() {
		start := len(dst)
		for i := range e.writers {
			w := &e.writers[i]
			switch v := w.vector; {
			case v.IsNull(row):
			case w.way == asInt:
				dst = scalar.AppendInt(dst, v.Ints[row])
			case w.way == asText:
				from, to := v.Offsets[row], v.Offsets[row+1]
				if text := v.Data[from:to]; to <= w.special && len(text) > 0 && text[0] > ' ' && text[len(text)-1] > ' ' {
					dst = scalar.AppendShort(dst, text)
				} else {
					dst = w.appendUnusual(dst, from, to)
				}
			default:
				if dst, err = e.appendPrinted(dst, w, row); err != nil {
					return dst[:start], &format.RowError{Row: row, Err: fmt.Errorf("column %s: %w", e.columns[i].Name, err)}
				}
			}
			if dst = append(dst, separator); more != "" {
				dst = append(dst, more...)
			}
		}
		if len(dst)-start == len(e.writers)*len(e.separator) && e.emptyCell >= 0 {
			dst = slices.Insert(dst, start+e.emptyCell*len(e.separator), '"', '"')
		}
		dst = append(dst[:max(start, len(dst)-len(e.separator))], '\n')
	}
	return dst, nil
}

func (e *encoder) appendPrinted(dst []byte, w *columnWriter, row int) (_ []byte, err error) {
	if w.way == asPlain {
		return w.print(dst, w.vector, row)
	}
	if e.text, err = w.print(e.text[:0], w.vector, row); len(e.text) == 0 && w.quoteEmpty && canBeEmpty(w.vector.Type) {
		return append(dst, `""`...), err
	}
	return e.appendText(dst, e.text), err
}

// markSpecial finds all the bytes in a column of text that need quotes.
func (w *columnWriter) markSpecial(separator byte) {
	data, wanted := w.vector.Data, [4]byte{separator, '"', '\r', '\n'}
	whole := len(data) / 64
	w.marks = slices.Grow(w.marks[:0], whole+1)[:whole+1]
	var last [64]byte
	copy(last[:], data[64*whole:])
	mem.Mark(w.marks[:whole], data, wanted)
	mem.Mark(w.marks[whole:], last[:], wanted)
	w.special = w.nextSpecial(0)
}

func (w *columnWriter) nextSpecial(from int) int {
	for ; from/64 < len(w.marks); from = from&^63 + 64 {
		m := &w.marks[from/64]
		if found := (m[0] | m[1] | m[2] | m[3]) >> (from % 64); found != 0 {
			return from + bits.TrailingZeros64(found)
		}
	}
	return from
}

func (w *columnWriter) appendUnusual(dst []byte, from, to int) []byte {
	text, special := w.vector.Data[from:to], w.special < to
	if special {
		special, w.special = w.nextSpecial(from) < to, w.nextSpecial(to)
	}
	if special || len(text) == 0 && w.quoteEmpty || len(text) > 0 && (isBlank(text[0]) || isBlank(text[len(text)-1])) {
		return appendQuoted(dst, text)
	}
	return append(dst, text...)
}
