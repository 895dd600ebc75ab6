package shuffle

import (
	"sort"

	"github.com/marfil/marfil/internal/base/mem"
)

// sorted is records in memory, with entries in order of partition and key.
type sorted struct {
	shuffle *Shuffle
	block   []byte
	entries []entry
	bounds  []int // partition p is entries[bounds[p]:bounds[p+1]]
	bytes   int64
}

// sort moves the buffers' entries into one sorted array. Their pages stay.
func (s *Shuffle) sort(buffers []*buffer, workers int) (*sorted, error) {
	d := &sorted{shuffle: s, bounds: make([]int, s.config.Partitions+1)}
	records := 0
	for _, b := range buffers {
		records += int(b.records)
		d.bytes += b.bytes
	}
	if records == 0 {
		return d, nil
	}
	var err error
	if d.block, err = s.pool.alloc(records * entrySize); err != nil {
		return nil, err
	}
	d.entries = mem.Slice[entry](d.block, records)
	if err := d.sortFrom(buffers, workers); err != nil {
		d.free()
		return nil, err
	}
	return d, nil
}

func (d *sorted) sortFrom(buffers []*buffer, workers int) error {
	team := newSortTeam(d.shuffle, workers, len(d.entries))
	defer team.free()
	buckets, err := team.distribute(inRankOrder(buffers), d.entries, len(d.bounds)-1)
	if err != nil {
		return err
	}
	for _, b := range buffers {
		b.freeEntries()
	}
	for p := range d.bounds {
		d.bounds[p] = sort.Search(len(d.entries), func(i int) bool { return d.entries[i].partition() >= p })
	}
	if d.shuffle.config.Order.NewCompare != nil {
		return team.mergeSort(buckets)
	}
	return team.radixSort(buckets)
}

func (d *sorted) free() {
	d.shuffle.pool.free(d.block)
	d.block, d.entries = nil, nil
}

// maxSliceBytes keeps a slice's output in cache until it is written.
const maxSliceBytes = 2 << 20

func (d *sorted) slices(partition int, cutting Cutting) []Slice {
	s := d.shuffle
	start, end := d.bounds[partition], d.bounds[partition+1]
	step := end - start
	if cutting != Nowhere && step > 0 {
		sliceBytes := min(maxSliceBytes, s.pool.share/32, d.bytes/int64(8*s.config.Workers))
		meanSize := d.bytes/int64(len(d.entries)) + 1
		step = int(sliceBytes/meanSize) + 1
	}
	order := s.config.Order.newComparer()
	var slices []Slice
	for {
		from, to := start, min(start+step, end)
		if to < end && cutting == BetweenGroups {
			to = d.groupEnd(&order, to-1, end)
		}
		slices = append(slices, Slice{func() *Reader {
			r := d.open(from, to)
			if from > d.bounds[partition] {
				r.continueAfter(headOf(s.table.record(d.entries[from-1])))
			}
			return r
		}})
		if start = to; start == end {
			return slices
		}
	}
}

// groupEnd returns where the group of entry i ends.
func (d *sorted) groupEnd(order *comparer, i, end int) int {
	member := headOf(d.shuffle.table.record(d.entries[i]))
	outside := func(j int) bool { return !order.sameGroup(member, headOf(d.shuffle.table.record(d.entries[j]))) }
	step := 1
	for ; i+step < end && !outside(i+step); step *= 2 {
		i += step
	}
	return i + 1 + sort.Search(min(step, end-i)-1, func(j int) bool { return outside(i + 1 + j) })
}

// recordSize is the mean size of a record in its page.
func (d *sorted) recordSize() int {
	return shortHeaderSize + int(d.bytes/int64(max(len(d.entries), 1)))
}

func (d *sorted) open(from, to int) *Reader {
	table, entries := d.shuffle.table, d.entries[from:to]
	size := d.recordSize()
	return d.shuffle.newReader(func(batch []record) (int, error) {
		n := min(len(entries), len(batch))
		table.prefetch(entries[n:], size)
		for i, e := range entries[:n] {
			bytes := table.record(e)
			cut, start, middle, end := extents(bytes)
			batch[i].set(bytes[start:end], cut, middle-start)
		}
		entries = entries[n:]
		return n, nil
	})
}

func (d *sorted) writeBlocks(out *blockWriter) error {
	table := d.shuffle.table
	size := d.recordSize()
	for i, e := range d.entries {
		if i%prefetchBatch == 0 {
			if err := d.shuffle.ctx.Err(); err != nil {
				return err
			}
			table.prefetch(d.entries[min(i+prefetchBatch, len(d.entries)):], size)
		}
		bytes := table.record(e)
		_, _, _, end := extents(bytes)
		if err := out.add(e.partition(), bytes[:end], table.rank(e)); err != nil {
			return err
		}
	}
	return out.close()
}
