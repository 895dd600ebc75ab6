// Package report describes where a job's time went, as JSON or as a page.
package report

// Report is one run of a job. Times are seconds since the job began.
type Report struct {
	Job     string  `json:"job"`
	Started string  `json:"started"` // RFC 3339
	Seconds float64 `json:"seconds"`
	Workers int     `json:"workers"`
	Memory  int64   `json:"memory_budget"`
	// Error is why the job failed, if it did.
	Error    string           `json:"error,omitempty"`
	Steps    []Steps          `json:"steps,omitempty"`
	Phases   []Phase          `json:"phases"`
	Tasks    []Task           `json:"tasks"`
	Stages   []Stage          `json:"stages"`
	Counters map[string]int64 `json:"counters"`
}

// Steps are the calls in the job's source that one stage carries out.
type Steps struct {
	Stage int      `json:"stage"`
	Steps []string `json:"steps"`
}

// Phase is a span of the whole job: plan, map, sort, reduce or commit.
type Phase struct {
	Name  string  `json:"name"`
	Stage int     `json:"stage"` // counted from 1
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

// Task is a span of one worker's time. A spill lies inside a map or flush task.
type Task struct {
	// Kind is map, flush, spill, sort, merge or reduce.
	Kind  string `json:"kind"`
	Stage int    `json:"stage"`
	// Worker counts from 0; it is -1 when all worked together.
	Worker int `json:"worker"`
	// Label is the split or the part.
	Label   string  `json:"label,omitempty"`
	Start   float64 `json:"start"`
	End     float64 `json:"end"`
	Records int64   `json:"records"`
	Bytes   int64   `json:"bytes"`
}

// Stage is what went through one shuffle.
type Stage struct {
	Stage      int         `json:"stage"`
	Round      int         `json:"round,omitempty"`
	Partitions []Partition `json:"partitions"`
	// HeavyKeys are the keys emitted most often, heaviest first. For a large
	// job the counts are estimates from a sample.
	HeavyKeys []Key `json:"heavy_keys"`
}

// Partition is the input of one reducer.
type Partition struct {
	Records int64 `json:"records"`
	Bytes   int64 `json:"bytes"`
}

// Key is a printed key and how many records had it.
type Key struct {
	Key     string `json:"key"`
	Records int64  `json:"records"`
}
