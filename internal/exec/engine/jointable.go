package engine

import (
	"bytes"
	"cmp"
	"context"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/shuffle"
)

// A position is a page's number, from 1, above a quarter of an entry's offset in it.
const (
	joinOffsetBits = 19
	maxJoinPages   = 1 << 12
	// matched is the bit of a link that says that its entry has found a partner.
	matched = 1 << 31
)

// joinTable holds one side of a join, in memory borrowed from the stage's shuffle.
// An entry starts at a multiple of 4, with a link to another of the same key. Its
// fields are the key to look up, the key itself if that is another, and the value.
type joinTable struct {
	side    byte
	sortKey func(dst, key []byte) []byte // nil if equal keys have equal bytes
	hasher  keyHasher
	mu      sync.Mutex
	fillers []*joinFiller
	// full means that the side does not fit, so all its records go to the fillers' overflow.
	full atomic.Bool

	pages    [maxJoinPages][]byte // the filled part of each
	lastPage atomic.Int32
	// A slot holds the low half of a hash above a position.
	slots     []uint64
	slotBlock []byte
	lender    *shuffle.Writer // of slotBlock
}

// joinFiller is one worker's part of a joinTable.
type joinFiller struct {
	*joinTable
	writer   *shuffle.Writer
	overflow Sink
	own      []int32  // the numbers of its pages
	blocks   [][]byte // the same, as they were borrowed
	page     []byte   // the last, which is being filled
	lookup   []byte
	records  int
}

func (t *joinTable) newFiller(writer *shuffle.Writer, overflow Sink) *joinFiller {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := &joinFiller{joinTable: t, writer: writer, overflow: overflow}
	t.fillers = append(t.fillers, f)
	return f
}

func (f *joinFiller) add(key, value []byte) error {
	if f.sortKey != nil {
		f.lookup = f.sortKey(f.lookup[:0], key)
	}
	const overhead = 4 + 3*9 + 3 // the link, three lengths and padding
	if size := overhead + len(f.lookup) + len(key) + len(value); size > cap(f.page)-len(f.page) {
		if err := f.turnPage(size); err != nil {
			return err
		}
		if f.page == nil {
			return f.overflow(key, value)
		}
	}
	page := append(f.page, 0, 0, 0, 0)
	if f.sortKey != nil {
		page = appendField(page, f.lookup)
	}
	page = appendField(appendField(page, key), value)
	f.page = f.page[:(len(page)+3)&^3]
	f.records++
	return nil
}

// turnPage starts a page with room for size bytes, or none if the table is full.
func (f *joinFiller) turnPage(size int) error {
	f.closePage()
	if f.full.Load() {
		return f.surrender()
	}
	block, err := f.writer.Borrow(size)
	if err != nil {
		return err
	}
	if number := f.lastPage.Add(1); block != nil && number < maxJoinPages {
		f.own, f.blocks, f.page = append(f.own, number), append(f.blocks, block), block[:0:len(block)]
		return nil
	}
	f.writer.Return(block)
	f.full.Store(true)
	return f.surrender()
}

func (f *joinFiller) closePage() {
	if f.page != nil {
		f.pages[f.own[len(f.own)-1]], f.page = f.page, nil
	}
}

// surrender moves the worker's records to its overflow.
func (f *joinFiller) surrender() (err error) {
	for f.closePage(); len(f.own) > 0 && err == nil; f.own, f.blocks = f.own[1:], f.blocks[1:] {
		f.each(f.own[0], func(_ uint32, e joinEntry) bool {
			key, value := f.record(e)
			err = f.overflow(key, value)
			return err == nil
		})
		f.writer.Return(f.blocks[0])
	}
	return err
}

func (t *joinTable) free() {
	for _, f := range t.fillers {
		for _, block := range f.blocks {
			f.writer.Return(block)
		}
	}
	if t.slotBlock != nil {
		t.lender.Return(t.slotBlock)
	}
}

// joinEntry is the bytes from an entry to the end of its page.
type joinEntry []byte

func (e joinEntry) link() *uint32 { return &mem.Slice[uint32](e, 1)[0] }

