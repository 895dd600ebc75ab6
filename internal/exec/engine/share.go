package engine

import "github.com/marfil/marfil/task"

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
