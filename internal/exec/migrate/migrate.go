// Package migrate is the job that moves a whole tree of tables and files to Parquet,
// and proves that nothing changed.
//
// The process that starts it lists the source (scan.go), reads headers (survey.go),
// and compares them with the manifest to find what is left to do (plan.go). A split
// is a group of files that makes one output. Its task writes that, reads it back and
// publishes it with a receipt, so that a run that dies loses only the groups at hand
// (move.go). At the end, what the new outputs replace is removed (settle.go).
package migrate

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/exec/driver"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/task"
)

// DefaultTargetSize is how many bytes of the source make one output.
const DefaultTargetSize = 256 << 20

// Migration says what to move where. The rest is in the job's flags and properties.
type Migration struct {
	Source, Out string
	// Include and Exclude are globs for paths below Source, and for the names of tables.
	Include, Exclude []string
	TargetSize       int64
	// DryRun only surveys, and Check only compares.
	DryRun, Check bool
	// RemoveVanished removes the rows of files that are no longer in the source.
	RemoveVanished bool
	// Request has the columns and rows to keep, and Where is its condition as it was written.
	Request records.Request
	Where   string
}

// run is a Migration in the process that started it.
type run struct {
	*Migration
	flags *jobflags.Flags
	// properties are those of the command line.
	properties map[string]string
	env        *task.Env
	store      store
	filter     filter

	// sources are all that lies in the source, in order, and folders hold those to be read.
	sources []*source
	byName  map[manifest.Path]*source
	folders []*folder
	// unlisted are the folders whose content is not known.
	unlisted []*source

	// state is the manifest as it was found, but with the tables and sound outputs of now.
	state  *manifest.Manifest
	tables map[manifest.Path]*manifest.Table
	held   manifest.Holdings
	splits []task.Split

	warnings warnings
	// problems are those of the copy's files, and faulty are their tables.
	problems []Problem
	faulty   []manifest.Path
	report   *Report
}

// Run does the migration as a command's job. A file that fails is in the report, and is no error.
func (m *Migration) Run(ctx context.Context, command driver.Command) (*Report, error) {
	began := time.Now()
	r := &run{Migration: m, flags: command.Flags, properties: command.Properties}
	_, err := command.Run(ctx, func(ctx context.Context, env *task.Env) (driver.Job, error) {
		// A cluster's tasks find all that they need in their splits.
		_, err := taskext.Once(ctx, "migrate", func() ([]byte, error) { return nil, r.prepare(ctx, env) })
		return driver.Job(marfil.Write(r.newInput(), &output{run: r})), err
	})
	if err != nil {
		return nil, err
	}
	r.report.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	return r.report, nil
}

// prepare finds what there is to do.
func (r *run) prepare(ctx context.Context, env *task.Env) (err error) {
	for name := range r.properties {
		env.Conf.Lookup(name) // in a tree of many formats, any may apply
	}
	r.env, r.store = r.warnings.collect(env), store{env.FS, r.Out, r.flags.NoSync}
	if r.filter, err = newFilter(r.Include, r.Exclude); err != nil {
		return err
	}
	for _, pair := range [][2]string{{r.Source, r.Out}, {r.Out, r.Source}} {
		if inside, err := commit.Contains(ctx, env.FS, pair[0], pair[1]); err != nil {
			return err
		} else if inside {
			return exit.Usagef("%s lies in %s, but the source and the copy must be apart", pair[1], pair[0])
		}
	}
	ctx = r.keepingRaw(ctx)
	if _, err := classes.Read(ctx, r.env); err != nil {
		return err
	}
	if err := r.scan(ctx); err != nil {
		return err
	}
	if err := r.open(ctx, env.OnEnd); err != nil {
		return err
	}
	if r.Check {
		return r.planCheck(ctx)
	}
	return r.plan(ctx)
}

// absolute spells a path so that it means the same to another program.
func (r *run) absolute(ctx context.Context, path string) string {
	if q, ok := r.env.FS.(fsext.Qualifier); ok {
		if uri, err := q.Qualify(ctx, path); err == nil {
			path = uri
		}
	}
	if name, err := fsext.LocalName(path); err == nil && fsext.IsLocal(path) {
		if full, err := filepath.Abs(name); err == nil {
			return filepath.ToSlash(full)
		}
	}
	return strings.TrimRight(path, "/")
}
