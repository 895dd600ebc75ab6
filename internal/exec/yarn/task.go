package yarn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/yarn/link"
	"github.com/marfil/marfil/storage"
)

// taskVariable is set by the shim in the environment of a task's process.
const taskVariable = "MARFIL_YARN_TASK"

const (
	heartbeat = 500 * time.Millisecond
	// maxFailure keeps a huge error within what the link and YARN carry.
	maxFailure = 32 << 10
)

// Task is the attempt at a map or reduce task that this process is to make.
type Task struct {
	// Command is the submitting process's.
	Command Command

	link      *link.Link
	spec      stageSpec
	attempt   string
	workDir   string // which Hadoop commits if this attempt wins
	partition int    // -1 in a map task
	rank      int    // of a map task's first split

	mu     sync.Mutex
	report taskReport
}

// Current returns the task that the shim started this process for, or nil. From
// then on, the process ends when the shim does.
var Current = sync.OnceValue(func() *Task {
	if os.Getenv(taskVariable) == "" {
		return nil
	}
	_ = os.Unsetenv(taskVariable) // the job's children are no tasks
	t := &Task{link: link.New(inherited(3), inherited(4))}
	context.AfterFunc(t.link.Context(), func() { die(context.Cause(t.link.Context())) })
	if err := t.begin(); err != nil {
		die(err)
	}
	return t
})

func die(err error) {
	fmt.Fprintln(os.Stderr, err)
	os.Exit(exit.Failure)
}

func (t *Task) begin() error {
	var commandErr, splitErr error
	var splits []engine.Split
	err := t.link.Call(context.Background(), link.Begin, func(r *link.Reply) {
		commandErr = decode(r.Bytes(), &t.Command)
		t.attempt, t.workDir, t.partition = r.Text(), r.Text(), int(r.Int())
		if data := r.Bytes(); t.partition < 0 {
			splitErr = decode(data, &splits)
		}
	})
	spec, specErr := os.ReadFile(specName)
	err = cmp.Or(err, commandErr, splitErr, specErr, decode(spec, &t.spec))
	if t.spec.Plan.Splits = splits; len(splits) > 0 {
		t.rank = splits[0].Rank
	}
	return err
}

// Serve has run rebuild the job and call Run, tells Hadoop the outcome, and ends
// the process.
func (t *Task) Serve(run func() error) {
	err := parallel.Guard(run)
	if err == nil {
		err = t.link.Do(context.Background(), link.Done)
	}
	if err != nil {
		message := err.Error()
		_ = t.link.Do(context.Background(), link.Fail, message[:min(len(message), maxFailure)]) // stderr says the same
		die(err)
	}
	os.Exit(exit.OK)
}

// Adapt fits the job's surroundings, and Go's runtime, to the container.
func (t *Task) Adapt(ctx context.Context, env *engine.Env) error {
	room := t.spec.Map
	if t.partition >= 0 {
		room = t.spec.Reduce
	}
	runtime.GOMAXPROCS(room.Cores)
	debug.SetMemoryLimit(room.Go<<20 - room.Budget) // the engine's pages are off the heap
	env.Workers, env.Memory, env.Scratch.Parent = room.Cores, room.Budget, ""
	env.Monitor = engine.NewMonitor(false)

	env.FS = link.FS{Link: t.link}
	files := attemptFiles{FS: link.FS{Link: t.link}, ctx: ctx, task: t}
	env.Files, env.Store, env.Cluster = outputFiles{files}, files, true
	env.Attempt = strings.ReplaceAll(strings.TrimPrefix(t.attempt, "attempt_"), "_", "-")
	env.OnWarning = func(message string) { t.record(func(r *taskReport) { r.warn(message) }) }
	if t.spec.Witnessed {
		env.Witness = new(engine.Witness)
	}
	if env.Skipped != nil {
		env.Skipped.Create = func() (io.WriteCloser, error) {
			return files.Create(ctx, engine.SkippedPath(&t.spec.Plan, t.partition >= 0, t.number()))
		}
	}
	return env.Memo.Decode(t.spec.Memo)
}

// number tells the task from the others of its kind.
func (t *Task) number() int {
	if t.partition >= 0 {
		return t.partition
	}
	return t.rank
}

// Rounds returns what the client's field of that name held.
func (t *Task) Rounds() []byte { return t.spec.Rounds }

// attemptFiles creates a file in the attempt's own folder, from which Hadoop moves
// it to its path if the attempt wins.
type attemptFiles struct {
	link.FS
	ctx  context.Context
	task *Task
}

