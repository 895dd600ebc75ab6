package engine

import (
	"context"
	"sync"
	"sync/atomic"
)

const (
	overflowBuckets = 64
	// One key in overflowSampling is watched, up to maxWatchedKeys of them.
	overflowSampling = 256
	maxWatchedKeys   = 1 << 14
	// minRepeatedShare is the share of records, as its reciprocal, whose keys must have come before.
	minRepeatedShare = 8
)

// overflow takes what the workers' fold tables have no room for. If the same keys come
// out again and again, it sets their records aside on disk, in buckets. One worker then
// folds all of a bucket, which costs far less than sorting it.
type overflow struct {
	hasher keyHasher
	// taking means that records are being set aside, and taken that some have been.
	taking, taken atomic.Bool
	buckets       []*buckets // by worker

	// filled is closed once no worker is filling its buckets.
	filled  chan struct{}
	filling atomic.Int64
	next    atomic.Int64 // the bucket to fold

	_                [128]byte // keeps what follows from the fields that each record reads
	mu               sync.Mutex
	watched          map[uint64]bool
	samples, repeats int
}

func newOverflow(workers int) *overflow {
	o := &overflow{hasher: newKeyHasher(), buckets: make([]*buckets, workers), filled: make(chan struct{}), watched: map[uint64]bool{}}
	o.filling.Store(int64(workers))
	return o
}

// watch notes a key that has left a table, and returns its hash.
func (o *overflow) watch(key []byte) uint64 {
	hash := o.hasher.of(key)
	if hash%overflowSampling == 0 {
		o.sample(hash)
	}
	return hash
}

// take sets a block's records aside.
func (o *overflow) take(t *Task, block []byte) (err error) {
	own := o.buckets[t.worker]
	if own == nil {
		own = t.run.newBuckets(overflowBuckets)
		o.buckets[t.worker], t.spills = own, append(t.spills, &own.file)
		o.taken.Store(true)
	}
	for len(block) > 0 && err == nil {
		key, rest := cutField(block)
		_, rest = cutField(rest)
		err, block = own.add(o.watch(key), block[:len(block)-len(rest)]), rest
	}
	return err
}

func (o *overflow) sample(hash uint64) {
	if !o.mu.TryLock() {
		return // A sample is not worth a wait.
	}
	defer o.mu.Unlock()
	if o.samples++; o.watched[hash] {
		o.repeats++
	} else if len(o.watched) < maxWatchedKeys {
		o.watched[hash] = true
	}
	if worthwhile := o.repeats*minRepeatedShare > o.samples; worthwhile != o.taking.Load() {
		o.taking.Store(worthwhile)
	}
}

// leave says that a worker sets nothing more aside.
func (o *overflow) leave(t *Task) {
	if !t.leftOverflow && o.filling.Add(-1) == 0 {
		close(o.filled)
	}
	t.leftOverflow = true
}

// await ends a worker's filling, and waits for that of the others.
func (o *overflow) await(t *Task) error {
	if own := o.buckets[t.worker]; own != nil {
		if err := own.file.seal(); err != nil {
			return err
		}
	}
	o.leave(t)
	select {
	case <-o.filled:
	case <-t.run.ctx.Done():
	}
	return context.Cause(t.run.ctx)
}

// replay passes on the buckets that no other worker takes, and calls end after each.
func (o *overflow) replay(t *Task, to Sink, end func() error) error {
	for i := o.next.Add(1) - 1; i < overflowBuckets; i = o.next.Add(1) - 1 {
		for _, part := range o.buckets {
			if part == nil {
				continue
			}
			if err := part.drain(t, int(i), to); err != nil {
				return err
			}
		}
		if err := end(); err != nil {
			return err
		}
	}
	return nil
}
