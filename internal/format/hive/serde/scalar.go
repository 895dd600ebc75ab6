package serde

import (
	"bytes"
	"encoding/base64"
	"errors"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/javatext"
	"github.com/marfil/marfil/internal/types/scalar"
)

// parse appends what LazySimpleSerDe makes of a cell that is not nested. It reports
// false, and appends nothing, where that is NULL.
func (d *Decoder) parse(t *catalog.Type, cell []byte, v *column.Vector) bool {
	switch t.Kind {
	case catalog.String, catalog.Varchar, catalog.Char:
		d.putText(t, cell, v)
		return true
	case catalog.TinyInt, catalog.SmallInt, catalog.Int, catalog.BigInt:
		n, ok := scalar.ParseInt(cell)
		if !ok {
			return d.parseOddInteger(t, cell, v)
		}
		return putInteger(t.Kind, n, v)
	case catalog.Float:
		return d.parseFloat(cell, 32, v)
	case catalog.Double:
		return d.parseFloat(cell, 64, v)
	case catalog.Boolean:
		yes := equalsWord(cell, "true")
		if !yes && !equalsWord(cell, "false") {
			return false
		}
		putBoolean(yes, v)
		return true
	case catalog.Decimal:
		if d.settings.Hive >= era.Hive4 {
			cell = trim(cell)
		}
		return d.parseDecimal(t, cell, v)
	case catalog.Date:
		return d.parseDate(cell, v)
	case catalog.Timestamp:
		return d.parseTimestamp(cell, v)
	case catalog.Instant:
		return d.parseInstant(cell, v)
	case catalog.Binary:
		d.parseBinary(cell, v)
		return true
	}
	return false
}

// parseAsJava is parse for the SerDes that call Java's valueOf, where an integer
// has no fraction, a decimal may have blanks around it, and any other word is false.
func (d *Decoder) parseAsJava(t *catalog.Type, cell []byte, v *column.Vector) bool {
	switch {
	case t.Kind.IsInteger() && bytes.IndexByte(cell, '.') >= 0:
		return false
	case t.Kind == catalog.Decimal:
		cell = trim(cell)
	case t.Kind == catalog.Boolean && !equalsWord(cell, "true") && !equalsWord(cell, "false"):
		d.note(Altered, cell)
		putBoolean(false, v)
		return true
	}
	return d.parse(t, cell, v)
}

// Parse appends a value that is given as text, as a partition's is, or else NULL.
func (d *Decoder) Parse(t *catalog.Type, text []byte, v *column.Vector) {
	if !d.parse(t, text, v) {
		d.reject(text, v)
	}
}

func equalsWord(cell []byte, lowerCase string) bool {
	if len(cell) != len(lowerCase) {
		return false
	}
	for i, c := range cell {
		if c|0x20 != lowerCase[i] {
			return false
		}
	}
	return true
}

