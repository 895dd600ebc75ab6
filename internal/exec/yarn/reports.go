package yarn

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/marfil/marfil/internal/exec/engine"
)

// maxWarnings is how many different warnings one report carries.
const maxWarnings = 20

// taskReport is what an attempt has to tell besides its output. It travels as
// that output does, so it counts exactly when the attempt wins: a map's goes
// through the shuffle into a reducer's, and the last task's is a committed file.
// Hadoop's counters could not do this: they are limited to 120, and are lost
// with the application master unless there is a history server.
type taskReport struct {
	Counters map[string]int64
	Warnings []string
	// Parts are the attempt names of finished parts, for a task.Committer.
	Parts []string
	// Seen is what an engine.Witness has noted.
	Seen map[string]string
	// Maps and Reduces count tasks; Sent and Received, the shuffle's bytes.
	Maps, Reduces  int
	Sent, Received int64
}

func (r *taskReport) warn(message string) {
	if len(r.Warnings) < maxWarnings && !slices.Contains(r.Warnings, message) {
		r.Warnings = append(r.Warnings, message)
	}
}

func (r *taskReport) add(other taskReport) {
	if r.Counters == nil {
		r.Counters = map[string]int64{}
	}
	for name, n := range other.Counters {
		r.Counters[name] += n
	}
	for _, message := range other.Warnings {
		r.warn(message)
	}
	if r.Seen == nil {
		r.Seen = map[string]string{}
	}
	maps.Copy(r.Seen, other.Seen)
	r.Parts = append(r.Parts, other.Parts...)
	r.Maps, r.Reduces = r.Maps+other.Maps, r.Reduces+other.Reduces
	r.Sent, r.Received = r.Sent+other.Sent, r.Received+other.Received
}

// collect adds up a finished stage's reports, and refuses the stage unless they
// account for every task and every shuffled byte.
func (r *application) collect(ctx context.Context) error {
	var total taskReport
	plan := r.plan
	for number := range cmp.Or(plan.Reducers, len(r.tasks)) {
		if plan.Reducers == 0 {
			number = r.tasks[number][0].Rank
		}
		report, err := r.readReport(ctx, number)
		if err != nil {
			return fmt.Errorf("the application ended without the result of task %d: %w", number, err)
		}
		if plan.Reducers > 0 {
			r.env.Monitor.Partition(report.Counters[engine.ReduceInputRecords], report.Received)
		}
		total.add(report)
	}
	if total.Maps != len(r.tasks) || total.Reduces != plan.Reducers || total.Sent != total.Received {
		return fmt.Errorf("the application's results are incomplete: %d of %d maps, %d of %d reducers, %d of %d shuffled bytes",
			total.Maps, len(r.tasks), total.Reduces, plan.Reducers, total.Received, total.Sent)
	}
	for name, n := range total.Counters {
		r.env.Counters.Add(name, n)
	}
	for _, message := range total.Warnings {
		r.env.Warnf("%s", message)
	}
	for _, part := range total.Parts {
		r.env.Files.Finished(r.job.Stages[plan.Stage].Output, part)
	}
	r.env.Witness.Add(total.Seen)
	return r.checkSkipped(0)
}

func (r *application) readReport(ctx context.Context, task int) (report taskReport, _ error) {
	file, err := r.env.FS.Open(ctx, reportPath(r.private, task))
	if err != nil {
		return report, err
	}
	data, err := io.ReadAll(file)
	err = cmp.Or(err, file.Close(), json.Unmarshal(data, &report))
	return report, err
}

// checkSkipped applies --skip-bad to the whole job, which no task can do. The
// running stage has skipped the given number so far.
func (r *jobRun) checkSkipped(running int64) error {
	n := r.env.Counters.All()[engine.SkippedRecords] + running
	if r.env.Skipped != nil && n > r.env.Skipped.Limit {
		return fmt.Errorf("more than %d bad records: the tasks have found %d between them", r.env.Skipped.Limit, n)
	}
	return nil
}
