package serde

import (
	"encoding/binary"
	"math"

	"github.com/marfil/marfil/internal/types/column"
)

// fewKeys is how many keys are compared with each other, rather than hashed.
const fewKeys = 16

// endMap makes a row of the entries that were appended to a map's children, but for
// those whose key is NULL or repeated.
func (d *Decoder) endMap(v *column.Vector, lastWins bool, written []byte) {
	keys, values := v.Children[0], v.Children[1]
	if start, end := v.Offsets[len(v.Offsets)-1], keys.Len(); d.err == nil && !soundKeys(keys, start, end) {
		d.note(Dropped, written)
		kept := winners(keys, start, end, lastWins)
		for _, child := range []*column.Vector{keys, values} {
			old := column.New(child.Type)
			old.AppendRows(child, start, end)
			child.Truncate(start)
			for _, i := range kept {
				child.AppendRows(old, i-start, i-start+1)
			}
		}
	}
	v.EndRow()
}

func soundKeys(keys *column.Vector, start, end int) bool {
	if end-start > fewKeys {
		return len(winners(keys, start, end, false)) == end-start
	}
	for i := start; i < end; i++ {
		if keys.IsNull(i) {
			return false
		}
		for j := start; j < i; j++ {
			if sameKey(keys, i, j) {
				return false
			}
		}
	}
	return true
}

func sameKey(keys *column.Vector, i, j int) bool {
	switch keys.Storage {
	case column.Bytes:
		return string(keys.Bytes(i)) == string(keys.Bytes(j))
	case column.Ints:
		return keys.Ints[i] == keys.Ints[j]
	}
	return identity(keys, i) == identity(keys, j)
}

// identity is the same for equal keys. Hive has no nested keys, so each of those is its own.
func identity(keys *column.Vector, i int) string {
	number := uint64(i)
	switch keys.Storage {
	case column.Bytes:
		return string(keys.Bytes(i))
	case column.Times:
		return string(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, uint64(keys.Ints[i])), uint32(keys.Nanos[i])))
	case column.Ints:
		number = uint64(keys.Ints[i])
	case column.Floats:
		number = math.Float64bits(keys.Floats[i])
	}
	return string(binary.BigEndian.AppendUint64(nil, number))
}

// winners returns the entries that a map keeps.
func winners(keys *column.Vector, start, end int, lastWins bool) (kept []int) {
	places := make(map[string]int, end-start)
	for i := start; i < end; i++ {
		if keys.IsNull(i) {
			continue
		}
		key := identity(keys, i)
		if place, seen := places[key]; !seen {
			places[key], kept = len(kept), append(kept, i)
		} else if lastWins {
			kept[place] = i
		}
	}
	return kept
}
