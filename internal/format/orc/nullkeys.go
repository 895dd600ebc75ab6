package orc

import (
	mathbits "math/bits"
	"slices"
)

// findNullKeys looks at the keys of maps where the statistics are too old to tell of NULLs.
func (s *source) findNullKeys() error {
	isUnknown := func(n *node) bool {
		return n.parent != nil && n.parent.kind == kindMap && n.parent.children[0] == n && !n.nullsKnown
	}
	keys := slices.DeleteFunc(slices.Clone(s.types), func(n *node) bool { return !isUnknown(n) })
	for i := 0; i < len(s.stripes) && len(keys) > 0; i++ {
		st, err := s.readStripe(i, func(id int, kind streamKind) bool {
			n := s.types[id]
			return kind == presentStream && isUnknown(n) || kind == lengthStream && n.kind == kindMap && isUnknown(n.children[0])
		})
		if err != nil {
			return err
		}
		for _, key := range keys {
			if !key.hasNull && st.columns[key.id].streams[presentStream].exists {
				entries := st.integers(key.parent, lengthStream, false).sum(func(length int64) int64 { return length })
				present := st.bits(key, presentStream).sum(func(b int64) int64 { return int64(mathbits.OnesCount8(uint8(b))) })
				key.hasNull = present < entries
			}
		}
	}
	return nil
}

// sum reads to the end of the stream. A fault shows later, if the column is read.
func (r *numbers) sum(worth func(int64) int64) (total int64) {
	run := make([]int64, longestRun)
	for len(r.window(1)) > 0 {
		for _, n := range run[:r.next(run)] {
			total += worth(n)
		}
	}
	return total
}
