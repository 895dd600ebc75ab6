package shuffle

import "sort"

// mergeTask is a pair of sorted series and the place where their merge goes.
type mergeTask struct{ left, right, dst []entry }

// mergeGrain is the size of the pieces that a merge sort's work is shared out
// in. Their records fit in a core's cache.
const mergeGrain = 1 << 12

// mergeSort orders each partition with the Order's comparison function.
func (t *sortTeam) mergeSort(partitions [][]entry) error {
	orders := make([]entryOrder, t.workers)
	for i := range orders {
		orders[i] = entryOrder{t.shuffle.table, t.shuffle.config.Order.newComparer()}
	}
	var small [][]entry
	for _, entries := range partitions {
		if len(entries) <= mergeGrain {
			small = append(small, entries)
		} else if err := t.withCopy(entries, func(spare []entry) error { return t.mergeSortLarge(orders, entries, spare) }); err != nil {
			return err
		}
	}
	return t.each(len(small), func(worker, i int) error {
		orders[worker].sort(small[i], append([]entry(nil), small[i]...))
		return nil
	})
}

func (t *sortTeam) mergeSortLarge(orders []entryOrder, entries, spare []entry) error {
	n := len(entries)
	src, dst := entries, spare
	for width := mergeGrain; width < n; width *= 2 {
		src, dst = dst, src // so that the last round ends in entries
	}
	err := t.each((n+mergeGrain-1)/mergeGrain, func(worker, i int) error {
		from, to := i*mergeGrain, min((i+1)*mergeGrain, n)
		orders[worker].sort(src[from:to], dst[from:to])
		return nil
	})
	for width := mergeGrain; width < n && err == nil; width *= 2 {
		var tasks []mergeTask
		for from := 0; from < n; from += 2 * width {
			middle, to := min(from+width, n), min(from+2*width, n)
			tasks = orders[0].divide(tasks, mergeTask{src[from:middle], src[middle:to], dst[from:to]})
		}
		err = t.each(len(tasks), func(worker, i int) error {
			orders[worker].merge(tasks[i])
			return nil
		})
		src, dst = dst, src
	}
	return err
}

// entryOrder compares entries by their records, on one goroutine.
type entryOrder struct {
	table *pageTable
	order comparer
}

func (o *entryOrder) less(a, b entry) bool {
	return o.order.compare(headOf(o.table.record(a)), headOf(o.table.record(b))) < 0
}

// sort orders entries stably. Spare starts as a copy of them.
func (o *entryOrder) sort(entries, spare []entry) {
	if len(entries) < 2 {
		return
	}
	half := len(entries) / 2
	o.sort(spare[:half], entries[:half])
	o.sort(spare[half:], entries[half:])
	o.merge(mergeTask{spare[:half], spare[half:], entries})
}

func (o *entryOrder) merge(task mergeTask) {
	left, right, dst := task.left, task.right, task.dst
	for i := 0; len(left) > 0 && len(right) > 0; i++ {
		if i%prefetchBatch == 0 && len(dst) > prefetchBatch {
			o.table.prefetch(left, 1)
			o.table.prefetch(right, 1)
		}
		if o.less(right[0], left[0]) {
			dst[0], right = right[0], right[1:]
		} else {
			dst[0], left = left[0], left[1:]
		}
		dst = dst[1:]
	}
	copy(dst[copy(dst, left):], right)
}

// divide appends independent pieces of a merge to tasks.
func (o *entryOrder) divide(tasks []mergeTask, task mergeTask) []mergeTask {
	left, right := task.left, task.right
	if len(task.dst) <= 4*mergeGrain {
		return append(tasks, task)
	}
	i, j := len(left)/2, len(right)/2
	if len(left) >= len(right) {
		j = sort.Search(len(right), func(j int) bool { return !o.less(right[j], left[i]) })
	} else {
		i = sort.Search(len(left), func(i int) bool { return o.less(right[j], left[i]) })
	}
	tasks = o.divide(tasks, mergeTask{left[:i], right[:j], task.dst[:i+j]})
	return o.divide(tasks, mergeTask{left[i:], right[j:], task.dst[i+j:]})
}
