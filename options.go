package marfil

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// Options say how Run runs a job. The zero value is ready to use.
type Options struct {
	// Reducers is the number of partitions of a stage that does not set its own.
	// The default is the property mapreduce.job.reduces, or 1. See also NoReducers.
	Reducers int
	// Workers is how many cores to use. The default is all.
	Workers int
	// Memory is the budget, in bytes, for the records that the job holds. The
	// default is half of what the machine or the control group allows.
	Memory int64
	// SplitSize is the size of a split in bytes. The default is the file's block size.
	SplitSize int64
	// TempDir is the local folder for what does not fit in Memory. The default is
	// the system's place for temporary files.
	TempDir string
	// NoFsync skips syncing the output, which a power cut may then damage.
	NoFsync bool
	// SkipBad is how many bad input records the job goes past. It saves them in
	// the output folder, as _skipped.jsonl.
	SkipBad int64
	// IfExists says what to do about an existing output. The default is to fail.
	IfExists IfExists
	// Properties are Hadoop's, and marfil's own.
	Properties map[string]string
	// Report is a file for a page on where the time went, or for the same data
	// as JSON if its name ends in .json.
	Report string
	// FS is the file system for every path. The default is storage.Default().
	FS storage.FileSystem
	// OnWarning is told, one at a time, of things that do not stop the job.
	OnWarning func(message string)
}

// NoReducers as Options.Reducers has a job write what its mappers emit, in place
// of a last Reduce, Fold or Sort that does not set its own number.
const NoReducers = -1

// IfExists is a way to deal with an output that exists already.
type IfExists int

const (
	// Fail refuses to run.
	Fail = IfExists(commit.Fail)
	// Skip does nothing if the output is finished, and otherwise refuses to run.
	Skip = IfExists(commit.Skip)
	// Replace swaps the output once the new one is complete, unless it holds an input.
	Replace = IfExists(commit.Replace)
)

// maxWorkers guards against a slip of the keyboard.
const maxWorkers = 4096

func (o Options) commit() commit.Options {
	return commit.Options{IfExists: commit.Policy(o.IfExists), NoSync: o.NoFsync}
}

// env returns the surroundings of one run.
func (o Options) env() (*engine.Env, error) {
	if o.Reducers < NoReducers || o.Workers < 0 || o.Memory < 0 || o.SplitSize < 0 || o.SkipBad < 0 {
		return nil, errors.New("the numbers of reducers, workers, bytes and bad records cannot be negative")
	}
	if o.Workers > maxWorkers {
		return nil, fmt.Errorf("%d workers are more than the limit of %d", o.Workers, maxWorkers)
	}
	fsys := o.FS
	if fsys == nil {
		fsys = storage.Default()
	}
	env := &engine.Env{
		Env: task.Env{
			FS: fsys, Conf: task.NewConf(o.Properties), Counters: new(task.Counters),
			SplitSize: o.SplitSize, Workers: cmp.Or(o.Workers, runtime.GOMAXPROCS(0)), OnWarning: onceEach(o.OnWarning),
		},
		Memory: o.Memory, Scratch: &engine.Scratch{FS: fsys, Parent: o.TempDir},
		Monitor: engine.NewMonitor(o.Report != ""), Attempt: strings.ToLower(rand.Text()[:10]),
	}
	if o.Memory == 0 {
		env.Memory = mem.Available() / 2
	}
	if o.SkipBad > 0 {
		env.Skipped = &engine.Skipped{Limit: o.SkipBad}
	}
	reducers, err := env.Conf.Int(property.Reducers, 1)
	if err == nil && reducers < 0 {
		err = fmt.Errorf("property %s cannot be negative", property.Reducers)
	}
	if env.Reducers = max(cmp.Or(o.Reducers, int(reducers)), 0); err == nil {
		err = engine.CheckReducers(env.Reducers)
	}
	return env, err
}
