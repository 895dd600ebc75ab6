package shuffle

import (
	"math/bits"
	"sync"

	"github.com/marfil/marfil/internal/base/mem"
)

const (
	minPageSize = 4 << 10
	offsetBits  = 21
	maxPageSize = 1 << offsetBits
)

// pool shares one memory budget among a stage's workers.
type pool struct {
	limit    int64
	share    int64 // a worker's part of limit
	pageSize int

	mu       sync.Mutex
	reserved int64
	// tight is set once a request did not fit. Until then one worker may take
	// everything; from then on each is held to its share.
	tight  bool
	mapped int64
	spare  [][]byte // freed pages, kept to save the system's page faults
}

func newPool(limit int64, workers int) *pool {
	share := limit / int64(workers)
	pageSize := 1 << bits.Len64(uint64(share)/32)
	return &pool{limit: limit, share: share, pageSize: min(max(pageSize, minPageSize), maxPageSize)}
}

// alloc returns memory that its caller has reserved. It may hold old bytes.
func (p *pool) alloc(size int) ([]byte, error) {
	p.mu.Lock()
	if last := len(p.spare) - 1; size == p.pageSize && last >= 0 {
		page := p.spare[last]
		p.spare = p.spare[:last]
		p.mu.Unlock()
		return page, nil
	}
	p.mapped += int64(size)
	p.mu.Unlock()
	p.trim(p.limit)
	return mem.Alloc(size)
}

func (p *pool) free(block []byte) {
	if block == nil {
		return
	}
	p.mu.Lock()
	if len(block) == p.pageSize {
		p.spare = append(p.spare, block)
		p.mu.Unlock()
		return
	}
	p.mapped -= int64(len(block))
	p.mu.Unlock()
	mem.Free(block)
}

// trim gives spare pages back until at most limit bytes are mapped.
func (p *pool) trim(limit int64) {
	var surplus [][]byte
	p.mu.Lock()
	for last := len(p.spare) - 1; last >= 0 && p.mapped > limit; last-- {
		surplus, p.spare = append(surplus, p.spare[last]), p.spare[:last]
		p.mapped -= int64(p.pageSize)
	}
	p.mu.Unlock()
	for _, page := range surplus {
		mem.Free(page)
	}
}

// account is what one worker holds of a pool.
type account struct {
	pool *pool
	held int64
}

// reserve takes size bytes of the budget if they fit, or regardless if forced.
func (a *account) reserve(size int64, forced bool) bool {
	p := a.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	fits := p.reserved+size <= p.limit
	p.tight = p.tight || !fits
	if !forced && (!fits || p.tight && a.held+size > p.share) {
		return false
	}
	p.reserved += size
	a.held += size
	return true
}

func (a *account) release(size int64) {
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	a.pool.reserved -= size
	a.held -= size
}
