package shuffle

import "github.com/marfil/marfil/internal/base/mem"

// tableMemory is what a Table holds, within half of its worker's share. The
// other half is for the records that it passes on.
type tableMemory[W Width, V any] struct {
	account *account
	offHeap bool // values hold no pointers

	slots     []slot[W, V]
	slotBlock []byte
	keyPages  [][]byte // the filled part of each; the last is being filled
	keyBlocks [][]byte // the same pages, as they were allocated

	slotBytes    int64
	contentBytes int64 // reserved for keys and for values outside the slots
	credit       int64 // of contentBytes, what values may still take
}

const initialSlots = 4 * tableBatch

func (m *tableMemory[W, V]) reserve(size int64, forced bool) bool {
	return (forced || m.slotBytes+m.contentBytes+size <= m.account.pool.share/2) && m.account.reserve(size, forced)
}

// growSlots makes count slots if memory allows, and has rehash fill them.
func (m *tableMemory[W, V]) growSlots(count int, forced bool, rehash func(old []slot[W, V])) (bool, error) {
	size := count * mem.SizeOf[slot[W, V]]()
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
		m.slots, m.slotBlock = mem.Slice[slot[W, V]](block, count), block
	} else {
		m.slots = mem.MakeHuge[slot[W, V]](count)
	}
	rehash(old)
	m.account.pool.free(oldBlock)
	m.account.release(m.slotBytes)
	m.slotBytes = int64(size)
	return true, nil
}

func (m *tableMemory[W, V]) hasKeyRoom(size int) bool {
	last := len(m.keyPages) - 1
	return size == 0 || last >= 0 && len(m.keyPages[last])+size <= cap(m.keyPages[last])
}

// keyOffsetBits is enough for a page, and for the keys of one batch.
const keyOffsetBits = 22

// growKeys makes room for size bytes of keys, if memory allows.
func (m *tableMemory[W, V]) growKeys(size int, forced bool) (bool, error) {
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
func (m *tableMemory[W, V]) storeKey(key []byte) uint64 {
	last := len(m.keyPages) - 1
	position := last<<keyOffsetBits | len(m.keyPages[last])
	m.keyPages[last] = append(m.keyPages[last], key...)
	return uint64(position)
}

func (m *tableMemory[W, V]) storedKey(high uint64) []byte {
	return m.keyPages[high&(1<<sizeShift-1)>>keyOffsetBits][high&(1<<keyOffsetBits-1):][:keySize(high)]
}

// charge reports whether values may take size more bytes.
func (m *tableMemory[W, V]) charge(size int64) bool {
	if m.credit -= size; m.credit >= 0 {
		return true
	}
	step := int64(m.account.pool.pageSize) - m.credit
	if !m.reserve(step, false) {
		return false
	}
	m.contentBytes += step
	m.credit += step
	return true
}

func (m *tableMemory[W, V]) freeContent() {
	for _, block := range m.keyBlocks {
		m.account.pool.free(block)
	}
	m.account.release(m.contentBytes)
	m.keyPages, m.keyBlocks, m.contentBytes, m.credit = nil, nil, 0, 0
}

func (m *tableMemory[W, V]) free() {
	m.freeContent()
	m.account.pool.free(m.slotBlock)
	m.account.release(m.slotBytes)
	m.slots, m.slotBlock, m.slotBytes = nil, nil, 0
}
