// Package digest sums up a table's values, so that a copy can be compared with its
// source. The order of the rows does not count, NULL differs from every value, and
// each column has a share of its own.
//
// A value counts as Parquet stores it, so the vectors that go into a file and those
// that come out of it agree. Manifests hold digests, so the sums must never change.
package digest

import (
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// Digest stands for some rows.
type Digest struct {
	Rows int64
	// Columns has the sum of each column's hashes. Whole is that of the rows', which
	// also tells when values have changed places.
	Columns []uint64
	Whole   uint64
}

// Add adds the rows of another digest.
func (d *Digest) Add(other Digest) {
	d.Rows, d.Whole = d.Rows+other.Rows, d.Whole+other.Whole
	d.widen(len(other.Columns))
	for i, sum := range other.Columns {
		d.Columns[i] += sum
	}
}

func (d *Digest) widen(columns int) {
	d.Columns = append(d.Columns, make([]uint64, max(0, columns-len(d.Columns)))...)
}

// Hasher makes a Digest. It is for one goroutine.
type Hasher struct {
	Digest
	// Times says how dates and times are stored.
	Times scaled.Counter

	// stack has the hashes of the rows, and then of each vector on the way to a leaf.
	stack    [][]uint64
	counts   []int64
	cell     []byte
	printers map[*shape.Type]column.Printer
}

const (
	null = 0x8e5c_31d7_a94b_f063
	seed = 0x9e37_79b9_7f4a_7c15
)

// mix is SplitMix64's finisher, which gives no two numbers the same hash.
func mix(n uint64) uint64 {
	n += seed
	n = (n ^ n>>30) * 0xbf58_476d_1ce4_e5b9
	n = (n ^ n>>27) * 0x94d0_49bb_1331_11eb
	return n ^ n>>31
}

// chain adds a hash to a sequence, in which order counts.
func chain(before, hash uint64) uint64 { return bits.RotateLeft64(before, 23)*seed + hash }

// Hash adds a batch of so many rows.
func (h *Hasher) Hash(columns []*column.Vector, count int) error {
	h.widen(len(columns))
	rows := h.room(0, count)
	clear(rows)
	for i, v := range columns {
		hashes, err := h.vector(v, 1)
		if err != nil {
			return err
		}
		var sum uint64
		for row, hash := range hashes[:len(rows)] {
			sum, rows[row] = sum+hash, chain(rows[row], hash)
		}
		h.Columns[i] += sum
	}
	for _, row := range rows {
		h.Whole += mix(row)
	}
	h.Rows += int64(count)
	return nil
}

func (h *Hasher) room(depth, count int) []uint64 {
	for len(h.stack) <= depth {
		h.stack = append(h.stack, nil)
	}
	h.stack[depth] = slices.Grow(h.stack[depth][:0], count)[:count]
	return h.stack[depth]
}

// vector returns the hash of each row.
func (h *Hasher) vector(v *column.Vector, depth int) (hashes []uint64, err error) {
	hashes = h.room(depth, v.Len())
	switch t := v.Type.Logical(); {
	case v.Storage >= column.Struct:
		err = h.nested(hashes, v, depth)
	case v.Storage == column.Times:
		err = h.times(hashes, v, t)
	case v.Storage == column.Floats:
		hashFloats(hashes, v.Floats, t.Kind == shape.F32)
	case t.Kind == shape.Decimal && t.Precision > 0:
		h.decimals(hashes, v, t)
	case v.Storage != column.Ints:
		for row := range hashes {
			hashes[row] = xxh3.Hash(v.Data[v.Offsets[row]:v.Offsets[row+1]])
		}
	case t.Kind == shape.Char:
		h.cells(hashes, v)
	default:
		hashInts(hashes, v.Ints, t.Kind)
	}
	for row, isNull := range v.Nulls[:min(len(v.Nulls), len(hashes))] {
		if isNull {
			hashes[row] = null
		}
	}
	return hashes, err
}

func hashInts(hashes []uint64, ints []int64, kind shape.Kind) {
	for row, n := range ints[:len(hashes)] {
		hashes[row] = mix(uint64(n))
	}
	for row := 0; row < len(hashes) && (kind == shape.Null || kind == shape.Bool); row++ {
		if kind == shape.Null {
			hashes[row] = null
		} else if ints[row] != 0 {
			hashes[row] = mix(1)
		}
	}
}

func hashFloats(hashes []uint64, floats []float64, single bool) {
	const anyNaN = 0x7ff8 << 48
	for row, f := range floats[:len(hashes)] {
		if single {
			f = float64(float32(f))
		}
		if hashes[row] = mix(math.Float64bits(f)); math.IsNaN(f) {
			hashes[row] = mix(anyNaN)
		}
	}
}

func (h *Hasher) nested(hashes []uint64, v *column.Vector, depth int) (err error) {
	clear(hashes)
	for _, child := range v.Children {
		inner, childErr := h.vector(child, depth+1)
		if err = errors.Join(err, childErr); v.Storage == column.Struct {
			for row := range hashes {
				hashes[row] = chain(hashes[row], inner[row])
			}
			continue
		}
		for row, hash := range hashes {
			elements := inner[v.Offsets[row]:v.Offsets[row+1]]
			hash = chain(hash, uint64(len(elements)))
			for _, element := range elements {
				hash = chain(hash, element)
			}
			hashes[row] = hash
		}
	}
	for row, hash := range hashes {
		hashes[row] = mix(hash)
	}
	return err
}

// times takes a timestamp as it stands, but for the digits that the writer says it cuts.
func (h *Hasher) times(hashes []uint64, v *column.Vector, t *shape.Type) (err error) {
	if t.Kind != shape.Timestamp {
		if h.counts, err = h.Times.Append(h.counts[:0], v, 0, len(hashes)); err == nil {
			hashInts(hashes, h.counts, shape.I64)
		}
		return err
	}
	cuts := h.Times.Unit(t) == shape.Micros
	for row := range hashes {
		nanos := v.Nanos[row]
		if cuts {
			nanos -= nanos % 1000
		}
		hashes[row] = mix(chain(uint64(v.Ints[row]), uint64(nanos)))
	}
	return nil
}

// decimals goes by the number, however it is spelt.
func (h *Hasher) decimals(hashes []uint64, v *column.Vector, t *shape.Type) {
	size := scaled.DecimalSize(t.Precision)
	h.cell = slices.Grow(h.cell[:0], size)[:size]
	for row := range hashes {
		number := h.cell
		if scaled.PutDecimal(number, v.Bytes(row), t.Precision, t.Scale) != nil {
			number = v.Bytes(row)
		}
		hashes[row] = xxh3.Hash(number)
	}
}

// cells takes values as the text that they are stored as.
func (h *Hasher) cells(hashes []uint64, v *column.Vector) {
	if h.printers == nil {
		h.printers = map[*shape.Type]column.Printer{}
	}
	if h.printers[v.Type] == nil {
		h.printers[v.Type] = column.NewPrinter(v.Type, datum.ForType("", v.Type).NewCoder())
	}
	for row := range hashes {
		h.cell, _ = h.printers[v.Type](h.cell[:0], v, row) // the writer refuses what has no text
		hashes[row] = xxh3.Hash(h.cell)
	}
}
