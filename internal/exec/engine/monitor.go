package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/marfil/marfil/internal/exec/report"
)

// Monitor follows a job, for its progress display and its report. A nil
// *Monitor ignores everything.
type Monitor struct {
	started time.Time
	record  bool
	// OnNote, if set, is given lines for the job's log.
	OnNote func(line string)
	done   atomic.Int64
	ticks  atomic.Int64

	mu       sync.Mutex
	progress Progress
	report   report.Report
	heavy    map[int][]*heavyKeys // by stage
}

// Progress is how far a job has come.
type Progress struct {
	// Stage counts from 1.
	Stage, Stages int
	// Round counts from 1 in a loop, and is 0 outside.
	Round int
	// Step is the stage's reduce, or else its last map, if the user wrote one.
	Step string
	// Phase is plan, map, sort, reduce or commit.
	Phase string
	// Done and Total are bytes in a map and records in a reduce. Total is 0 if unknown.
	Done, Total int64
	// Ticks grows for as long as work advances.
	Ticks int64
}

// NewMonitor returns a Monitor that, if record is set, also keeps what a report needs.
func NewMonitor(record bool) *Monitor {
	return &Monitor{started: time.Now(), record: record, heavy: map[int][]*heavyKeys{}}
}

// Progress may be called at any time, from any goroutine.
func (m *Monitor) Progress() Progress {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.progress
	p.Done, p.Ticks = min(m.done.Load(), p.Total), m.ticks.Load()
	return p
}

// SetProgress shows the progress of a stage that runs elsewhere.
func (m *Monitor) SetProgress(phase string, done, total int64) {
	if m.Progress().Phase != phase {
		m.begin(phase, total)
	}
	m.done.Store(done)
}

func (m *Monitor) note(line string) {
	if m != nil && m.OnNote != nil {
		m.OnNote(line)
	}
}

func (m *Monitor) recording() bool { return m != nil && m.record }

func (m *Monitor) seconds(t time.Time) float64 { return t.Sub(m.started).Seconds() }

func (m *Monitor) beginStage(j *Job, plan *Plan) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	stage := j.Stages[plan.Stage]
	m.progress = Progress{Stage: plan.Stage + 1, Stages: len(j.Stages), Round: plan.Round}
	names := stepNames(stage.steps())
	if stage.Shuffle != nil && stage.Shuffle.Steps[0].At != "" {
		m.progress.Step = stage.Shuffle.Steps[0].String()
	} else if len(names) > 0 {
		m.progress.Step = names[len(names)-1]
	}
	if plan.Round <= 1 && len(names) > 0 {
		m.report.Steps = append(m.report.Steps, report.Steps{Stage: plan.Stage + 1, Steps: names})
	}
}

func (m *Monitor) begin(phase string, total int64) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.progress.Phase, m.progress.Total = phase, total
	m.done.Store(0)
	m.ticks.Add(1)
	now := m.endPhase()
	m.report.Phases = append(m.report.Phases, report.Phase{Name: phase, Stage: m.progress.Stage, Start: now})
}

func (m *Monitor) endPhase() (now float64) {
	now = m.seconds(time.Now())
	if n := len(m.report.Phases); n > 0 {
		m.report.Phases[n-1].End = now
	}
	return now
}

func (m *Monitor) advance(n int64) {
	if m != nil {
		m.done.Add(n)
		m.ticks.Add(1)
	}
}

func (m *Monitor) task(kind string, worker int, start time.Time, label string, records, bytes int64) {
	m.advance(0)
	if !m.recording() {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report.Tasks = append(m.report.Tasks, report.Task{
		Kind: kind, Stage: m.progress.Stage, Worker: worker, Label: label,
		Start: m.seconds(start), End: m.seconds(time.Now()), Records: records, Bytes: bytes,
	})
}

// Partition records the size of the current stage's next partition.
func (m *Monitor) Partition(records, bytes int64) {
	if !m.recording() {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	stages := &m.report.Stages
	if n, stage := len(*stages), m.progress.Stage; n == 0 || (*stages)[n-1].Stage != stage || (*stages)[n-1].Round != m.progress.Round {
		*stages = append(*stages, report.Stage{Stage: stage, Round: m.progress.Round, HeavyKeys: heaviest(m.heavy[stage])})
		delete(m.heavy, stage)
	}
	stage := &(*stages)[len(*stages)-1]
	stage.Partitions = append(stage.Partitions, report.Partition{Records: records, Bytes: bytes})
}

// Report returns what was recorded, up to now.
func (m *Monitor) Report() report.Report {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report.Started, m.report.Seconds = m.started.Format(time.RFC3339), m.endPhase()
	return m.report
}
