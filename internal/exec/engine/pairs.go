package engine

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/marfil/marfil/writable"
)

// Pair is a key of two parts, for a shuffle that no output sees.
type Pair[A, B any] struct {
	First  A
	Second B
}

// halves parts a serialised Pair: its first, its second, and the first's length.
func halves(data []byte) (first, second []byte) {
	end := len(data) - 4
	middle := binary.LittleEndian.Uint32(data[end:])
	return data[:middle], data[middle:end]
}

// PairType returns a type that sorts by the first part and then the second. It
// hashes as the first part does, so a first part stays in one partition.
func PairType[A, B any](a *writable.Type[A], b *writable.Type[B]) *writable.Type[Pair[A, B]] {
	d := &writable.Descriptor{Class: typeName(a.Descriptor) + " and " + typeName(b.Descriptor), NotKey: cmp.Or(a.NotKey, b.NotKey)}
	d.Hash = func(data []byte) int32 {
		first, _ := halves(data)
		return a.Hash(first)
	}
	d.Compare = func(x, y []byte) int {
		xFirst, xSecond := halves(x)
		yFirst, ySecond := halves(y)
		if order := a.Compare(xFirst, yFirst); order != 0 {
			return order
		}
		return b.Compare(xSecond, ySecond)
	}
	if aKey, bKey := shortSortKey(a.Descriptor), shortSortKey(b.Descriptor); aKey != nil && bKey != nil {
		d.AppendSortKey = func(dst, data []byte) []byte {
			first, second := halves(data)
			return bKey(aKey(dst, first), second)
		}
	}
	d.AppendText = func(dst, data []byte) ([]byte, error) {
		first, _ := halves(data)
		return a.AppendText(dst, first)
	}
	return &writable.Type[Pair[A, B]]{
		Descriptor: d,
		Append: func(dst []byte, p *Pair[A, B]) ([]byte, error) {
			out, err := a.Append(dst, &p.First)
			if err != nil {
				return dst, err
			}
			size := len(out) - len(dst)
			if out, err = b.Append(out, &p.Second); err != nil {
				return dst, err
			}
			return binary.LittleEndian.AppendUint32(out, uint32(size)), nil
		},
		Decode: func(arena *writable.Arena, data []byte, p *Pair[A, B]) error {
			first, second := halves(data)
			return cmp.Or(a.Decode(arena, first, &p.First), b.Decode(arena, second, &p.Second))
		},
	}
}

// SameFirst returns a test of whether two serialised pairs have the same first part.
func SameFirst(first *writable.Descriptor) func() func(x, y []byte) bool {
	return func() func(x, y []byte) bool {
		return func(x, y []byte) bool {
			x, _ = halves(x)
			y, _ = halves(y)
			return bytes.Equal(x, y) || first.Compare(x, y) == 0
		}
	}
}

// Either is a value from one side of a join.
type Either[L, R any] struct {
	IsLeft bool
	Left   L
	Right  R
}

// The byte before a serialised Either.
const (
	rightSide byte = iota
	leftSide
)

// OnSide makes each value an Either. A nil Undecoded stays nil.
//
//go:noinline
func (u Undecoded) OnSide(left bool) Undecoded {
	if u == nil {
		return nil
	}
	return func(t *Task, to Sink) error {
		either := []byte{rightSide}
		if left {
			either[0] = leftSide
		}
		return u(t, func(key, value []byte) error {
			either = append(either[:1], value...)
			return to(key, either)
		})
	}
}

// EitherType returns the type of a join's shuffled values.
func EitherType[L, R any](left *writable.Type[L], right *writable.Type[R]) *writable.Type[Either[L, R]] {
	return &writable.Type[Either[L, R]]{
		Descriptor: &writable.Descriptor{Class: typeName(left.Descriptor) + " or " + typeName(right.Descriptor)},
		Append: func(dst []byte, e *Either[L, R]) ([]byte, error) {
			if e.IsLeft {
				return left.Append(append(dst, leftSide), &e.Left)
			}
			return right.Append(append(dst, rightSide), &e.Right)
		},
		Decode: func(arena *writable.Arena, data []byte, e *Either[L, R]) error {
			if e.IsLeft = data[0] == leftSide; e.IsLeft {
				return left.Decode(arena, data[1:], &e.Left)
			}
			return right.Decode(arena, data[1:], &e.Right)
		},
	}
}
