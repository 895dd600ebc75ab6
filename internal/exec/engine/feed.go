package engine

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"
)

// feed is a split that is being read.
type feed struct {
	Split
	queue *feedQueue
	files *partFiles
	// order is its place among the splits that write to the same files.
	order int
	// shared means that several workers may take units from it.
	shared bool
	limit  int64 // of records, if not 0

	done, failed atomic.Bool
	// claims counts the workers that are about to take a unit.
	claims   atomic.Int32
	progress atomic.Int64

	mu     sync.Mutex
	reader io.Closer
	units  uint32
}

func (f *feed) reach(position int64, t *Task) {
	position = min(position, f.Length)
	for before := f.progress.Load(); before < position; before = f.progress.Load() {
		if f.progress.CompareAndSwap(before, position) {
			t.run.env.Monitor.advance(position - before)
			t.inputBytes += position - before
			return
		}
	}
	t.run.env.Monitor.advance(0)
}

func (f *feed) close(t *Task) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reach(f.Length, t)
	return f.closeReader()
}

func (f *feed) closeReader() error {
	f.done.Store(true)
	reader := f.reader
	if f.reader = nil; reader == nil {
		return nil
	}
	return reader.Close()
}

// feedQueue hands out splits. When none is left, idle workers join those still
// being read, so that one large or compressed file keeps all cores busy.
type feedQueue struct {
	run    *stageRun
	writes bool // false if the records go to a shuffle
	// common is the one part of all splits, if there is one.
	common *partFiles

	mu      sync.Mutex
	splits  []Split
	started int
	open    []*feed // that are shared
}

// next returns the feed to take a unit from, or nil.
func (q *feedQueue) next() *feed {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.open = slices.DeleteFunc(q.open, func(f *feed) bool { return f.done.Load() })
	f := q.choose()
	if f != nil {
		f.claims.Add(1)
	}
	return f
}

func (q *feedQueue) choose() *feed {
	if q.common != nil {
		// Output from later splits must wait, so a worker goes there only if it would
		// otherwise queue for a reader. The earliest split thus always has a worker.
		crowded := q.run.waiting.Load() > q.run.waitingRoom()/2
		for _, f := range q.open {
			if crowded || f.claims.Load() <= 0 {
				return f
			}
		}
	}
	if q.started < len(q.splits) {
		return q.start()
	}
	if len(q.open) == 0 {
		return nil
	}
	f := q.open[0]
	if q.common == nil {
		q.open = append(q.open[1:], f)
	}
	return f
}

func (q *feedQueue) start() *feed {
	r, split := q.run, q.splits[q.started]
	f := &feed{Split: split, queue: q, files: q.common, order: q.started, shared: !r.Inputs[split.Input].Whole}
	if f.files == nil {
		f.files, f.order = q.newFiles(split), 0
	}
	if q.started++; f.shared {
		q.open = append(q.open, f)
	}
	return f
}

func (q *feedQueue) newFiles(split Split) *partFiles {
	r := q.run
	var main *part
	switch stored := r.Inputs[split.Input].Stored; {
	case !q.writes:
	case len(r.Inputs) == 1 && stored != nil && stored.Cut == Parts && split.Source.Reducing:
		main = r.mainPart('r', split.Source.Number)
	case r.Output == NoOutput:
		main = r.mainPart('m', split.Rank)
	default:
		main = r.mainPart('m', split.Task)
	}
	return r.newFiles(main, 'm', split.Task)
}

// name is what messages call the split's file.
func (f *feed) name(r *stageRun) string {
	if stored := r.Inputs[f.Input].Stored; stored != nil {
		return stored.Name
	}
	return f.Path
}

// abandon closes the readers that a failure has left open.
func (q *feedQueue) abandon() {
	for _, f := range q.open {
		_ = f.closeReader() // The job has failed already.
	}
}
