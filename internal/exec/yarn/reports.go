package yarn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/storage"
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
	// Skipped are the ranks of the splits that had bad records.
	Skipped []int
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
	r.Parts, r.Skipped = append(r.Parts, other.Parts...), append(r.Skipped, other.Skipped...)
	r.Maps, r.Reduces = r.Maps+other.Maps, r.Reduces+other.Reduces
	r.Sent, r.Received = r.Sent+other.Sent, r.Received+other.Received
}

// collect adds up a finished stage's reports, and refuses the stage unless they
// account for every task and every shuffled byte.
func (r *jobRun) collect(ctx context.Context, stage int, plan *engine.Plan) error {
	var total taskReport
	for number := range cmp.Or(plan.Reducers, len(plan.Splits)) {
		var report taskReport
		err := r.read(ctx, fmt.Sprintf("%s/%d", reportsName(stage), number), func(file io.Reader) error {
			data, err := io.ReadAll(file)
			return cmp.Or(err, json.Unmarshal(data, &report))
		})
		if err != nil {
			return fmt.Errorf("the application ended without the result of task %d: %w", number, err)
		}
		if plan.Reducers > 0 {
			r.env.Monitor.Partition(report.Counters[engine.ReduceInputRecords], report.Received)
		}
		total.add(report)
	}
	if total.Maps != len(plan.Splits) || total.Reduces != plan.Reducers || total.Sent != total.Received {
		return fmt.Errorf("the application's results are incomplete: %d of %d maps, %d of %d reducers, %d of %d shuffled bytes",
			total.Maps, len(plan.Splits), total.Reduces, plan.Reducers, total.Received, total.Sent)
	}
	for name, n := range total.Counters {
		r.env.Counters.Add(name, n)
	}
	for _, message := range total.Warnings {
		r.env.Warnf("%s", message)
	}
	if r.env.OnPart != nil {
		for _, part := range total.Parts {
			r.env.OnPart(part)
		}
	}
	slices.Sort(total.Skipped)
	for _, rank := range total.Skipped {
		r.skipped = append(r.skipped, skippedName(stage, rank))
	}
	return r.checkSkipped(0)
}

// read passes a file of the staging folder to use.
func (r *jobRun) read(ctx context.Context, name string, use func(io.Reader) error) error {
	file, err := r.env.FS.Open(ctx, storage.Join(r.staging, name))
	if err != nil {
		return err
	}
	return errors.Join(use(file), file.Close())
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

// gatherSkipped joins the tasks' lists of skipped records into the job's.
func (r *jobRun) gatherSkipped(ctx context.Context) (err error) {
	if len(r.skipped) == 0 {
		return nil
	}
	list, err := r.env.Skipped.Create()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, list.Close()) }()
	for _, name := range r.skipped {
		err := r.read(ctx, name, func(file io.Reader) error {
			_, err := io.Copy(list, file)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
