package datum

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strconv"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/types/scalar"
	"github.com/marfil/marfil/internal/types/shape"
)

// Column is a key or value, or one field of it, seen as a column of a table.
type Column struct {
	Name string
	Type *shape.Type
	// Field is the index of the struct field, or -1 for the whole value.
	Field int
}

// Columns returns a column for each field of a struct, named name.field, or
// just field if name is empty. Any other type is one column, called name or "value".
func Columns(name string, t *shape.Type) []Column {
	view := t.Logical()
	if view.Kind != shape.Struct || t.Nullable() || len(view.Fields) == 0 {
		if name == "" {
			name = "value"
		}
		return []Column{{name, t, -1}}
	}
	if name != "" {
		name += "."
	}
	columns := make([]Column, len(view.Fields))
	for i, f := range view.Fields {
		columns[i] = Column{name + f.Name, f.Type, i}
	}
	return columns
}

// Of returns the column's part of a whole key or value.
func (c Column) Of(v *Value) *Value {
	if c.Field < 0 {
		return v
	}
	return &v.Items[c.Field]
}

// AppendCell appends v as a table cell, unquoted: nothing for null, text as it
// is, bytes as hex, and anything nested as JSON.
func (c *Coder) AppendCell(dst []byte, t *shape.Type, v *Value) ([]byte, error) {
	if v.Null {
		return dst, nil
	}
	c.out = dst
	if view := t.Logical(); view.Kind < shape.Struct {
		c.out = c.appendScalar(c.out, view, v)
	} else {
		c.writeJSON(t, v)
	}
	return c.result(dst)
}

func (c *Coder) appendScalar(dst []byte, t *shape.Type, v *Value) []byte {
	switch t.Kind {
	case shape.Null:
		return dst
	case shape.Bool:
		return strconv.AppendBool(dst, v.Int != 0)
	case shape.U64, shape.ULEB:
		return strconv.AppendUint(dst, uint64(v.Int), 10)
	case shape.Char:
		return utf8.AppendRune(dst, rune(v.Int))
	case shape.F32, shape.F64:
		return scalar.AppendFloat(dst, v.Float, 8*t.Kind.Width())
	case shape.Text, shape.UTF, shape.Decimal:
		return append(dst, v.Bytes...)
	case shape.Bytes:
		if c.BytesAsText {
			return appendEscaped(dst, v.Bytes)
		}
		return hex.AppendEncode(dst, v.Bytes)
	case shape.Timestamp, shape.Date, shape.Time:
		return AppendTime(dst, t, v.Int, v.nanos)
	}
	return strconv.AppendInt(dst, v.Int, 10)
}

// printableRune returns the size of the character that b starts with, or 0 if
// that is not UTF-8 or is a control character other than a tab or a line ending.
func printableRune(b []byte) int {
	r, n := utf8.DecodeRune(b)
	if r == utf8.RuneError && n == 1 || r < ' ' && r != '\t' && r != '\n' && r != '\r' || 0x7f <= r && r < 0xa0 {
		return 0
	}
	return n
}

func isPrintable(b []byte) bool {
	for n := 0; len(b) > 0; b = b[n:] {
		if n = printableRune(b); n == 0 {
			return false
		}
	}
	return true
}

// appendEscaped shows bytes as text, with \xNN for what is not printable.
func appendEscaped(dst, b []byte) []byte {
	for len(b) > 0 {
		if n := printableRune(b); n > 0 {
			dst, b = append(dst, b[:n]...), b[n:]
		} else {
			dst, b = hex.AppendEncode(append(dst, `\x`...), b[:1]), b[1:]
		}
	}
	return dst
}

// ParseCell is the inverse of AppendCell. An empty cell is null if t allows
// that and is not text or bytes. The result may point into cell.
func (c *Coder) ParseCell(t *shape.Type, cell []byte, v *Value) error {
	*v = Value{}
	switch view := t.Logical(); {
	case t.Nullable() && !isString(view.Kind) && view.Kind != shape.Char && len(bytes.TrimSpace(cell)) == 0:
		v.Null = true
	case view.Kind < shape.Struct:
		c.parseScalar(view, cell, v)
	default:
		return c.ParseJSON(t, cell, v)
	}
	return c.finish()
}

func isString(k shape.Kind) bool { return k == shape.Text || k == shape.UTF || k == shape.Bytes }

