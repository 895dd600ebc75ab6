package shuffle

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/storage"
)

// Config describes a Shuffle.
type Config struct {
	Order      Order
	Partitions int
	// NewPartitioner returns the choice of a key's partition, for one goroutine.
	// If it is nil, everything goes to partition 0.
	NewPartitioner func() func(key []byte) int
	// Memory is the budget in bytes, which Workers share.
	Memory  int64
	Workers int
	// FS holds spilled runs, under the paths that NewPath makes up.
	FS      storage.FileSystem
	NewPath func() (string, error)
	// LastSlots, if set, carries the size of a fold table to those of later shuffles.
	LastSlots *atomic.Int64
	// Observe is told of each spill, sort and merge pass as it ends.
	Observe func(Event)
}

// Event is a finished step of a shuffle.
type Event struct {
	Kind           string
	Worker         int // or AllWorkers
	Start          time.Time
	Records, Bytes int64
}

// The kinds of Event, and the worker of one that all took part in.
const (
	Spill      = "spill"
	Sort       = "sort"
	Merge      = "merge"
	AllWorkers = -1
)

// Shuffle is filled through Writers or by Import, then finished, then read.
type Shuffle struct {
	ctx    context.Context
	config Config
	pool   *pool
	table  *pageTable

	mu      sync.Mutex
	writers []*Writer
	idle    []*Writer
	files   []*runFile
	runs    []*run

	sorted *sorted // the result, if nothing was spilled
}

// New returns an empty Shuffle, whose work stops when ctx ends.
func New(ctx context.Context, config Config) *Shuffle {
	return newShuffle(ctx, config, newPool(config.Memory, config.Workers), config.Memory)
}

func newShuffle(ctx context.Context, config Config, pool *pool, limit int64) *Shuffle {
	if config.Observe == nil {
		config.Observe = func(Event) {}
	}
	// Each worker may hold one page beyond the limit.
	pages := int(limit/int64(pool.pageSize)) + config.Workers + 1
	return &Shuffle{ctx: ctx, config: config, pool: pool, table: newPageTable(pages)}
}

// NewWriter returns the Writer of a worker. There is at most one for each.
func (s *Shuffle) NewWriter(worker int) *Writer {
	w := &Writer{shuffle: s, worker: worker, account: account{pool: s.pool}, buffer: buffer{table: s.table, pool: s.pool}}
	if s.config.NewPartitioner != nil {
		w.partition = s.config.NewPartitioner()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writers = append(s.writers, w)
	return w
}

func (s *Shuffle) takeIdleWriter() (w *Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) > 0 {
		w, s.idle = s.idle[0], s.idle[1:]
	}
	return w
}

func (s *Shuffle) addRun(r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, r)
}

// Held returns how much of the budget is taken.
func (s *Shuffle) Held() int64 {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return s.pool.reserved
}

// Finish sorts what was added, or readies the spilled runs for merging.
func (s *Shuffle) Finish() error {
	if len(s.runs) == 0 {
		return s.sortInMemory()
	}
	err := parallel.Each(s.ctx, s.config.Workers, len(s.writers), func(worker, i int) error {
		return s.writers[i].spill(worker)
	})
	if err != nil {
		return err
	}
	s.pool.trim(0)
	if err := s.sealFiles(); err != nil {
		return err
	}
	return s.mergeUntilFewRuns()
}

func (s *Shuffle) sortInMemory() (err error) {
	event := Event{Kind: Sort, Worker: AllWorkers, Start: time.Now()}
	buffers := make([]*buffer, len(s.writers))
	for i, w := range s.writers {
		buffers[i] = &w.buffer
	}
	if s.sorted, err = s.sort(buffers, s.config.Workers); err != nil {
		return err
	}
	s.pool.trim(0) // The unsorted entries' memory can now cache the output.
	event.Records, event.Bytes = int64(len(s.sorted.entries)), s.sorted.bytes
	s.config.Observe(event)
	return nil
}

// Slice is a range of a partition.
type Slice struct {
	open func() *Reader
}

// Open starts reading the slice.
func (s Slice) Open() *Reader { return s.open() }

// Cutting says where a partition may be cut.
type Cutting int

// The ways to cut a partition.
const (
	Nowhere Cutting = iota
	BetweenGroups
	Anywhere
)

// Slices cuts a finished partition into at least one slice, in key order.
func (s *Shuffle) Slices(partition int, cutting Cutting) []Slice {
	if s.config.Workers == 1 {
		cutting = Nowhere
	}
	if s.sorted != nil {
		return s.sorted.slices(partition, cutting)
	}
	return s.runSlices(partition, cutting)
}

// Size returns how many records and about how many bytes a finished partition holds.
func (s *Shuffle) Size(partition int) (records, bytes int64) {
	if d := s.sorted; d != nil {
		records = int64(d.bounds[partition+1] - d.bounds[partition])
		return records, int64(float64(records) * float64(d.bytes) / float64(max(len(d.entries), 1)))
	}
	for _, r := range s.runs {
		part := r.partition(partition)
		records, bytes = records+part.records, bytes+part.end-part.start
	}
	return records, bytes
}

// Close frees the memory and removes the spilled runs. No Writer, Table or
// Reader may be in use.
func (s *Shuffle) Close() error {
	if s.sorted != nil {
		s.sorted.free()
	}
	for _, w := range s.writers {
		w.releaseFront()
		w.empty()
	}
	// Giving back gigabytes takes long enough to be worth sharing out.
	failures := make([]error, len(s.files)) // one must not leave the others open
	err := parallel.Each(context.WithoutCancel(s.ctx), s.config.Workers, len(s.files)+1, func(_, i int) error {
		if i == len(s.files) {
			s.pool.trim(0)
		} else {
			failures[i] = s.removeFile(s.files[i])
		}
		return nil
	})
	return cmp.Or(err, cmp.Or(failures...))
}
