package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// DataName is the folder, in a plan's Dir, of the records that the stage stores.
const DataName = "data"

// StoredInput is the result of an earlier stage, as an input.
type StoredInput struct {
	Stage int
	Cut   Cut
	// Name says in messages whose result it is.
	Name string
}

// Cut is a way to divide a stored result into splits.
type Cut int

// The ways to divide a stored result.
const (
	// Blocks are splits of the usual size.
	Blocks Cut = iota
	// PartBlocks are Blocks whose steps see the task that wrote the file as theirs.
	PartBlocks
	// Parts are whole files, whose steps see that too and whose output keeps their name.
	Parts
	// Splits are whole files that stand in for the splits which a map made them from.
	Splits
	// Together is one split, which names the folder.
	Together
)

// result is what a stage has stored.
type result struct {
	Dir   string
	Files []storage.Info // in order of their number
	// Origins are the splits of a map-only stage, by rank.
	Origins []task.Split
}

func newResult(ctx context.Context, store storage.FileSystem, plan *Plan) (*result, error) {
	r := &result{Dir: storage.Join(plan.Dir, DataName)}
	files, err := listSorted(ctx, store, r.Dir)
	r.Files = files
	if plan.Reducers == 0 {
		r.Origins = make([]task.Split, len(plan.Splits))
		for _, split := range plan.Splits {
			r.Origins[split.Rank] = split.shown()
		}
	}
	return r, err
}

// listSorted lists numbered files in order, and a missing folder as empty.
func listSorted(ctx context.Context, fsys storage.FileSystem, dir string) ([]storage.Info, error) {
	files, err := fsys.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	slices.SortFunc(files, func(a, b storage.Info) int { return cmp.Or(len(a.Path)-len(b.Path), cmp.Compare(a.Path, b.Path)) })
	return files, err
}

func (r *result) files() (splits []task.Split) {
	for _, file := range r.Files {
		splits = append(splits, task.Split{Path: file.Path, Length: file.Size})
	}
	return splits
}

// minStoredSplit is the least split size of Hadoop's sequence formats.
const minStoredSplit = 100 << 10

func (r *result) splits(ctx context.Context, env *task.Env, cut Cut) (splits []Split, err error) {
	if cut == Together {
		all := task.Split{Path: r.Dir}
		for _, file := range r.Files {
			all.Length += file.Size
		}
		return []Split{{Split: all}}, nil
	}
	whole := cut == Parts || cut == Splits
	pieces, err := task.CutFiles(ctx, env, r.Files, task.FileRules{MinSize: minStoredSplit, Splittable: func(string) bool { return !whole }})
	for _, piece := range pieces {
		piece.Version = ""
		split := Split{Split: piece}
		if cut != Blocks {
			split.Source = sourceOf(storage.Base(piece.Path))
		}
		if cut == Splits {
			split.Source.Split = r.Origins[split.Source.Number]
		}
		splits = append(splits, split)
	}
	return splits, err
}

// sourceOf reads what partName wrote.
func sourceOf(name string) *Source {
	number, _ := strconv.Atoi(name[strings.LastIndexByte(name, '-')+1:])
	return &Source{Reducing: strings.Contains(name, "-r-"), Number: number}
}
