package driver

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
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// Options are those of package marfil, which describes them.
type Options struct {
	Reducers, Workers          int
	Memory, SplitSize, SkipBad int64
	TempDir, Report            string
	SkipDamaged                bool
	engine.Options
	Properties map[string]string
	FS         storage.FileSystem
	OnWarning  func(message string)
}

// maxWorkers guards against a slip of the keyboard.
const maxWorkers = 4096

// env returns the surroundings of one run.
func (o Options) env() (*engine.Env, error) {
	if o.Reducers < -1 || o.Workers < 0 || o.Memory < 0 || o.SplitSize < 0 || o.SkipBad < 0 {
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
		Memo: new(engine.Memo), Monitor: engine.NewMonitor(o.Report != ""), Attempt: strings.ToLower(rand.Text()[:10]),
	}
	if o.Memory == 0 {
		env.Memory = mem.Available() / 2
	}
	if o.SkipBad > 0 || o.SkipDamaged {
		env.Skipped = &engine.Skipped{Limit: o.SkipBad, Damaged: o.SkipDamaged}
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