// trim is Java's.
func trim(cell []byte) []byte {
	for len(cell) > 0 && cell[0] <= ' ' {
		cell = cell[1:]
	}
	for len(cell) > 0 && cell[len(cell)-1] <= ' ' {
		cell = cell[:len(cell)-1]
	}
	return cell
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func countDigits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func allZeros(digits []byte) bool { return len(bytes.TrimLeft(digits, "0")) == 0 }

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func putBoolean(yes bool, v *column.Vector) {
	var n int64
	if yes {
		n = 1
	}
	v.Ints = append(v.Ints, n)
}

func fits(kind catalog.Kind, n int64) bool {
	unused := 64 - 8<<(kind-catalog.TinyInt)
	return n<<unused>>unused == n
}

func putInteger(kind catalog.Kind, n int64, v *column.Vector) bool {
	if !fits(kind, n) {
		return false
	}
	v.Ints = append(v.Ints, n)
	return true
}

// parseOddInteger takes a plus sign, and drops a fraction.
func (d *Decoder) parseOddInteger(t *catalog.Type, cell []byte, v *column.Vector) bool {
	whole, fraction, _ := bytes.Cut(cell, []byte("."))
	digits, _ := cutSign(whole)
	if countDigits(digits) < len(digits) || countDigits(fraction) < len(fraction) || len(digits)+len(fraction) == 0 {
		return false
	}
	n, err := strconv.ParseInt(string(whole), 10, 64)
	if err != nil && len(digits) > 0 || !putInteger(t.Kind, n, v) {
		return false
	}
	if !allZeros(fraction) {
		d.note(Altered, cell)
	}
	return true
}

var javaFloat = lazy.Regexp(`^(?:([-+]?(?:NaN|Infinity))|([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|0[xX](?:[[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][-+]?\d+))[fFdD]?)$`)

func (d *Decoder) parseFloat(cell []byte, size int, v *column.Vector) bool {
	f, ok := scalar.ParseFloat(cell, size)
	if !ok {
		parts := javaFloat().FindSubmatch(trim(cell))
		if parts == nil {
			return false
		}
		var err error
		if f, err = strconv.ParseFloat(string(parts[1])+string(parts[2]), size); errors.Is(err, strconv.ErrRange) {
			d.note(Altered, cell)
		} else if err != nil { // a NaN with a sign
			f = math.NaN()
		}
	}
	v.Floats = append(v.Floats, f)
	return true
}

// putText appends a string, varchar or char, which loses the blanks at its end.
func (d *Decoder) putText(t *catalog.Type, text []byte, v *column.Vector) {
	start := len(v.Data)
	if d.ascii || utf8.Valid(text) {
		v.Data = append(v.Data, text...)
	} else {
		d.note(Repaired, text)
		v.Data = javatext.AppendRepaired(v.Data, text)
	}
	if t.Kind != catalog.String {
		v.Data = v.Data[:start+d.boundedLength(t, v.Data[start:])]
	}
	v.Offsets = append(v.Offsets, len(v.Data))
}

func (d *Decoder) boundedLength(t *catalog.Type, text []byte) int {
	if t.Kind == catalog.Char {
		text = bytes.TrimRight(text, " ")
	}
	if len(text) <= t.Size {
		return len(text)
	}
	end := 0
	for range t.Size {
		_, n := utf8.DecodeRune(text[end:])
		end += n
	}
	if end < len(text) {
		d.note(Altered, text)
	}
	if t.Kind == catalog.Char {
		return len(bytes.TrimRight(text[:end], " "))
	}
	return end
}

// parseBinary decodes what may be base64, and takes anything else as it is.
func (d *Decoder) parseBinary(cell []byte, v *column.Vector) {
	grown, err := base64.StdEncoding.AppendDecode(v.Data, cell)
	if d.settings.Hive >= era.Hive4 {
		if err != nil {
			grown, err = base64.RawStdEncoding.AppendDecode(v.Data, cell)
		}
		if err != nil || bytes.ContainsAny(cell, "\r\n") {
			grown = v.Data
		}
	} else if err != nil {
		grown = d.appendLaxBase64(v.Data, cell)
	}
	if len(grown) == len(v.Data) {
		grown = append(v.Data, cell...)
	}
	v.Data = grown
	v.EndRow()
}

// appendLaxBase64 decodes as Commons Codec does: either alphabet, with white space
// anywhere, up to the first = sign.
func (d *Decoder) appendLaxBase64(dst, cell []byte) []byte {
	letters, ended, lost := d.digits[:0], false, false
	for _, c := range cell {
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '=':
			ended = true
			continue
		case '-':
			c = '+'
		case '_':
			c = '/'
		}
		if !isDigit(c) && (c|0x20)-'a' > 25 && c != '+' && c != '/' {
			return dst
		}
		if lost = lost || ended; !ended {
			letters = append(letters, c)
		}
	}
	if d.digits = letters; len(letters)%4 == 1 {
		letters, lost = letters[:len(letters)-1], true
	}
	if lost && len(letters) > 0 {
		d.note(Altered, cell)
	}
	dst, _ = base64.RawStdEncoding.AppendDecode(dst, letters)
	return dst
}
