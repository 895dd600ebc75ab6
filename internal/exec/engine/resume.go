package engine

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
)

// keeper holds a job's finished stages in a hidden folder beside its first output.
type keeper struct {
	env    *Env
	dir    string
	unlock func()
	saved  checkpoint
}

// checkpoint is a position, and all that it rests on.
type checkpoint struct {
	// Job is a digest of the program, its arguments and its outline.
	Job      string
	Position position
	Counters map[string]int64
	// Inputs has a digest of the splits of each stage that has read files, or
	// unversioned, and Sides what a Witness has seen.
	Inputs map[int]string
	Sides  map[string]string
}

const (
	checkpointName = "checkpoint"
	unversioned    = "unversioned"
)

func (k *keeper) folder() string {
	if k == nil {
		return ""
	}
	return k.dir
}

// resume takes the scheduler to where an earlier run of the same job stopped.
func (s *scheduler) resume(ctx context.Context, identity string) (err error) {
	env := s.env
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(identity+"\n"+s.job.Outline(env).String())))
	k := &keeper{env: env, dir: ".marfil-" + digest[:16] + "-resume", saved: checkpoint{Job: digest, Inputs: map[int]string{}}}
	if dir := strings.TrimRight(s.job.Outputs[0].Dir(), "/"); dir != "" {
		k.dir = commit.HiddenFolder(dir) + "-resume"
	}
	if k.unlock, err = fsext.Lock(ctx, env.FS, k.dir+".lock"); errors.Is(err, errors.ErrUnsupported) {
		k.unlock = func() {}
	} else if err != nil {
		return fmt.Errorf("keeping stages in %s: %w", k.dir, err)
	}
	s.kept, env.Store, env.Witness = k, durable{env.FS}, new(Witness)
	earlier, err := k.load(ctx)
	if err == nil && earlier != nil {
		if why := s.obstacle(ctx, earlier); why == "" {
			s.restore(earlier)
			return nil
		} else if err = context.Cause(ctx); err == nil {
			env.Monitor.note("starting afresh, because " + why)
		}
	}
	if err = cmp.Or(err, context.Cause(ctx)); err == nil {
		err = storage.Remove(ctx, env.FS, k.dir)
	}
	if err != nil {
		k.unlock()
	}
	return err
}

func (k *keeper) load(ctx context.Context) (*checkpoint, error) {
	var data bytes.Buffer
	if err := copyFrom(ctx, k.env.FS, storage.Join(k.dir, checkpointName), &data); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	c := &checkpoint{Inputs: map[int]string{}, Position: position{Results: map[int]*result{}}}
	if gob.NewDecoder(&data).Decode(c) != nil {
		c.Job = "" // Another version of marfil wrote it.
	}
	return c, nil
}

// obstacle says why a checkpoint cannot be used, or is empty.
func (s *scheduler) obstacle(ctx context.Context, c *checkpoint) string {
	env := *s.env
	env.Counters, env.OnWarning = nil, nil
	if c.Job != s.kept.saved.Job {
		return "the program or its arguments have changed"
	}
	for index, digest := range c.Inputs {
		if digest == unversioned {
			return "there is no telling whether an input has changed"
		}
		p := planner{job: s.job, stage: s.job.Stages[index]}
		var splits []Split
		for i, input := range p.stage.Inputs {
			if input.Stored != nil {
				continue
			}
			own, err := input.list(ctx, &env, p.hidesSplits(&env))
			if err != nil {
				return "an input cannot be listed"
			}
			for _, split := range own {
				splits = append(splits, Split{Split: split.Split, Input: i})
			}
		}
		if digestOf(splits, p.stage) != digest {
			return "an input has changed"
		}
	}
	if !stillSeen(ctx, env.FS, c.Sides) {
		return "a side input has changed, or may have"
	}
	for _, r := range c.Position.Results {
		files, err := listSorted(ctx, env.FS, r.Dir)
		if err != nil || !slices.EqualFunc(files, r.Files, func(a, b storage.Info) bool { return a.Path == b.Path && a.Size == b.Size }) {
			return "the kept stages are damaged"
		}
	}
	if env.Skipped != nil && c.Counters[SkippedRecords] > env.Skipped.Limit {
		return "the kept stages have skipped too many records"
	}
	return ""
}

