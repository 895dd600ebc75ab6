package engine

import (
	"cmp"
	"context"
	"sync"
)

// place is the position of a unit of work, a batch or piece of input or a slice of
// a partition, among those that write to the same files.
type place struct {
	split int
	unit  uint32
}

func (p place) compare(q place) int { return cmp.Or(p.split-q.split, cmp.Compare(p.unit, q.unit)) }

// chunk is formatted output of one unit, or the unit's end, or both.
type chunk struct {
	part                *part
	data                []byte
	endsUnit, endsSplit bool
}

// partFiles are the files of one task: its part, and one for each named output.
// Workers hand in chunks in any order, and whoever holds the next writes it.
type partFiles struct {
	run    *stageRun
	number int
	parts  []*part // The first is nil in a map that feeds a shuffle.
	splits int     // that write to them

	mu      sync.Mutex
	turn    place
	writing bool
	early   map[place][]chunk
	changed chan struct{} // if a worker waits
}

func (r *stageRun) newFiles(main *part, kind byte, number int) *partFiles {
	f := &partFiles{run: r, number: number, splits: 1, parts: []*part{main}}
	for _, named := range r.job.Named {
		f.parts = append(f.parts, r.namedPart(named, kind, number))
	}
	return f
}

// waitingRoom is how many bytes of output may wait for their turn.
func (r *stageRun) waitingRoom() int64 { return min(r.env.Memory/8, int64(r.workers())*16<<20) }

// put takes over a chunk. It blocks only while there is no room and the chunk
// cannot be written.
func (f *partFiles) put(at place, c chunk) error {
	r := f.run
	f.mu.Lock()
	defer f.mu.Unlock()
	for (f.writing || at != f.turn) && c.data != nil && r.waiting.Load() >= r.waitingRoom() {
		if err := f.wait(); err != nil {
			return err
		}
	}
	r.waiting.Add(int64(cap(c.data)))
	if f.writing || at != f.turn {
		if f.early == nil {
			f.early = map[place][]chunk{}
		}
		f.early[at] = append(f.early[at], c)
		return nil
	}
	// After a failure this stays set, so that nothing more is written.
	f.writing = true
	for queue := []chunk{c}; len(queue) > 0; {
		for _, c := range queue {
			if err := f.write(c); err != nil {
				return err
			}
		}
		queue = f.early[f.turn]
		delete(f.early, f.turn)
	}
	f.writing = false
	return nil
}

// write lets go of the lock while it works.
func (f *partFiles) write(c chunk) error {
	last := c.endsSplit && f.turn.split == f.splits-1
	err := func() (err error) {
		f.mu.Unlock()
		defer f.mu.Lock()
		if c.data != nil {
			err = c.part.write(c.data)
			f.run.waiting.Add(-int64(cap(c.data)))
			f.run.recycle(c.data)
		}
		if err == nil && last {
			err = f.finish()
		}
		return err
	}()
	switch {
	case err != nil:
		// Those who wait for their turn would wait for ever.
		f.run.stop(err)
	case c.endsSplit:
		f.turn = place{split: f.turn.split + 1}
	case c.endsUnit:
		f.turn.unit++
	}
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
	return err
}

func (f *partFiles) wait() error {
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	changed := f.changed
	f.mu.Unlock()
	defer f.mu.Lock()
	select {
	case <-changed:
	case <-f.run.ctx.Done():
	}
	return context.Cause(f.run.ctx)
}

// await returns when all units before at have ended, or the stage has failed.
func (f *partFiles) await(at place) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for err == nil && f.turn.compare(at) < 0 {
		err = f.wait()
	}
	return err
}

func (f *partFiles) finish() (err error) {
	for _, p := range f.parts {
		err = cmp.Or(err, p.close(true))
	}
	f.run.opened.Delete(f)
	if main := f.parts[0]; err == nil && main != nil && !main.stored {
		f.run.env.Files.Finished(f.run.Output, main.spec.Attempt)
	}
	return err
}

func (f *partFiles) abandon() {
	for _, p := range f.parts {
		_ = p.close(false) // The job has failed already.
	}
}
