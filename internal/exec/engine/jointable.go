package engine

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/writable"
)

// maxJoinTable keeps the positions of entries within 32 bits.
const maxJoinTable = 2 << 30

// joinTable holds one side of a join. An entry is a mark for a match (4 bytes),
// the size of the rest (4), and as fields the key to look up, the key itself if
// that is another, and the values. Entries start at multiples of 4.
type joinTable struct {
	side    byte
	sortKey func(dst, key []byte) []byte // nil if equal keys have equal bytes
	seed    maphash.Seed
	// A slot holds the top half of a hash above a quarter of an entry's position, plus one.
	slots   []uint64
	entries []byte
	marks   []uint32
	blocks  [2][]byte
	filled  atomic.Int64
}

func (r *stageRun) newJoinTable(s *shuffle.Shuffle, side byte) (_ *joinTable, err error) {
	t := &joinTable{side: side, seed: maphash.MakeSeed()}
	if r.MapKey.Native == writable.NotNative || r.MapKey.Native == writable.NativeDouble {
		t.sortKey = r.Shuffle.Order.AppendSortKey
	}
	var records int64
	for p := range r.plan.Reducers {
		n, _ := s.Size(p)
		records += n
	}
	// A record takes less here than in the shuffle, and untouched memory costs nothing.
	held, _ := s.Held()
	slots := 1 << bits.Len64(uint64(records+records/2))
	for i, size := range []int{8 * slots, int(held) + 64} {
		if t.blocks[i], err = mem.Alloc(size); err != nil {
			t.free()
			return nil, err
		}
	}
	t.slots, t.entries, t.marks = mem.Slice[uint64](t.blocks[0], slots), t.blocks[1], mem.Slice[uint32](t.blocks[1], len(t.blocks[1])/4)
	clear(t.slots)
	var slices []shuffle.Slice
	for p := range r.plan.Reducers {
		slices = append(slices, s.Slices(p, shuffle.BetweenGroups)...)
	}
	buffers := make([][]byte, r.workers())
	err = parallel.Each(r.ctx, r.workers(), len(slices), func(worker, i int) (err error) {
		buffers[worker], err = t.fill(buffers[worker][:0], slices[i].Open())
		return err
	})
	if err != nil {
		t.free()
		return nil, err
	}
	t.entries = t.entries[:t.filled.Load()]
	r.env.Counters.Add(ReduceInputRecords, records)
	return t, nil
}

func (t *joinTable) free() {
	for _, block := range t.blocks {
		if block != nil {
			mem.Free(block)
		}
	}
}

// fill adds the groups of a slice, which it gathers in a buffer that it returns.
func (t *joinTable) fill(entries []byte, sorted *shuffle.Reader) ([]byte, error) {
	var sortKey []byte
	for ahead := sorted.Next(); ahead; {
		start := len(entries)
		entries = append(entries, 0, 0, 0, 0, 0, 0, 0, 0)
		if t.sortKey != nil {
			sortKey = t.sortKey(sortKey[:0], sorted.Key())
			entries = appendField(entries, sortKey)
		}
		entries = appendField(entries, sorted.Key())
		for first := true; ahead && (first || !sorted.StartsGroup()); ahead, first = sorted.Next(), false {
			entries = appendField(entries, sorted.Value()[1:])
		}
		binary.LittleEndian.PutUint32(entries[start+4:], uint32(len(entries)-start-8))
		if entries = append(entries, 0, 0, 0)[:(len(entries)+3)&^3]; len(entries) >= 64<<10 || !ahead {
			end := int(t.filled.Add(int64(len(entries))))
			copy(t.entries[end-len(entries):end], entries)
			t.index(end-len(entries), end)
			entries = entries[:0]
		}
	}
	return entries, sorted.Err()
}

// entry returns the entry at a position, and the position of the next.
func (t *joinTable) entry(at int) (lookup, key, values []byte, next int) {
	end := at + 8 + int(binary.LittleEndian.Uint32(t.entries[at+4:]))
	lookup, values = cutField(t.entries[at+8 : end])
	if key = lookup; t.sortKey != nil {
		key, values = cutField(values)
	}
	return lookup, key, values, (end + 3) &^ 3
}

// probeStep is how many look-ups wait for memory together.
const probeStep = 32

func (t *joinTable) home(hash uint64) int { return int(hash) & (len(t.slots) - 1) }

// index gives slots to a range of entries. Several workers may do so at once.
func (t *joinTable) index(at, end int) {
	var hashes [probeStep]uint64
	var places [probeStep]int
	var addresses [probeStep]uintptr
	for at < end {
		n := 0
		for ; n < probeStep && at < end; n++ {
			lookup, _, _, next := t.entry(at)
			hashes[n], places[n], at = maphash.Bytes(t.seed, lookup), at, next
			addresses[n] = mem.Address(&t.slots[t.home(hashes[n])])
		}
		mem.Prefetch(addresses[:n])
		for i, hash := range hashes[:n] {
			slot := t.home(hash)
			for atomic.LoadUint64(&t.slots[slot]) != 0 || !atomic.CompareAndSwapUint64(&t.slots[slot], 0, hash>>32<<32|uint64(places[i]/4+1)) {
				slot = t.home(uint64(slot + 1))
			}
		}
	}
}

// candidate returns the next slot from the given one that may hold a hash's key,
// and its entry's position, or -1.
func (t *joinTable) candidate(hash uint64, slot int) (_, at int) {
	for ; t.slots[slot] != 0; slot = t.home(uint64(slot + 1)) {
		if t.slots[slot]>>32 == hash>>32 {
			return slot, 4 * int(uint32(t.slots[slot])-1)
		}
	}
	return slot, -1
}
