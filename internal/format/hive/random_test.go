package hive

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/format/hive/catalog"
)

// maker makes random types, and values as delimited text with backslashes for escapes.
type maker struct {
	*rand.Rand
	kinds     []catalog.Kind
	precision int
}

func pick[T any](m maker, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m maker) columns(n, depth int) (columns []catalog.Column) {
	for i := range n {
		columns = append(columns, catalog.Column{Name: "c" + strconv.Itoa(i), Type: m.columnType(depth)})
	}
	return columns
}

func (m maker) columnType(depth int) *catalog.Type {
	t := &catalog.Type{Kind: pick(m, m.kinds...)}
	switch {
	case t.Kind.IsNested() && depth == 0:
		return m.columnType(0)
	case t.Kind == catalog.Decimal:
		t.Size = 1 + m.IntN(m.precision)
		t.Scale = m.IntN(t.Size + 1)
	case t.Kind == catalog.Char, t.Kind == catalog.Varchar:
		t.Size = 1 + m.IntN(8)
	case t.Kind == catalog.Array:
		t.Parts = m.columns(1, depth-1)
	case t.Kind == catalog.Map:
		t = catalog.Nest(t.Kind, &catalog.Type{Kind: pick(m, catalog.String, catalog.Int, catalog.Date)}, m.columnType(depth-1))
	case t.Kind.IsNested():
		t.Parts = m.columns(1+m.IntN(pick(m, 3, 3, 11)), depth-1)
	}
	return t
}

const separators = "\x01\x02\x03\x04\x05\x06\x07\x08\x0b\x0e"

func (m maker) maybe(t *catalog.Type, level int) string {
	if m.IntN(8) == 0 {
		return `\N`
	}
	return m.value(t, level)
}

func (m maker) value(t *catalog.Type, level int) string {
	var parts []string
	switch t.Kind {
	case catalog.Array:
		for range m.IntN(pick(m, 4, 4, 20)) {
			parts = append(parts, m.maybe(t.Parts[0].Type, level+1))
		}
	case catalog.Map:
		for range m.IntN(pick(m, 4, 4, 20)) {
			parts = append(parts, m.scalar(t.Parts[0].Type)+separators[level+1:level+2]+m.maybe(t.Parts[1].Type, level+2))
		}
	case catalog.Struct:
		for _, field := range t.Parts {
			parts = append(parts, m.maybe(field.Type, level+1))
		}
	case catalog.Union:
		tag := m.IntN(len(t.Parts))
		parts = []string{strconv.Itoa(tag), m.value(t.Parts[tag].Type, level+1)}
		if parts[1] == `\N` { // Hive writes such a union, but cannot read it
			return m.value(t, level)
		}
	default:
		return m.scalar(t)
	}
	return strings.Join(parts, separators[level:level+1])
}

func (m maker) digits(n int) (text string) {
	for range n {
		text += strconv.Itoa(m.IntN(10))
	}
	return text
}

func (m maker) time() time.Time {
	year := pick(m, 1+m.IntN(9999), 1850+m.IntN(250), 1960+m.IntN(80))
	return time.Date(year, 1, 1, 0, 0, m.IntN(365*24*3600), pick(m, 0, m.IntN(1000)*1e6, m.IntN(1e9), m.IntN(100)), time.UTC)
}

func (m maker) scalar(t *catalog.Type) (text string) {
	switch kind := t.Kind; {
	case kind == catalog.Boolean:
		return pick(m, "true", "false")
	case kind.IsInteger():
		bits := 8 << (kind - catalog.TinyInt)
		return strconv.FormatInt(int64(m.Uint64())>>(64-1-m.IntN(bits)), 10)
	case kind == catalog.Float, kind == catalog.Double:
		return strconv.FormatFloat(m.NormFloat64()*math.Pow10(m.IntN(40)-20), 'g', 1+m.IntN(17), 64)
	case kind == catalog.Decimal:
		return pick(m, "", "-") + "0" + m.digits(m.IntN(t.Size-t.Scale+1)) + "." + m.digits(m.IntN(t.Scale+1))
	case kind == catalog.Binary:
		return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "\xff%x", m.IntN(1e5)))
	case kind == catalog.Date:
		return m.time().Format(time.DateOnly)
	case kind == catalog.Timestamp:
		return m.time().Format(timestampLayout)
	}
	for range m.IntN(9) {
		text += pick(m, "a", "Z", "7", " ", "é", "語", "🐘", ",", "|", `"`, `\\`, "'", ":", "\t")
	}
	return text
}

// oddCells are what files hold that no SerDe wrote.
var oddCells = strings.Split(`| |\N|\\N|NULL|null|0|-0|+7|007|3.9|-3.9|3.|.5|-.5|.|-.|-|+|1e3|1E-2|1e|1e400|1e99|1e100|0e100| 5|5 |1,000|1_0|0x10|0x1p3|`+
	`127|128|-128|-129|32768|2147483647|2147483648|-2147483648|9223372036854775807|9223372036854775808|-9223372036854775808|`+
	`1.5f|2d|NaN|-NaN|nan|Infinity|-Infinity|inf|99999.994|99999.995|0.005|-0.004|-0.005|00012.30|1.2.3|12345678901234567890123456789012345678901|`+
	`true|TRUE|False|t|1|yes|YQ==|YQ|YWJj ZA==|YQ==YQ==|a-_b|a|=|not base64!|ééééé|ab   |    x|`+"\xff|a\xe8\xaa|"+
	`2021-02-28|2021-02-30|2021-02-32|2021-13-01|2021-2-3|21-02-03| 2021-02-03|2021-02-03 |2021-02-03x|2021/02/03|20210203|1582-10-10|`+
	`2021-02-03 04:05:06|2021-02-03T04:05:06|2021-02-03T04:05|2021-02-03 04:05|2021-02-03 4:5:6|2021-02-03 25:61:61|2021-02-30 00:00:00|`+
	`2021-02-03 04:05:06.|2021-02-03 04:05:06.5|2021-02-03 04:05:06.123456789|2021-02-03 04:05:06.1234567891|2021-02-03 04:05:06Z|`+
	`2021-02-03 04:05:06+01:00|2021-02-03  04:05:06| 2021-02-03 04:05:06 |2021-03-14 02:30:00|2021-11-07 01:30:00|1582-10-10 12:00:00|`+
	`0001-01-01 00:00:00|1883-11-18 12:01:00|1899-12-31 23:59:59|9999-12-31 23:59:59.999`, "|")

// soup returns a line of pieces in any order.
func (m maker) soup(pieces ...string) (line string) {
	for range m.IntN(14) {
		line += pick(m, pieces...)
	}
	return line
}
