// Package opinion writes SQL for other programs: the statements that define a copy's
// tables, and queries of counts and sums whose answers it has worked out. Hive's
// answers on the source do not depend on marfil's readers, as a digest does.
package opinion

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// A measure makes a whole number of each value that is not NULL. Their sum is a figure.
type measure struct {
	name string
	// sql is the number, with %[1]s for the column. DuckDB, if set, is that program's spelling.
	sql, duckDB string
	// add adds the rows from start up to end, none of which is NULL.
	add func(sum *wide, v *column.Vector, start, end int)
}

const (
	// floatBound keeps a thousand times a float within 64 bits.
	floatBound = 1e15
	// maxSummed is the most digits of a decimal whose sum fits 38.
	maxSummed = 28
)

var (
	present = &measure{name: "count", sql: "1", add: func(sum *wide, _ *column.Vector, start, end int) { sum.add(int64(end - start)) }}
	integer = &measure{name: "sum", sql: "CAST(%[1]s AS DECIMAL(38,0))", add: addIntegers}
	decimal = &measure{name: "sum", sql: "%[1]s", add: addDecimals}
	truth   = &measure{name: "true", sql: "CASE WHEN %[1]s THEN 1 ELSE 0 END", add: addIntegers}
	float   = &measure{name: "thousandths", add: addFloats,
		sql: "CASE WHEN %[1]s BETWEEN -1E15 AND 1E15 THEN CAST(CAST(floor(CAST(%[1]s AS DOUBLE) * 1000) AS BIGINT) AS DECIMAL(38,0)) END"}
	positive   = &measure{name: "positive", sql: "CASE WHEN %[1]s > 0 THEN 1 ELSE 0 END", add: addPositives}
	characters = &measure{name: "length", sql: "length(%[1]s)", add: addCharacters}
	octets     = &measure{name: "length", sql: "length(%[1]s)", duckDB: "octet_length(%[1]s)", add: addLengths}
	elements   = &measure{name: "size", sql: "size(%[1]s)", duckDB: "len(%[1]s)", add: addLengths}
	entries    = &measure{name: "size", sql: "size(%[1]s)", duckDB: "cardinality(%[1]s)", add: addLengths}
	days       = &measure{name: "days", sql: "year(%[1]s) * 10000 + month(%[1]s) * 100 + day(%[1]s)", add: addDays}
	clocks     = &measure{name: "clocks", sql: "hour(%[1]s) * 10000 + minute(%[1]s) * 100 + second(%[1]s)", add: addClocks}
)

// storedKind returns the kind that Parquet gives back for a type.
func storedKind(t *shape.Type) shape.Kind {
	switch view := t.Logical(); {
	case column.StorageOf(t) == column.JSON, view.Kind == shape.Decimal && view.Precision == 0,
		view.Kind == shape.UTF, view.Kind == shape.Char, view.Kind == shape.Null:
		return shape.Text
	default:
		return view.Kind
	}
}

// measuresOf leaves out what an instant shows, since that depends on a session's time zone.
func measuresOf(t *shape.Type) []*measure {
	switch kind, view := storedKind(t), t.Logical(); {
	case kind.IsInteger():
		return []*measure{present, integer}
	case kind == shape.Decimal && view.Precision > maxSummed:
		return []*measure{present, positive}
	case kind == shape.Timestamp && view.Local:
		return []*measure{present, days, clocks}
	case plainMeasures[kind] != nil:
		return []*measure{present, plainMeasures[kind]}
	}
	return []*measure{present}
}

var plainMeasures = map[shape.Kind]*measure{
	shape.Bool: truth, shape.F32: float, shape.F64: float, shape.Decimal: decimal, shape.Text: characters,
	shape.Bytes: octets, shape.List: elements, shape.Map: entries, shape.Date: days,
}

// figure is a measure of a column, or of a field inside its structs.
type figure struct {
	*measure
	// names and indexes lead from the table to the values.
	names   []string
	indexes []int
	scale   int
}

func figuresOf(fields []shape.Field, outer figure) (all []figure) {
	for i, field := range fields {
		f := figure{names: append(slices.Clip(outer.names), field.Name), indexes: append(slices.Clip(outer.indexes), i)}
		for _, f.measure = range measuresOf(field.Type) {
			if f.scale = 0; f.measure == decimal {
				f.scale = field.Type.Logical().Scale
			}
			all = append(all, f)
		}
		if storedKind(field.Type) == shape.Struct {
			all = append(all, figuresOf(field.Type.Logical().Fields, f)...)
		}
	}
	return all
}

