package engine

import "cmp"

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

func (bs *buckets) add(hash uint64, key, value []byte) error {
	b := &bs.list[hash>>32*uint64(len(bs.list))>>32]
	if b.held = appendField(appendField(b.held, key), value); len(b.held) < bs.blockSize {
		return nil
	}
	at, err := bs.file.add(bs.run, b.held)
	if b.held, b.spilled, b.size = b.held[:0], append(b.spilled, at), b.size+at.size; cap(b.held) > 2*bs.blockSize {
		b.held = nil // Let go of what one large record needed.
	}
	return err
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
