package shuffle

import (
	"cmp"
	"math/bits"
	"reflect"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/mem"
)

// tableMemory is what a Table holds, within half of its worker's share. The
// other half is for the records that it passes on.
type tableMemory[S any] struct {
	account   *account
	offHeap   bool // slots hold no pointers
	lastSlots *atomic.Int64

	slots     []S
	slotBlock []byte
	keyPages  [][]byte // the filled part of each; the last is being filled
	keyBlocks [][]byte // the same pages, as they were allocated

	overflowed   bool
	slotBytes    int64
	contentBytes int64 // reserved for keys and for values outside the slots
	credit       int64 // of contentBytes, what values may still take
}

const initialSlots = 4 * tableBatch

func newTableMemory[S any](w *Writer) tableMemory[S] {
	return tableMemory[S]{account: &w.account, offHeap: mem.PointerFree(reflect.TypeFor[S]()), lastSlots: cmp.Or(w.shuffle.config.LastSlots, new(atomic.Int64))}
}

// grow doubles the slots. A table that has outgrown the cache goes straight to the
// size that the one before it needed, as in the rounds of a loop.
func (m *tableMemory[S]) grow(forced bool, rehash func(old []S)) (bool, error) {
	const cached = 1 << 14
	for hint := int(m.lastSlots.Load()); len(m.slots) >= cached && hint > 2*len(m.slots); hint /= 2 {
		if ok, err := m.growSlots(hint, false, rehash); ok || err != nil {
			return ok, err
		}
	}
	return m.growSlots(max(2*len(m.slots), initialSlots), forced, rehash)
}

// noteKeys tells later tables how many keys this one ended with.
func (m *tableMemory[S]) noteKeys(keys int) {
	m.lastSlots.Store(1 << bits.Len(uint(2*(keys+tableBatch)-1)))
}

// sweep calls take for each run of slots, once what their values point to is on its way.
func (m *tableMemory[S]) sweep(take func(run []S) error) error {
	const step = 2 * tableStep
	referent := mem.Referent[S]()
	for at := 0; at < len(m.slots); at += step {
		var addresses [step]uintptr
		n := 0
		for i := at + step; referent != nil && i < min(at+2*step, len(m.slots)); i++ {
			if addresses[n] = referent(&m.slots[i]); addresses[n] != 0 {
				n++
			}
		}
		mem.Prefetch(addresses[:n])
		if err := take(m.slots[at : at+step]); err != nil {
			return err
		}
		clear(m.slots[at : at+step])
	}
	m.freeContent()
	return nil
}

func (m *tableMemory[S]) reserve(size int64, forced bool) bool {
	return (forced || m.slotBytes+m.contentBytes+size <= m.account.pool.share/2) && m.account.reserve(size, forced)
}

// Overflowed reports whether the table has ever been emptied for lack of memory.
func (m *tableMemory[S]) Overflowed() bool { return m.overflowed }

// growSlots makes count slots if memory allows, and has rehash fill them.
func (m *tableMemory[S]) growSlots(count int, forced bool, rehash func(old []S)) (bool, error) {
	size := count * mem.SizeOf[S]()
	if !m.reserve(int64(size), forced) {
		return false, nil
	}
	old, oldBlock := m.slots, m.slotBlock
	if m.offHeap {
		block, err := m.account.pool.alloc(size)
		if err != nil {
			return false, err
		}
		clear(block)
		m.slots, m.slotBlock = mem.Slice[S](block, count), block
	} else {
		m.slots = mem.MakeHuge[S](count)
	}
	rehash(old)
	m.account.pool.free(oldBlock)
	m.account.release(m.slotBytes)
	m.slotBytes = int64(size)
	return true, nil
}

func (m *tableMemory[S]) hasKeyRoom(size int) bool {
	last := len(m.keyPages) - 1
	return size == 0 || last >= 0 && len(m.keyPages[last])+size <= cap(m.keyPages[last])
}

// keyOffsetBits is enough for a page, and for the keys of one batch.
const keyOffsetBits = 22

// growKeys makes room for size bytes of keys, if memory allows.
func (m *tableMemory[S]) growKeys(size int, forced bool) (bool, error) {
	if m.hasKeyRoom(size) {
		return true, nil
	}
	size = max(size, m.account.pool.pageSize)
	if len(m.keyPages) == 1<<(sizeShift-keyOffsetBits) || !m.reserve(int64(size), forced) {
		return false, nil
	}
	m.contentBytes += int64(size)
	page, err := m.account.pool.alloc(size)
	if err != nil {
		return false, err
	}
	m.keyPages, m.keyBlocks = append(m.keyPages, page[:0:size]), append(m.keyBlocks, page)
	return true, nil
}

// storeKey copies in a key for which there is room, and returns its position.
func (m *tableMemory[S]) storeKey(key []byte) uint64 {
	last := len(m.keyPages) - 1
	position := last<<keyOffsetBits | len(m.keyPages[last])
	m.keyPages[last] = append(m.keyPages[last], key...)
	return uint64(position)
}

func (m *tableMemory[S]) storedKey(high uint64) []byte {
	return m.keyPages[high&(1<<sizeShift-1)>>keyOffsetBits][high&(1<<keyOffsetBits-1):][:keySize(high)]
}

// charge reports whether values may take size more bytes.
func (m *tableMemory[S]) charge(size int64) bool {
	if m.credit -= size; m.credit >= 0 {
		return true
	}
	step := int64(m.account.pool.pageSize) - m.credit
	if !m.reserve(step, false) {
		m.overflowed = true
		return false
	}
	m.contentBytes += step
	m.credit += step
	return true
}

func (m *tableMemory[S]) freeContent() {
	for _, block := range m.keyBlocks {
		m.account.pool.free(block)
	}
	m.account.release(m.contentBytes)
	m.keyPages, m.keyBlocks, m.contentBytes, m.credit = nil, nil, 0, 0
}

// Shrink has a flushed table start again from its smallest size.
func (m *tableMemory[S]) Shrink() {
	m.free()
	m.lastSlots.Store(0)
}

func (m *tableMemory[S]) free() {
	m.freeContent()
	m.account.pool.free(m.slotBlock)
	m.account.release(m.slotBytes)
	m.slots, m.slotBlock, m.slotBytes = nil, nil, 0
}
