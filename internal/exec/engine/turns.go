package engine

import (
	"cmp"
	"context"
	"sync"

	"github.com/marfil/marfil/task"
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

func (r *stageRun) newFiles(output task.Output, kind byte, number int) *partFiles {
	f := &partFiles{run: r, number: number, splits: 1, parts: make([]*part, 1, 1+len(r.job.Named))}
	if output != nil {
		f.parts[0] = r.mainPart(output, kind, number)
	}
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
	if main, onPart := f.parts[0], f.run.env.OnPart; err == nil && main != nil && !main.stored && onPart != nil {
		onPart(main.spec.Attempt)
	}
	return err
}

func (f *partFiles) abandon() {
	for _, p := range f.parts {
		_ = p.close(false) // The job has failed already.
	}
}

func (r *stageRun) newBuffer() []byte {
	if buffer, ok := r.buffers.Get().(*[]byte); ok {
		return (*buffer)[:0]
	}
	return nil
}

func (r *stageRun) recycle(buffer []byte) { r.buffers.Put(&buffer) }

// maxBatch is large enough that the system call does not show.
const maxBatch = 512 << 10

// share is what one worker adds to a task's files.
type share struct {
	files *partFiles
	at    place
	// busy is set from a unit's beginning to its end.
	busy    bool
	lanes   []lane
	flushAt int
	// records and bytes are those of the main part, since use.
	records, bytes int64
}

type lane struct {
	writer task.BatchWriter
	batch  []byte
}

// use turns to a task's files, and starts its part.
func (s *share) use(t *Task, files *partFiles) (err error) {
	r := t.run
	s.files, s.records, s.bytes = files, 0, 0
	s.flushAt = int(min(maxBatch, r.env.Memory/int64(8*r.workers())))
	if s.lanes == nil {
		s.lanes = make([]lane, len(files.parts))
	}
	for i := range s.lanes {
		s.lanes[i].writer = nil
	}
	r.opened.Store(files, true)
	if main := files.parts[0]; main != nil {
		s.lanes[0].writer, err = main.open()
	}
	return err
}

func (s *share) begin(at place) { s.at, s.busy = at, true }

// write is the Sink of the main part.
func (s *share) write(key, value []byte) (err error) {
	l := &s.lanes[0]
	if l.batch, err = l.writer.AppendRecord(l.batch, key, value); err != nil {
		return err
	}
	s.records++
	if len(l.batch) < s.flushAt {
		return nil
	}
	return s.flush(0, chunk{})
}

// writeTo adds a record to a named output, whose file starts with its first.
func (s *share) writeTo(i int, key, value []byte) (err error) {
	l := &s.lanes[i]
	if l.writer == nil {
		if l.writer, err = s.files.parts[i].open(); err != nil {
			return err
		}
	}
	if l.batch, err = l.writer.AppendRecord(l.batch, key, value); err != nil || len(l.batch) < s.flushAt {
		return err
	}
	return s.flush(i, chunk{})
}

func (s *share) flush(i int, c chunk) (err error) {
	if l, r := &s.lanes[i], s.files.run; len(l.batch) > 0 {
		c.part = s.files.parts[i]
		if finisher := c.part.finisher; finisher != nil {
			c.data, err = finisher.FinishBatch(r.newBuffer(), l.batch)
			l.batch = l.batch[:0]
		} else {
			c.data, l.batch = l.batch, r.newBuffer()
		}
	}
	if i == 0 {
		s.bytes += int64(len(c.data))
	}
	if err != nil || c.data == nil && !c.endsUnit {
		return err
	}
	return s.files.put(s.at, c)
}

// end hands in the rest of the unit, which may be the last of its split or partition.
func (s *share) end(last bool) error {
	for i := 1; i < len(s.lanes); i++ {
		if err := s.flush(i, chunk{}); err != nil {
			return err
		}
	}
	s.busy = false
	return s.flush(0, chunk{endsUnit: true, endsSplit: last})
}
