package mem

import (
	"slices"
	"sync"
)

const hugePage = 2 << 20

// spare holds freed blocks of whole huge pages, oldest first.
var spare struct {
	sync.Mutex
	blocks      [][]byte
	size, limit int64
}

// Alloc returns n bytes that the garbage collector neither scans nor frees. They
// may hold what an earlier block did.
func Alloc(n int) ([]byte, error) {
	spare.Lock()
	for i, block := range slices.Backward(spare.blocks) {
		if n >= hugePage && n <= cap(block) && cap(block)-n < hugePage {
			spare.blocks, spare.size = slices.Delete(spare.blocks, i, i+1), spare.size-int64(cap(block))
			spare.Unlock()
			return block[:n], nil
		}
	}
	spare.Unlock()
	return mapBlock(n)
}

// Free takes back a block from Alloc. It must not be used again.
func Free(block []byte) {
	if cap(block) < hugePage {
		unmapBlock(block)
		return
	}
	keep(0, block)
}

// Recycle lets Free keep up to limit bytes for Alloc, until stop is called. A job's
// stages need much the same blocks, and new pages cost a fault each.
func Recycle(limit int64) (stop func()) {
	keep(limit)
	return func() { keep(-limit) }
}

// keep changes the limit, adds blocks, and gives the system what is then too much.
func keep(change int64, blocks ...[]byte) {
	var surplus [][]byte
	spare.Lock()
	for _, block := range blocks {
		spare.blocks, spare.size = append(spare.blocks, block), spare.size+int64(cap(block))
	}
	for spare.limit += change; spare.size > spare.limit; spare.blocks = slices.Delete(spare.blocks, 0, 1) {
		surplus, spare.size = append(surplus, spare.blocks[0]), spare.size-int64(cap(spare.blocks[0]))
	}
	spare.Unlock()
	for _, block := range surplus {
		unmapBlock(block)
	}
}
