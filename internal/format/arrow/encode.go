package arrow

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
)

// An Encoder turns a batch into a block of sections, each after its size in 8 bytes:
//
//	timestamps cut and dates off midnight; the size of each row, in 4 bytes
//	for each field, parents first: a byte for each row that says NULL, or nothing; offsets; values
//
// Offsets and values are as in Arrow, but that a boolean takes a byte.

// largestRow leaves room for the rest of a batch, whose offsets have 31 bits.
const largestRow = math.MaxInt32 - 2*batchBytes

type encoder struct {
	fields   []*field
	counter  scaled.Counter
	printers map[*field]column.Printer
	counts   []int64
	sizes    []int
}

// section appends what add does, after its size.
func section(dst []byte, add func(dst []byte) []byte) []byte {
	start := len(dst) + 8
	dst = add(le.AppendUint64(dst, 0))
	le.PutUint64(dst[start-8:], uint64(len(dst)-start))
	return dst
}

func (e *encoder) encode(dst []byte, b *format.Batch) ([]byte, error) {
	e.counter.Losses, e.sizes = scaled.Losses{}, append(e.sizes[:0], make([]int, b.Len())...)
	for _, v := range b.Columns {
		addSizes(e.sizes, v, nil)
	}
	if row := slices.IndexFunc(e.sizes, func(size int) bool { return size > largestRow }); row >= 0 {
		return dst, &format.RowError{Row: row, Err: errors.New("the row is too large for an Arrow batch")}
	}
	block := section(dst, func(dst []byte) []byte { return append(dst, make([]byte, 2*8)...) })
	block = section(block, func(dst []byte) []byte { return appendNumbers(dst, e.sizes, 4) })
	for i, f := range e.fields {
		var refused *format.RowError
		if block, refused = e.appendField(block, f, b.Columns[i], nil); refused != nil {
			return dst, refused
		}
	}
	appendNumbers(block[:len(dst)+8], []int64{e.counter.Cut, e.counter.OffMidnight}, 8)
	return block, nil
}

// addSizes adds about what v takes to the size of each record. Inside a list, bounds
// has the row of v where each record starts, and the end.
func addSizes(sizes []int, v *column.Vector, bounds []int) {
	for i := range sizes {
		start, end := i, i+1
		if bounds != nil {
			start, end = bounds[i], bounds[i+1]
		}
		if sizes[i] += 8 * (end - start); v.Storage == column.Bytes || v.Storage == column.JSON {
			sizes[i] += v.Offsets[end] - v.Offsets[start]
		}
	}
	switch {
	case v.Storage < column.List:
	case bounds == nil:
		bounds = v.Offsets
	default:
		bounds = slices.Clone(bounds)
		for i, row := range bounds {
			bounds[i] = v.Offsets[row]
		}
	}
	for _, child := range v.Children {
		addSizes(sizes, child, bounds)
	}
}

// appendField appends a vector, which may also be NULL where the struct around it is.
func (e *encoder) appendField(dst []byte, f *field, v *column.Vector, outer []bool) (_ []byte, refused *format.RowError) {
	refuse := func(row int, err error) {
		refused = &format.RowError{Row: row, Err: fmt.Errorf("column %s: %w", f.path, err)}
	}
	dst = section(dst, func(dst []byte) []byte {
		for row, null := range v.Nulls {
			if null && !f.Nullable && refused == nil && (row >= len(outer) || !outer[row]) {
				refuse(row, errors.New("it is NULL, which its type does not allow"))
			}
		}
		if !f.Nullable || !slices.Contains(v.Nulls, true) {
			return dst
		}
		return appendFlags(dst, v.Nulls)
	})
	if refused != nil {
		return dst, refused
	}
	if f.spelled {
		if v, refused = e.spell(f, v); refused != nil {
			refuse(refused.Row, refused.Err)
			return dst, refused
		}
	}
	dst = section(dst, func(dst []byte) []byte {
		if !f.cut {
			return dst
		}
		return appendNumbers(dst, v.Offsets, 4)
	})
	dst = section(dst, func(dst []byte) []byte {
		dst, row, err := e.appendValues(dst, f, v)
		if err != nil {
			refuse(row, err)
		}
		return dst
	})
	if outer = v.Nulls; f.cut {
		outer = nil
	}
	for i := 0; i < len(f.children) && refused == nil; i++ {
		if dst, refused = e.appendField(dst, f.children[i], v.Children[i], outer); refused != nil && f.cut {
			refused.Row = sort.SearchInts(v.Offsets, refused.Row+1) - 1
		}
	}
	return dst, refused
}