func (c *Coder) parseScalar(t *shape.Type, text []byte, v *Value) {
	switch t.Kind {
	case shape.Text, shape.UTF:
		v.Bytes = text
	case shape.Char:
		r, n := utf8.DecodeRune(text)
		if v.Int = int64(r); n != len(text) || !utf8.Valid(text) || n == 0 || n == 4 {
			c.failf("%s is not one Java char", excerpt(text))
		}
	case shape.Bytes:
		if v.Bytes = text; !c.BytesAsText {
			v.Bytes = c.parseHex(text)
		}
	default:
		if !parsePlain(t.Kind, text, v) {
			c.parseWord(t.Kind, bytes.TrimSpace(text), v)
		}
	}
}

// parsePlain is the quick way for a value that is spelled as programs write it.
func parsePlain(k shape.Kind, text []byte, v *Value) (ok bool) {
	switch {
	case k.IsInteger():
		least, greatest := k.Range()
		v.Int, ok = scalar.ParseInt(text)
		return ok && v.Int >= least && (v.Int < 0 || uint64(v.Int) <= greatest)
	case k == shape.F32 || k == shape.F64:
		v.Float, ok = scalar.ParseFloat(text, 8*k.Width())
	case k == shape.Timestamp || k == shape.Date:
		v.Int, v.nanos, ok = scalar.ParseTime(text)
	}
	return ok
}

func (c *Coder) parseWord(k shape.Kind, text []byte, v *Value) {
	switch k {
	case shape.Null:
		if v.Null = true; string(text) != "(null)" {
			c.failf("%s where NullWritable allows only null", excerpt(text))
		}
	case shape.Bool:
		c.parseBool(text, v)
	case shape.F32, shape.F64:
		var err error
		if v.Float, err = strconv.ParseFloat(string(text), 8*k.Width()); errors.Is(err, strconv.ErrRange) {
			c.failf("%s is out of range for %s", excerpt(text), k)
		} else if err != nil {
			c.failNumber(text, k)
		}
	case shape.Decimal:
		c.parseDecimal(text, v)
	case shape.Timestamp, shape.Date, shape.Time:
		c.parseTime(k, string(text), v)
	default:
		c.parseInt(k, text, v)
	}
}

func (c *Coder) parseBool(text []byte, v *Value) {
	for i, spelling := range [...]string{"false", "true", "0", "1", "f", "t", "no", "yes", "n", "y"} {
		if bytes.EqualFold(text, []byte(spelling)) {
			v.Int = int64(i % 2)
			return
		}
	}
	c.failf("%s is neither true nor false", excerpt(text))
}

func (c *Coder) parseInt(k shape.Kind, text []byte, v *Value) {
	// Spreadsheets and pandas write whole numbers as 12.0; 12.000 could be twelve thousand.
	digits := text
	if whole, fraction, ok := bytes.Cut(text, []byte(".")); ok && (string(fraction) == "0" || string(fraction) == "00") {
		digits = whole
	}
	digits, negative := bytes.CutPrefix(digits, []byte("-"))
	if !negative {
		digits = bytes.TrimPrefix(digits, []byte("+"))
	}
	n, err := strconv.ParseUint(string(digits), 10, 64)
	least, limit := k.Range()
	if v.Int = int64(n); negative {
		v.Int, limit = -v.Int, uint64(-least)
	}
	if errors.Is(err, strconv.ErrSyntax) {
		c.failNumber(text, k)
	} else if err != nil || n > limit {
		c.failf("%s is out of range for %s", excerpt(text), k)
	}
}

func (c *Coder) failNumber(text []byte, k shape.Kind) {
	if bytes.ContainsAny(text, ", '") && bytes.ContainsAny(text, "0123456789") {
		c.failf("%s is not a valid %s: write numbers with a decimal point and no grouping", excerpt(text), k)
	}
	c.failf("%s is not a valid %s", excerpt(text), k)
}

// parseHex takes digits in either case, with or without spaces between the pairs.
func (c *Coder) parseHex(text []byte) []byte {
	grown := c.arena
	for pairs := range bytes.FieldsSeq(text) {
		var err error
		if grown, err = hex.AppendDecode(grown, pairs); err != nil {
			c.failf("%s is not hex, which is how bytes are written; use the type text(i32) for bytes that hold text", excerpt(text))
			return nil
		}
	}
	return c.keep(grown)
}

// excerpt quotes the start of some input for a message.
func excerpt(text []byte) string {
	const longest = 60
	if len(text) > longest {
		return strconv.Quote(string(text[:longest])) + "..."
	}
	return strconv.Quote(string(text))
}
