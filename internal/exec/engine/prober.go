package engine

import (
	"bytes"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/mem"
)

// prober is one worker's batch of records to look up.
type prober struct {
	*joinTable
	pair  pairSink
	guard func(func() error) error
	// keepOwn and keepTable say whose records count without a partner too.
	keepOwn, keepTable bool

	data    []byte
	waiting []probe
	records int64
}

type probe struct {
	hash                   uint64
	slot                   int
	position               uint32
	start, key, value, end int // in data; what lies before the key is its sort key
}

func (p *prober) add(key, value []byte) error {
	p.waiting = p.waiting[:len(p.waiting)+1]
	q := &p.waiting[len(p.waiting)-1]
	if q.start = len(p.data); p.sortKey != nil {
		p.data = p.sortKey(p.data, key)
	}
	q.key = len(p.data)
	p.data = append(append(p.data, key...), value...)
	q.value, q.end = q.key+len(key), len(p.data)
	if len(p.waiting) < cap(p.waiting) && len(p.data) < 64<<10 {
		return nil
	}
	return p.flush()
}

func (p *prober) lookupOf(q *probe) []byte {
	if p.sortKey != nil {
		return p.data[q.start:q.key]
	}
	return p.data[q.key:q.value]
}

// flush is a pipeline: while one step of records is paired, the entries of the next
// and the slots of the one after are on their way from memory.
func (p *prober) flush() error {
	defer func() { p.records, p.waiting, p.data = p.records+int64(len(p.waiting)), p.waiting[:0], p.data[:0] }()
	step := func(at int) []probe {
		return p.waiting[min(max(at, 0), len(p.waiting)):min(max(at+probeStep, 0), len(p.waiting))]
	}
	return p.guard(func() error {
		for at, more := -2*probeStep, true; at < len(p.waiting) && more; at += probeStep {
			p.fetchSlots(step(at + 2*probeStep))
			p.fetchEntries(step(at + probeStep))
			more = p.pairAll(step(at))
		}
		return nil
	})
}

func (p *prober) fetchSlots(step []probe) {
	var addresses [probeStep]uintptr
	for i := range step {
		q := &step[i]
		q.hash = p.hasher.of(p.lookupOf(q))
		addresses[i] = mem.Address(&p.slots[p.home(q.hash)])
	}
	mem.Prefetch(addresses[:len(step)])
}

func (p *prober) fetchEntries(step []probe) {
	var addresses [2 * probeStep]uintptr
	n := 0
	for i := range step {
		q := &step[i]
		if q.slot, q.position = p.candidate(q.hash, p.home(q.hash)); q.position != 0 {
			address := mem.Address(&p.entry(q.position)[0])
			addresses[n], addresses[n+1], n = address, address+28, n+2 // A short one may straddle two lines.
		}
	}
	mem.Prefetch(addresses[:n])
}

func (p *prober) pairAll(step []probe) bool {
	for i := range step {
		q := &step[i]
		for q.position != 0 && !bytes.Equal(p.entry(q.position).lookup(), p.lookupOf(q)) {
			q.slot, q.position = p.candidate(q.hash, p.after(q.slot))
		}
		key, own := p.data[q.key:q.value], p.data[q.value+1:q.end]
		if q.position == 0 && p.keepOwn && !p.emit(key, own, nil) {
			return false
		}
		for position := q.position; position != 0; {
			e := p.entry(position)
			link := atomic.LoadUint32(e.link())
			if p.keepTable && link < matched {
				atomic.StoreUint32(e.link(), link|matched)
			}
			if _, value := p.record(e); !p.emit(key, own, value[1:]) {
				return false
			}
			position = link &^ matched
		}
	}
	return true
}

func (p *prober) emit(key, own, held []byte) bool {
	if p.side == leftSide {
		return p.pair(key, held, own)
	}
	return p.pair(key, own, held)
}

// unmatched passes on the table's records that found no partner, if they count.
func (p *prober) unmatched() error {
	return p.guard(func() error {
		for page, more := p.lastPage.Load(), p.keepTable; page > 0 && more; page-- {
			more = p.each(page, func(_ uint32, e joinEntry) bool {
				key, value := p.record(e)
				return *e.link() >= matched || p.emit(key, nil, value[1:])
			})
		}
		return nil
	})
}
