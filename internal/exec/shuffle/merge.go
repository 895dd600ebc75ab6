package shuffle

import (
	"slices"
	"time"

	"github.com/marfil/marfil/internal/base/parallel"
)

const (
	minFanIn = 4
	maxFanIn = 1024
	// blocksPerSlice is how many blocks of each run a slice covers. The blocks
	// at its ends are read twice.
	blocksPerSlice = 8
)

func (s *Shuffle) runSlices(partition int, cutting Cutting) []Slice {
	bounds := []*head{nil}
	if cutting != Nowhere {
		bounds = append(bounds, s.sliceBounds(partition)...)
	}
	bounds = append(bounds, nil)
	result := make([]Slice, len(bounds)-1)
	for i := range result {
		result[i] = Slice{func() *Reader {
			m, err := s.newMerger(s.runs, partition, keyRange{bounds[i], bounds[i+1]})
			r := s.newReader(m.fill)
			r.err = err
			return r
		}}
	}
	return result
}

// sliceBounds picks keys of ascending groups from the runs' indexes.
func (s *Shuffle) sliceBounds(partition int) (bounds []*head) {
	var keys []*head
	for _, r := range s.runs {
		marks := r.partition(partition).marks
		for i := range marks {
			keys = append(keys, &marks[i].head)
		}
	}
	order := s.config.Order.newComparer()
	slices.SortFunc(keys, func(a, b *head) int { return order.compare(*a, *b) })
	step := blocksPerSlice * len(s.runs)
	for i := step; i < len(keys); i += step {
		if len(bounds) == 0 || order.before(*bounds[len(bounds)-1], *keys[i]) {
			bounds = append(bounds, keys[i])
		}
	}
	return bounds
}

// batchesOfRuns groups neighbouring runs that one worker has the memory to merge.
func (s *Shuffle) batchesOfRuns() (batches [][]*run) {
	start, memory := 0, int64(0)
	for i, r := range s.runs {
		memory += int64(r.largestBlock)
		if n := i - start; n >= maxFanIn || n >= minFanIn && memory > s.pool.share/2 {
			batches = append(batches, s.runs[start:i])
			start, memory = i, int64(r.largestBlock)
		}
	}
	return append(batches, s.runs[start:])
}

// mergeUntilFewRuns makes extra passes when there are too many runs for one.
func (s *Shuffle) mergeUntilFewRuns() error {
	for batches := s.batchesOfRuns(); len(batches) > 1; batches = s.batchesOfRuns() {
		old := len(s.files)
		merged, err := s.mergePass(batches)
		if err != nil {
			return err
		}
		s.runs = merged
		for range old {
			f := s.files[0]
			s.files = s.files[1:]
			if err := s.removeFile(f); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Shuffle) mergePass(batches [][]*run) ([]*run, error) {
	merged, files := make([]*run, len(batches)), make([]*runFile, s.config.Workers)
	err := parallel.Each(s.ctx, len(files), len(batches), func(worker, i int) (err error) {
		event := Event{Kind: Merge, Worker: worker, Start: time.Now()}
		if files[worker] == nil {
			if files[worker], err = s.createRunFile(); err != nil {
				return err
			}
		}
		merged[i] = &run{file: files[worker]}
		if err := s.mergeInto(&blockWriter{size: s.blockSize(), flush: merged[i].addBlock}, batches[i]); err != nil {
			return err
		}
		event.Records, event.Bytes = merged[i].size()
		s.config.Observe(event)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return merged, s.sealFiles()
}

func (s *Shuffle) mergeInto(out *blockWriter, runs []*run) error {
	for partition := range s.config.Partitions {
		m, err := s.newMerger(runs, partition, keyRange{})
		for err == nil {
			var c *cursor
			if c, err = m.next(); c == nil {
				break
			}
			r := c.current()
			if err = out.add(partition, c.block[r.begin:r.end], r.rank); err == nil && c.endsBlock() {
				err = s.ctx.Err()
			}
		}
		if err != nil {
			return err
		}
	}
	return out.close()
}
