package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
)

const (
	// Tasks shorter than this share of the job are drawn together, so that the
	// page of a job over 100,000 files stays small.
	narrowestBar = 0.002
	mostRows     = 10
	allWorkers   = -1
	spill        = "spill"
)

// page is a report, arranged for the template.
type page struct {
	*Report
	Lanes    []lane
	Ticks    []float64
	Kinds    []work
	Longest  []Task
	Spills   []work
	Shuffles []shuffle
}

// A lane is one worker's row of the timeline.
type lane struct {
	Name string
	Bars []work
}

// work is one task, or the sum of Count tasks of a kind.
type work struct {
	Task
	Count int64
	// Busy is the sum of the tasks' lengths, in seconds.
	Busy float64
}

func (w *work) add(t Task) {
	if w.Count == 0 {
		w.Task = t
	} else {
		w.End, w.Records, w.Bytes = max(w.End, t.End), w.Records+t.Records, w.Bytes+t.Bytes
	}
	w.Count++
	w.Busy += t.Length()
}

// Length is how long the task took, in seconds.
func (t Task) Length() float64 { return t.End - t.Start }

// Length is how long the phase took, in seconds.
func (p Phase) Length() float64 { return p.End - p.Start }

func newPage(r *Report) page {
	tasks := slices.SortedStableFunc(slices.Values(r.Tasks), func(a, b Task) int { return cmp.Compare(a.Start, b.Start) })
	p := page{Report: r, Lanes: lanes(tasks, r.Seconds), Ticks: ticks(r.Seconds), Kinds: totals(tasks, func(t Task) string { return t.Kind })}
	spills := slices.DeleteFunc(slices.Clone(tasks), func(t Task) bool { return t.Kind != spill })
	p.Spills = totals(spills, func(t Task) int { return t.Stage })
	slices.SortStableFunc(tasks, func(a, b Task) int { return cmp.Compare(b.Length(), a.Length()) })
	p.Longest = tasks[:min(mostRows, len(tasks))]
	for _, stage := range r.Stages {
		if len(stage.Partitions) > 0 {
			p.Shuffles = append(p.Shuffles, newShuffle(stage))
		}
	}
	return p
}

// totals adds tasks up by a key, in order of first appearance.
func totals[K comparable](tasks []Task, key func(Task) K) []work {
	var sums []work
	for _, t := range tasks {
		i := slices.IndexFunc(sums, func(w work) bool { return key(w.Task) == key(t) })
		if i < 0 {
			i, sums = len(sums), append(sums, work{})
		}
		sums[i].add(t)
	}
	return sums
}

func lanes(tasks []Task, seconds float64) []lane {
	byWorker := map[int][]Task{}
	for _, t := range tasks {
		byWorker[t.Worker] = append(byWorker[t.Worker], t)
	}
	var rows []lane
	for _, worker := range slices.Sorted(maps.Keys(byWorker)) {
		row := lane{Name: fmt.Sprint("worker ", worker), Bars: bars(byWorker[worker], seconds*narrowestBar)}
		if worker == allWorkers {
			row.Name = "all workers"
		}
		rows = append(rows, row)
	}
	return rows
}

func bars(tasks []Task, narrowest float64) []work {
	var drawn []work
	latest := map[string]int{} // By kind, as spills lie inside other tasks.
	for _, t := range tasks {
		i, ok := latest[t.Kind]
		if !ok || drawn[i].Stage != t.Stage || t.End-drawn[i].Start > narrowest {
			i, drawn = len(drawn), append(drawn, work{})
			latest[t.Kind] = i
		}
		drawn[i].add(t)
	}
	return drawn
}

// ticks returns round times for the axis, at most ten.
func ticks(seconds float64) []float64 {
	if seconds <= 0 {
		return nil
	}
	step := math.Pow(10, math.Floor(math.Log10(seconds)))
	if seconds/step < 2 {
		step /= 5
	} else if seconds/step < 5 {
		step /= 2
	}
	var times []float64
	for i := 0.0; i*step < 0.96*seconds; i++ {
		times = append(times, i*step)
	}
	return times
}

// shuffle is a stage with the scales of its charts.
type shuffle struct {
	Stage
	Total    Partition
	Largest  int64
	Heaviest int64
	// Skew is the largest partition against the mean.
	Skew float64
}

func newShuffle(stage Stage) shuffle {
	s := shuffle{Stage: stage}
	for _, p := range stage.Partitions {
		s.Total.Records += p.Records
		s.Total.Bytes += p.Bytes
		s.Largest = max(s.Largest, p.Bytes)
	}
	s.Skew = float64(s.Largest) * float64(len(stage.Partitions)) / float64(max(1, s.Total.Bytes))
	for _, key := range stage.HeavyKeys {
		s.Heaviest = max(s.Heaviest, key.Records)
	}
	return s
}
