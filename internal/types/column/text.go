package column

import (
	"math"
	"strconv"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/scalar"
	"github.com/marfil/marfil/internal/types/shape"
)

// Parser adds to v the value that a cell spells, as datum.Coder.ParseCell reads
// it. After an error, v holds a half-made row. A Parser is for one goroutine.
type Parser func(v *Vector, cell []byte) error

// NewParser returns the Parser for vectors of type t.
func NewParser(t *shape.Type, coder *datum.Coder) Parser {
	var value datum.Value
	var one [1][]byte
	parsePlain := NewPlainParser(t)
	return func(v *Vector, cell []byte) error {
		if one[0] = cell; parsePlain(v, one[:]) == 1 {
			return nil
		}
		coder.Reset()
		if err := coder.ParseCell(t, cell, &value); err != nil {
			return err
		}
		return v.Append(coder, &value)
	}
}

// PlainParser is the quick way to parse a column. It adds cells to v up to the
// first that is nil or is not spelled as programs write it, and returns how many.
// That one is for a Parser.
type PlainParser func(v *Vector, cells [][]byte) int

// NewPlainParser returns the PlainParser for vectors of type t. It may be shared.
func NewPlainParser(t *shape.Type) PlainParser {
	switch kind := t.Logical().Kind; kind {
	case shape.Text, shape.UTF:
		return parseTexts
	case shape.Bool:
		return parseBools
	case shape.F32, shape.F64:
		return func(v *Vector, cells [][]byte) int { return parseFloats(v, cells, 8*kind.Width()) }
	case shape.Timestamp, shape.Date:
		return parseTimes
	case shape.Decimal:
		return parseDecimals
	default:
		if !kind.IsInteger() {
			return func(*Vector, [][]byte) int { return 0 }
		}
		least, greatest := kind.Range()
		return func(v *Vector, cells [][]byte) int {
			return parseInts(v, cells, least, int64(min(greatest, math.MaxInt64)))
		}
	}
}

func parseTexts(v *Vector, cells [][]byte) (n int) {
	data, offsets := v.Data, v.Offsets
	for ; n < len(cells) && cells[n] != nil; n++ {
		data = scalar.AppendShort(data, cells[n])
		offsets = append(offsets, len(data))
	}
	v.Data, v.Offsets = data, offsets
	return n
}

func parseInts(v *Vector, cells [][]byte, least, greatest int64) (n int) {
	ints := v.Ints
	for ; n < len(cells); n++ {
		value, ok := scalar.ParseInt(cells[n])
		if !ok || value < least || value > greatest {
			break
		}
		ints = append(ints, value)
	}
	v.Ints = ints
	return n
}

func parseFloats(v *Vector, cells [][]byte, size int) int {
	for n, cell := range cells {
		value, ok := scalar.ParseFloat(cell, size)
		if !ok {
			return n
		}
		v.Floats = append(v.Floats, value)
	}
	return len(cells)
}

func parseBools(v *Vector, cells [][]byte) int {
	for n, cell := range cells {
		switch value, ok := scalar.ParseBool(cell); {
		case !ok:
			return n
		case value:
			v.Ints = append(v.Ints, 1)
		default:
			v.Ints = append(v.Ints, 0)
		}
	}
	return len(cells)
}

func parseTimes(v *Vector, cells [][]byte) int {
	for n, cell := range cells {
		seconds, nanos, ok := scalar.ParseTime(cell)
		if !ok {
			return n
		}
		v.AppendTime(seconds, nanos)
	}
	return len(cells)
}

func parseDecimals(v *Vector, cells [][]byte) int {
	for n, cell := range cells {
		if !scalar.IsDecimal(cell) {
			return n
		}
		v.AppendBytes(cell)
	}
	return len(cells)
}

// Printer appends a row that is not NULL, as datum.Coder.AppendCell spells it. A
// Printer is for one goroutine.
type Printer func(dst []byte, v *Vector, row int) ([]byte, error)

// NewPrinter returns the Printer for vectors of type t.
func NewPrinter(t *shape.Type, coder *datum.Coder) Printer {
	view := t.Logical()
	switch kind, storage := view.Kind, StorageOf(t); {
	case storage == JSON, storage == Bytes && kind != shape.Bytes:
		return func(dst []byte, v *Vector, row int) ([]byte, error) {
			return scalar.AppendShort(dst, v.Bytes(row)), nil
		}
	case kind == shape.Bool:
		return func(dst []byte, v *Vector, row int) ([]byte, error) {
			return strconv.AppendBool(dst, v.Ints[row] != 0), nil
		}
	case kind == shape.U64 || kind == shape.ULEB:
		return func(dst []byte, v *Vector, row int) ([]byte, error) {
			return scalar.AppendUint(dst, uint64(v.Ints[row])), nil
		}
	case kind.IsInteger():
		return func(dst []byte, v *Vector, row int) ([]byte, error) { return scalar.AppendInt(dst, v.Ints[row]), nil }
	case storage == Floats:
		size := 8 * kind.Width()
		return func(dst []byte, v *Vector, row int) ([]byte, error) {
			return scalar.AppendFloat(dst, v.Floats[row], size), nil
		}
	case storage == Times:
		return func(dst []byte, v *Vector, row int) ([]byte, error) {
			return datum.AppendTime(dst, view, v.Ints[row], v.Nanos[row]), nil
		}
	}
	var value datum.Value
	return func(dst []byte, v *Vector, row int) ([]byte, error) {
		coder.Reset()
		if err := v.Value(coder, row, &value); err != nil {
			return dst, err
		}
		return coder.AppendCell(dst, t, &value)
	}
}
