package yarn

import (
	"context"

	"github.com/marfil/marfil/internal/exec/yarn/link"
)

// maxTaskInput makes starting a task a small share of it, and still keeps a retry short.
const maxTaskInput = 4 << 30

// groupSplits shares splits of the given lengths out among map tasks, and returns
// the index at which each task's splits end. If YARN does not say how large it is,
// each split is a task.
func (c *Client) groupSplits(ctx context.Context, lengths []int64) (ends []int) {
	var room int64
	if len(lengths) < 2 || c.jvm.Call(ctx, link.Room, func(r *link.Reply) { room = r.Size() }, c.maps.Total) != nil || room == 0 {
		room = int64(len(lengths))
	}
	return group(lengths, room)
}

// group fills whole waves of room tasks, as evenly as the splits' order allows.
func group(lengths []int64, room int64) (ends []int) {
	var left int64
	for _, length := range lengths {
		left += weight(length)
	}
	tasks := room * (left/max(room, 1)/maxTaskInput + 1)
	for i := 0; i < len(lengths); tasks = max(tasks-1, 1) {
		share, taken := left/tasks, weight(lengths[i])
		for i++; int64(len(lengths)-i) >= tasks && taken+weight(lengths[i])/2 <= share; i++ {
			taken += weight(lengths[i])
		}
		left, ends = left-taken, append(ends, i)
	}
	return ends
}

// weight counts the opening of a split as a mebibyte of reading.
func weight(length int64) int64 { return length + 1<<20 }