func (e joinEntry) lookup() []byte {
	lookup, _ := cutField(e[4:])
	return lookup
}

func (t *joinTable) entry(position uint32) joinEntry {
	return t.pages[position>>joinOffsetBits%maxJoinPages][position%(1<<joinOffsetBits)*4:]
}

func (t *joinTable) record(e joinEntry) (key, value []byte) {
	key, rest := cutField(e[4:])
	if t.sortKey != nil {
		key, rest = cutField(rest)
	}
	value, _ = cutField(rest)
	return key, value
}

// each visits a page's entries until use returns false.
func (t *joinTable) each(number int32, use func(position uint32, e joinEntry) bool) bool {
	page := t.pages[number]
	for at := 0; at < len(page); {
		if !use(uint32(number)<<joinOffsetBits|uint32(at/4), page[at:]) {
			return false
		}
		_, rest := cutField(page[at+4:])
		if _, rest = cutField(rest); t.sortKey != nil {
			_, rest = cutField(rest)
		}
		at = (len(page) - len(rest) + 3) &^ 3
	}
	return true
}

// probeStep is how many look-ups wait for memory together.
const probeStep = 32

// index gives each key a slot, on all cores, unless the table turns out to be full.
func (t *joinTable) index(ctx context.Context, workers int) (records int, err error) {
	for _, f := range t.fillers {
		f.closePage()
		records, t.lender = records+f.records, f.writer
	}
	slots := 2*records - records/4 + 1
	if t.lender == nil {
		t.slots = make([]uint64, slots)
		return 0, nil
	}
	if !t.full.Load() {
		if t.slotBlock, err = t.lender.Borrow(8 * slots); t.slotBlock == nil {
			t.full.Store(true)
		}
	}
	if t.full.Load() {
		return 0, cmp.Or(err, parallel.Each(ctx, workers, len(t.fillers), func(_, i int) error { return t.fillers[i].surrender() }))
	}
	t.slots = mem.Slice[uint64](t.slotBlock, slots)
	clear(t.slots)
	return records, parallel.Each(ctx, workers, int(t.lastPage.Load()), func(_, i int) error {
		t.indexPage(int32(i + 1))
		return nil
	})
}

func (t *joinTable) indexPage(number int32) {
	var hashes [probeStep]uint64
	var positions [probeStep]uint32
	var addresses [probeStep]uintptr
	n := 0
	flush := func() {
		mem.Prefetch(addresses[:n])
		for i, hash := range hashes[:n] {
			t.insert(hash, positions[i])
		}
		n = 0
	}
	t.each(number, func(position uint32, e joinEntry) bool {
		hashes[n], positions[n] = t.hasher.of(e.lookup()), position
		addresses[n] = mem.Address(&t.slots[t.home(hashes[n])])
		if n++; n == probeStep {
			flush()
		}
		return true
	})
	flush()
}

// insert may be called by several workers at once.
func (t *joinTable) insert(hash uint64, position uint32) {
	e := t.entry(position)
	for slot := t.home(hash); ; {
		old := atomic.LoadUint64(&t.slots[slot])
		if old != 0 && (old>>32 != hash<<32>>32 || !bytes.Equal(t.entry(uint32(old)).lookup(), e.lookup())) {
			slot = t.after(slot)
			continue
		}
		if *e.link() != uint32(old) {
			*e.link() = uint32(old)
		}
		if atomic.CompareAndSwapUint64(&t.slots[slot], old, hash<<32|uint64(position)) {
			return
		}
	}
}

func (t *joinTable) home(hash uint64) int {
	slot, _ := bits.Mul64(hash, uint64(len(t.slots)))
	return int(slot)
}

func (t *joinTable) after(slot int) int {
	if slot+1 == len(t.slots) {
		return 0
	}
	return slot + 1
}

// candidate returns the next slot from the given one that may hold a hash's key,
// and its entry's position, or 0.
func (t *joinTable) candidate(hash uint64, slot int) (_ int, position uint32) {
	for t.slots[slot] != 0 && t.slots[slot]>>32 != hash<<32>>32 {
		slot = t.after(slot)
	}
	return slot, uint32(t.slots[slot])
}