// spell returns the cells of a vector.
func (e *encoder) spell(f *field, v *column.Vector) (*column.Vector, *format.RowError) {
	if e.printers[f] == nil {
		e.printers[f] = column.NewPrinter(v.Type, datum.ForType("", v.Type).NewCoder())
	}
	cells := &column.Vector{Storage: column.Bytes, Offsets: []int{0}}
	for row := range v.Len() {
		if !v.IsNull(row) {
			var err error
			if cells.Data, err = e.printers[f](cells.Data, v, row); err != nil {
				return nil, &format.RowError{Row: row, Err: err}
			}
		}
		cells.EndRow()
	}
	return cells, nil
}

var errNotUTF8 = errors.New("the text is not UTF-8, which Arrow demands; give it the type bytes(vint) in a schema")

func (e *encoder) appendValues(dst []byte, f *field, v *column.Vector) (_ []byte, row int, err error) {
	decimal, isDecimal := f.Type.(arrow.DecimalType)
	switch {
	case f.children != nil || f.Type == arrow.Null:
	case isDecimal:
		dst, added := extend(dst, f.width*v.Len())
		for row := range v.Len() {
			value := added[row*f.width:][:f.width]
			if err := scaled.PutDecimal(value, v.Bytes(row), int(decimal.GetPrecision()), int(decimal.GetScale())); err != nil {
				return dst, row, err
			}
			slices.Reverse(value)
		}
		return dst, 0, nil
	case f.cut:
		if f.Type == arrow.BinaryTypes.String {
			if row := v.BrokenText(0, v.Len()); row >= 0 {
				return dst, row, errNotUTF8
			}
		}
		dst = append(dst, v.Data[:v.Offsets[v.Len()]]...)
	case v.Storage == column.Times:
		e.counts, err = e.counter.Append(e.counts[:0], v, 0, v.Len())
		dst, row = appendNumbers(dst, e.counts, f.width), len(e.counts)
	case v.Storage == column.Floats:
		dst = appendFloats(dst, v.Floats, f.width)
	default:
		dst = appendNumbers(dst, v.Ints, f.width)
	}
	return dst, row, err
}

func appendFlags(dst []byte, flags []bool) []byte {
	dst, added := extend(dst, len(flags))
	for i, flag := range flags {
		var b byte
		if flag {
			b = 1
		}
		added[i] = b
	}
	return dst
}

func appendNumbers[T int | int64](dst []byte, numbers []T, width int) []byte {
	dst, added := extend(dst, width*len(numbers))
	switch width {
	case 8:
		for i, n := range numbers {
			le.PutUint64(added[8*i:8*i+8], uint64(n))
		}
	case 4:
		for i, n := range numbers {
			le.PutUint32(added[4*i:4*i+4], uint32(n))
		}
	case 2:
		for i, n := range numbers {
			le.PutUint16(added[2*i:2*i+2], uint16(n))
		}
	default:
		for i, n := range numbers {
			added[i] = byte(n)
		}
	}
	return dst
}

func appendFloats(dst []byte, floats []float64, width int) []byte {
	dst, added := extend(dst, width*len(floats))
	for i, x := range floats {
		if width == 8 {
			le.PutUint64(added[8*i:8*i+8], math.Float64bits(x))
		} else {
			le.PutUint32(added[4*i:4*i+4], math.Float32bits(float32(x)))
		}
	}
	return dst
}