func (f attemptFiles) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	name, inside := strings.CutPrefix(path, f.task.spec.Home+"/")
	if !inside {
		return nil, fmt.Errorf("%s is outside the task's folder", path)
	}
	return f.FS.Create(ctx, storage.Join(f.task.workDir, name))
}

// outputFiles are those of the stage's own output.
type outputFiles struct{ attemptFiles }

func (f outputFiles) Create(_ int, name string) (io.WriteCloser, error) {
	if !filepath.IsLocal(name) || strings.HasPrefix(filepath.Clean(name)+"/", privateDir+"/") {
		return nil, fmt.Errorf("%q is not a name inside the output", name)
	}
	file, err := f.FS.Create(f.ctx, storage.Join(f.task.workDir, name))
	if err != nil || f.task.spec.NoSync {
		return file, err
	}
	return engine.Syncing{WriteCloser: file}, nil
}

func (f outputFiles) Finished(_ int, attempt string) {
	f.task.record(func(r *taskReport) { r.Parts = append(r.Parts, attempt) })
}

func (t *Task) record(change func(*taskReport)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.report)
}

// Run does the task's share of a job that was prepared with the adapted env.
func (t *Task) Run(ctx context.Context, job *engine.Job, env *engine.Env) error {
	if shape := shapeOf(job, env); shape != t.spec.Shape {
		return fmt.Errorf("the task built another job than was submitted; a job must depend only on its arguments and its input\nsubmitted: %s\nbuilt:     %s", t.spec.Shape, shape)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go t.beat(ctx, env)

	run := t.runMap
	if t.partition >= 0 {
		run = t.runReduce
	}
	out := &sender{link: t.link, rank: t.rank}
	if err := cmp.Or(run(ctx, job, env, out), env.Skipped.Close(), t.progress(ctx, env)); err != nil {
		return err
	}
	t.record(func(r *taskReport) { r.add(taskReport{Counters: env.Counters.All(), Seen: env.Witness.Seen()}) })
	report, err := json.Marshal(&t.report)
	if err != nil {
		return err
	}
	if reducers := t.spec.Plan.Reducers; t.partition < 0 && reducers > 0 {
		return out.send(ctx, t.rank%reducers, report, endsReport)
	}
	file, err := env.Store.Create(ctx, reportPath(t.spec.Private, t.number()))
	if err != nil {
		return err
	}
	_, err = file.Write(report)
	return errors.Join(err, file.Close())
}

func (t *Task) runMap(ctx context.Context, job *engine.Job, env *engine.Env, out *sender) error {
	t.record(func(r *taskReport) { r.Maps++ })
	return job.RunMap(ctx, &t.spec.Plan, env, func(partition int, chunk []byte) error {
		t.record(func(r *taskReport) { r.Sent += int64(len(chunk)) })
		return out.send(ctx, partition, chunk, endsChunk)
	})
}

func (t *Task) runReduce(ctx context.Context, job *engine.Job, env *engine.Env, _ *sender) error {
	t.record(func(r *taskReport) { r.Reduces++ })
	in, lastRank := &receiver{link: t.link}, -1
	return job.RunReduce(ctx, &t.spec.Plan, t.partition, env, func() (chunk []byte, startsRun bool, err error) {
		for {
			rank, ending, data, err := in.next(ctx)
			if err != nil {
				return nil, false, err
			}
			if ending == endsChunk {
				t.record(func(r *taskReport) { r.Received += int64(len(data)) })
				startsRun, lastRank = rank != lastRank, rank
				return data, startsRun, nil
			}
			var report taskReport
			if err := json.Unmarshal(data, &report); err != nil {
				return nil, false, fmt.Errorf("the report of map %d: %w", rank, err)
			}
			t.record(func(r *taskReport) { r.add(report) })
		}
	})
}

// beat tells Hadoop that the task is alive, but only while its work advances, so
// that Hadoop's time-out still catches one that hangs.
func (t *Task) beat(ctx context.Context, env *engine.Env) {
	for told := int64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeat):
		}
		if ticks := env.Monitor.Progress().Ticks; ticks != told {
			told = ticks
			_ = t.progress(ctx, env) // a broken link shows elsewhere
		}
	}
}

// progress also updates the built-in counters in Hadoop's web pages.
func (t *Task) progress(ctx context.Context, env *engine.Env) error {
	done := int64(whole)
	if p := env.Monitor.Progress(); p.Phase == "map" || p.Phase == "" {
		done = int64(whole * float64(p.Done) / float64(max(p.Total, 1)))
	}
	fields, counters := []any{done}, env.Counters.All()
	for _, name := range engine.BuiltInCounters {
		if counters[name] != 0 {
			fields = append(fields, name, counters[name])
		}
	}
	return t.link.Do(ctx, link.Progress, fields...)
}
