package engine

import (
	"cmp"
	"slices"

	"github.com/marfil/marfil/internal/base/mem"
)

// buckets are one worker's records, divided by hash. All but a block of each are on disk.
type buckets struct {
	run       *stageRun
	list      []bucket
	blockSize int
	file      spillFile
}

type bucket struct {
	held    []byte
	spilled []extent
	size    int64
}

// newBuckets takes about a thirtieth of the budget for all workers' blocks.
func (r *stageRun) newBuckets(n int) *buckets {
	blockSize := r.env.Memory / int64(32*n*r.workers())
	return &buckets{run: r, list: make([]bucket, n), blockSize: int(min(max(blockSize, 4<<10), 64<<10))}
}

// add takes a record's two fields.
func (bs *buckets) add(hash uint64, record []byte) error {
	b := &bs.list[hash>>32*uint64(len(bs.list))>>32]
	if len(record) > cap(b.held)-len(b.held) {
		return bs.spill(b, record)
	}
	b.held = append(b.held, record...)
	// The processor does not follow this many streams by itself.
	mem.Prefetch([]uintptr{mem.Address(&b.held[len(b.held)-1]) + 64})
	return nil
}

// spill writes out what a bucket holds, to make room for a record.
func (bs *buckets) spill(b *bucket, record []byte) error {
	write := func(block []byte) error {
		if len(block) == 0 {
			return nil
		}
		at, err := bs.file.add(bs.run, block)
		b.spilled, b.size = append(b.spilled, at), b.size+at.size
		return err
	}
	if err := write(b.held); err != nil {
		return err
	}
	if b.held = b.held[:0]; len(record) > bs.blockSize {
		return write(record)
	}
	b.held = append(slices.Grow(b.held, bs.blockSize), record...)
	return nil
}

// drain passes on the records of one bucket, once the file is sealed. Several workers
// may each drain another.
func (bs *buckets) drain(t *Task, i int, to Sink) error {
	b, spilled := bs.list[i], t.counter(SpilledRecords)
	bs.list[i] = bucket{}
	pass := func(block []byte) error {
		bs.run.env.Monitor.advance(0)
		records, err := passRecords(block, to)
		*spilled += records
		return cmp.Or(err, t.failure())
	}
	if err := bs.file.read(bs.run, b.spilled, pass); err != nil {
		return err
	}
	return pass(b.held)
}