func (s *scheduler) restore(c *checkpoint) {
	s.position, s.kept.saved = c.Position, *c
	s.env.Witness.Add(c.Sides)
	for name, n := range c.Counters {
		s.env.Counters.Add(name, n)
	}
	if s.env.Skipped != nil {
		s.env.Skipped.count = c.Counters[SkippedRecords]
	}
	at := fmt.Sprintf("stage %d of %d", s.Next+1, len(s.job.Stages))
	if s.job.loopOf(s.Next) != nil {
		at += fmt.Sprintf(", in round %d", s.Round+1)
	}
	s.env.Monitor.note("resuming at " + at)
}

func (k *keeper) noteInputs(plan *Plan, stage *Stage) {
	if slices.ContainsFunc(stage.Inputs, func(in Input) bool { return in.Stored == nil }) {
		k.saved.Inputs[plan.Stage] = digestOf(slices.SortedFunc(slices.Values(plan.Splits), byRank), stage)
	}
}

func byRank(a, b Split) int { return a.Rank - b.Rank }

func digestOf(splits []Split, stage *Stage) string {
	sum := sha256.New()
	for _, split := range splits {
		if stage.Inputs[split.Input].Stored != nil {
			continue
		}
		if split.Version == "" {
			return unversioned
		}
		fmt.Fprintf(sum, "%d %q %d %d %q %q\n", split.Input, split.Path, split.Start, split.Length, split.Version, split.Data)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (k *keeper) save(ctx context.Context, at position) error {
	k.saved.Position, k.saved.Counters, k.saved.Sides = at, k.env.Counters.All(), k.env.Witness.Seen()
	file, err := commit.BeginFile(ctx, k.env.FS, storage.Join(k.dir, checkpointName), commit.Options{IfExists: commit.Replace})
	if err != nil {
		return err
	}
	if err = gob.NewEncoder(file).Encode(k.saved); err == nil {
		err = file.Commit(ctx)
	}
	return cmp.Or(err, file.Abort(ctx))
}

// remove drops the stages of a job that has succeeded.
func (k *keeper) remove(ctx context.Context) {
	if k == nil {
		return
	}
	// The checkpoint goes first, so that it never outlives what it lists.
	ctx = context.WithoutCancel(ctx)
	if err := cmp.Or(storage.Remove(ctx, k.env.FS, storage.Join(k.dir, checkpointName)), storage.Remove(ctx, k.env.FS, k.dir)); err != nil {
		k.env.Warnf("cleaning up: %v", err)
	}
}

// durable is a file system whose files are safe from power loss once closed.
type durable struct{ storage.FileSystem }

func (d durable) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	file, err := d.FileSystem.Create(ctx, path)
	if err != nil {
		return nil, err
	}
	// A checkpoint lists the sizes of stored files, but not what was put aside.
	return Syncing{file, func() error { return syncUp(ctx, d.FileSystem, path) }}, nil
}

func (d durable) Remove(ctx context.Context, path string) error {
	return storage.Remove(ctx, d.FileSystem, path)
}

// syncUp syncs the folders from a stored file's up to the keeper's.
func syncUp(ctx context.Context, fsys storage.FileSystem, path string) (err error) {
	for err == nil && !strings.HasSuffix(path, "-resume") && path != storage.Dir(path) {
		path = storage.Dir(path)
		err = storage.SyncDir(ctx, fsys, path)
	}
	return err
}

// Syncing is a file that is durable once closed. Then, if set, follows the close.
type Syncing struct {
	io.WriteCloser
	Then func() error
}

// Close syncs and closes the file.
func (s Syncing) Close() error {
	err := errors.Join(fsext.Sync(s.WriteCloser), s.WriteCloser.Close())
	if err == nil && s.Then != nil {
		return s.Then()
	}
	return err
}
