package parquet

import "math"

// run is a leaf's part of some whole rows: a byte for each level that the leaf has, and plain values.
type run struct {
	count                            int
	repetitions, definitions, values []byte
}

// size is what a run counts for in a row group. It is the sum of its rows' sizes.
func (r *run) size() int { return r.count + len(r.values) }

// present counts the values.
func (r *run) present(f *field) int {
	if f.levels.definition == 0 {
		return r.count
	}
	return countLevel(r.definitions, f.levels.definition)
}

// add copies another run to the end of one whose buffers are the pool's.
func (r *run) add(more run) {
	r.count += more.count
	r.repetitions, r.definitions = bytePool.add(r.repetitions, more.repetitions), bytePool.add(r.definitions, more.definitions)
	r.values = bytePool.add(r.values, more.values)
}

func (r *run) release() {
	bytePool.put(r.repetitions)
	bytePool.put(r.definitions)
	bytePool.put(r.values)
	*r = run{}
}

// cut takes the first entries, and the given bytes of values, off the run.
func (r *run) cut(count, size int) (head run) {
	head = run{count, r.repetitions[:min(count, len(r.repetitions))], r.definitions[:min(count, len(r.definitions))], r.values[:size]}
	*r = run{r.count - count, r.repetitions[len(head.repetitions):], r.definitions[len(head.definitions):], r.values[size:]}
	return head
}

// valueEnd returns where the value of an entry ends, given where it starts.
func (r *run) valueEnd(f *field, entry, at int) int {
	switch {
	case f.levels.definition > 0 && r.definitions[entry] != f.levels.definition:
		return at
	case f.width > 0:
		return at + f.width
	}
	return arrayEnd(r.values, at)
}

// take cuts off whole rows, until there are so many, or their values reach a size.
func (r *run) take(f *field, rows, size int) run {
	switch {
	case rows >= r.count && size >= len(r.values):
		return r.cut(r.count, len(r.values))
	case f.levels.repetition == 0 && f.width > 0:
		head := run{count: min(r.count, rows, size/f.width+1)}
		head.definitions = r.definitions[:min(head.count, len(r.definitions))]
		return r.cut(head.count, head.present(f)*f.width)
	}
	entry, at := 0, 0
	for ; entry < r.count; entry++ {
		if f.levels.repetition == 0 || r.repetitions[entry] == 0 {
			if rows--; rows < 0 || at >= size {
				break
			}
		}
		at = r.valueEnd(f, entry, at)
	}
	return r.cut(entry, at)
}

// addSizes adds to each row's size what the run has of it.
func (r *run) addSizes(f *field, sizes []int) {
	row, at := -1, 0
	for entry := range r.count {
		row += oneIf(f.levels.repetition == 0 || r.repetitions[entry] == 0)
		end := r.valueEnd(f, entry, at)
		sizes[row], at = sizes[row]+1+end-at, end
	}
}

const unbounded = math.MaxInt - 1