// label is the figure's name in a manifest.
func (f figure) label() string {
	label := f.name
	for _, name := range f.names {
		label += " " + shape.Quote(name)
	}
	return label
}

// Tally works out the figures of a Parquet file. It is for one goroutine.
type Tally struct {
	figures []figure
	sums    []wide
}

// NewTally returns an empty tally of some columns.
func NewTally(columns []shape.Field) *Tally {
	figures := figuresOf(columns, figure{})
	return &Tally{figures, make([]wide, len(figures))}
}

// Add adds a batch.
func (t *Tally) Add(columns []*column.Vector, rows int) {
	for i, f := range t.figures {
		v := columns[f.indexes[0]]
		nulls := v.Nulls
		for _, index := range f.indexes[1:] {
			v = v.Children[index]
			nulls = column.EitherNull(nulls, v.Nulls)
		}
		for start := 0; start < rows; {
			end := rows
			if run := slices.Index(nulls[min(start, len(nulls)):], true); run >= 0 {
				end = min(start+run, rows)
			}
			f.add(&t.sums[i], v, start, end)
			start = end + 1
		}
	}
}

// Merge adds another tally of the same columns.
func (t *Tally) Merge(other *Tally) {
	for i, sum := range other.sums {
		t.sums[i].addWide(sum)
	}
}

// Figures returns the sums by their labels. That of a decimal has no point.
func (t *Tally) Figures() map[string]string {
	figures := make(map[string]string, len(t.sums))
	for i, f := range t.figures {
		figures[f.label()] = t.sums[i].String()
	}
	return figures
}

// wide is a number of 128 bits, in two's complement.
type wide struct{ high, low uint64 }

func (w *wide) add(n int64) { w.addWide(wide{uint64(n >> 63), uint64(n)}) }

func (w *wide) addWide(n wide) {
	low, carry := bits.Add64(w.low, n.low, 0)
	w.low, w.high = low, w.high+n.high+carry
}

func (w wide) String() string {
	if int64(w.high) == int64(w.low)>>63 {
		return strconv.FormatInt(int64(w.low), 10)
	}
	n := big.NewInt(int64(w.high))
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(w.low)).String()
}

func addIntegers(sum *wide, v *column.Vector, start, end int) {
	total, sign := *sum, ^uint64(0)
	if v.Type.Logical().Kind == shape.U64 {
		sign = 0
	}
	for _, n := range v.Ints[start:end] {
		total.addWide(wide{uint64(n>>63) & sign, uint64(n)})
	}
	*sum = total
}

func addDecimals(sum *wide, v *column.Vector, start, end int) {
	var number [16]byte
	for row, t := start, v.Type.Logical(); row < end; row++ {
		_ = scaled.PutDecimal(number[:], v.Bytes(row), t.Precision, t.Scale) // it was stored as this type
		sum.addWide(wide{binary.BigEndian.Uint64(number[:8]), binary.BigEndian.Uint64(number[8:])})
	}
}

func addPositives(sum *wide, v *column.Vector, start, end int) {
	for row := start; row < end; row++ {
		if digits := v.Bytes(row); slices.ContainsFunc(digits, func(c byte) bool { return c > '0' }) && digits[0] != '-' {
			sum.add(1)
		}
	}
}

func addFloats(sum *wide, v *column.Vector, start, end int) {
	for _, f := range v.Floats[start:end] {
		if -floatBound <= f && f <= floatBound {
			sum.add(int64(math.Floor(f * 1000)))
		}
	}
}

func addLengths(sum *wide, v *column.Vector, start, end int) {
	sum.add(int64(v.Offsets[end] - v.Offsets[start]))
}

// addCharacters counts the bytes that do not continue a character, eight at a time.
func addCharacters(sum *wide, v *column.Vector, start, end int) {
	text := v.Data[v.Offsets[start]:v.Offsets[end]]
	count := len(text)
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		count -= bits.OnesCount64(word &^ (word << 1) & 0x8080_8080_8080_8080)
	}
	for _, c := range text {
		if c>>6 == 2 {
			count--
		}
	}
	sum.add(int64(count))
}

func addDays(sum *wide, v *column.Vector, start, end int) {
	for _, seconds := range v.Ints[start:end] {
		year, month, day := time.Unix(seconds, 0).UTC().Date()
		sum.add(int64(year)*10000 + int64(month)*100 + int64(day))
	}
}

func addClocks(sum *wide, v *column.Vector, start, end int) {
	for _, seconds := range v.Ints[start:end] {
		clock := (seconds%scaled.Day + scaled.Day) % scaled.Day
		sum.add(clock/3600*10000 + clock/60%60*100 + clock%60)
	}
}
