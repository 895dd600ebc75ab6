package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// group is the work of one split: some files, or a split of one, that make one output.
type group struct {
	Table, Folder manifest.Path
	Layout        *manifest.Layout
	Items         []*item
	// Checked, if set, is the output that they are to be compared with.
	Checked *manifest.Output `json:",omitempty"`

	size int64
}

// item is a part that is yet to be read.
type item struct {
	manifest.Part
	Path      manifest.Path
	Partition []format.PartitionValue `json:",omitempty"`
	Note      []byte                  `json:",omitempty"`
	// Split is set if the file is cut.
	Split *task.Split `json:",omitempty"`

	// allowance is how many bad records and damaged ranges it may have.
	allowance int64
	// careful is set once it has shown a bad record, and salvaged once it has shown damage.
	careful  bool
	salvaged *salvage
	failure  error
}

func (g *group) add(it *item) *group {
	start, end := it.Range()
	g.Items, g.size = append(g.Items, it), g.size+end-start
	return g
}

// result is what a task tells of its group.
type result struct {
	// Output is what it has published or, in a check, found fault with.
	Output   *manifest.Output `json:",omitempty"`
	Failures []failure        `json:",omitempty"`
}

// failure is the fault of a source file or, if InCopy, of an output.
type failure struct {
	Path   manifest.Path
	InCopy bool
	Why    string
}

// makeSplits puts the largest groups first, so that none is left to run alone.
func (r *run) makeSplits(ctx context.Context, groups []*group) error {
	if err := r.findClasses(ctx, groups); err != nil {
		return err
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(b.size, a.size) })
	for i, g := range groups {
		data, err := json.Marshal(g)
		if err != nil {
			return err
		}
		split := task.Split{Path: r.store.at(g.Folder), Length: max(g.size, 1), Data: data}
		if len(g.Items) > 0 && g.Items[0].Split != nil {
			split.Hosts = g.Items[0].Split.Hosts
		}
		r.splits, groups[i] = append(r.splits, split), nil
	}
	return nil
}

// groupMemory is about the most that a group takes: two row groups being written, and their pages.
const groupMemory = 192 << 20

// input does the job's work. A split's last record is its result, and those before,
// which are empty, only show its progress.
type input struct {
	*run
	task.Derived[writable.Null, []byte]
	// room has a place for each group that the memory budget allows at a time.
	room     chan struct{}
	finished atomic.Int64
}

type record = task.Record[writable.Null, []byte]

func (r *run) newInput() *input {
	budget := cmp.Or(int64(r.flags.Memory), mem.Available()/2)
	return &input{run: r, room: make(chan struct{}, max(budget/groupMemory, 1))}
}

func (in *input) Splits(context.Context, *task.Env) ([]task.Split, error) { return in.splits, nil }

// FileBehind implements taskext.FileBacked.
func (*input) FileBehind(task.Split) string { return "" }

// share returns how many cores a group may use. They are more as fewer groups are left.
func (in *input) share(workers int) int {
	left := max(len(in.splits)-int(in.finished.Load()), 1)
	return max(min(workers, max(2, 2*workers/left)), 1)
}

func (in *input) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[writable.Null, []byte], error) {
	m := in.newMover(env, new(group))
	if err := json.Unmarshal(split.Data, m.group); err != nil {
		return nil, err
	}
	m.cores = func() int { return in.share(env.Workers) }
	ctx, stop := context.WithCancel(ctx)
	w := &watcher{mover: m, stop: stop, ended: make(chan struct{})}
	go func() {
		defer close(w.ended)
		in.room <- struct{}{}
		defer func() { <-in.room; in.finished.Add(1) }()
		work := m.move
		if in.Check {
			work = m.check
		}
		w.err = parallel.Guard(func() (err error) { w.result, err = work(ctx); return err })
	}()
	return w, nil
}

// watcher is the reader of a group that another goroutine works on.
type watcher struct {
	mover  *mover
	stop   func()
	ended  chan struct{}
	result result
	err    error
}

func (w *watcher) Read(batch []record) (int, error) {
	const tick = 200 * time.Millisecond
	select {
	case <-time.After(tick):
		batch[0] = record{Offset: w.mover.progress.Load()}
		return 1, nil
	case <-w.ended:
	}
	if w.err != nil {
		return 0, w.err
	}
	encoded, err := json.Marshal(w.result)
	batch[0] = record{Value: encoded}
	return 1, cmp.Or(err, io.EOF)
}

func (w *watcher) Close() error {
	w.stop()
	<-w.ended
	return nil
}

// output is a taskext.Whole, which brings the results to the process that started the job.
type output struct {
	*run
	results []result
}

func (*output) Dir() string { return "" }

func (*output) Remote() bool { return false }

func (*output) Check(context.Context, *task.Env, *writable.Descriptor, *writable.Descriptor) error {
	return nil
}

func (*output) Setup(context.Context, *task.Env, *writable.Descriptor, *writable.Descriptor) (string, error) {
	return "", nil
}

func (o *output) NewWriter(context.Context, *task.Env, task.Part) (task.RecordWriter, error) {
	return o, nil
}

func (o *output) Write(_, value []byte) error {
	const lengthSize = 4 // of a BytesWritable
	if value = value[lengthSize:]; len(value) == 0 {
		return nil
	}
	var r result
	err := json.Unmarshal(value, &r)
	if o.results = append(o.results, r); r.Output != nil {
		o.shareStrings(r.Output)
	}
	return err
}

func (*output) Close() error { return nil }

func (o *output) Commit(ctx context.Context, _ *task.Env, _ string, _ []string) error {
	clear(o.splits)
	if o.Migration.Check {
		return o.concludeCheck(ctx, o.results)
	} else if o.DryRun {
		o.report = o.newReport(o.accounts())
		return nil
	}
	return o.settle(ctx, o.results)
}

// Abort keeps what was published: the next run finds its receipts.
func (*output) Abort(context.Context, *task.Env, string) error { return nil }
