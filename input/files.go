package input

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/csv"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// splitNote is what a split of CSV or JSON Lines carries about its file.
type splitNote struct {
	Size      int64
	Partition []format.PartitionValue
	Own       []byte
}

// tableSplits lists files, also in partition folders, and cuts them. If align is
// not nil, it moves the cuts of a file that has any.
func tableSplits(ctx context.Context, env *task.Env, paths []string, splittable func(string) bool,
	align func(format.File, []task.Split) ([]task.Split, error),
) (all []task.Split, _ error) {
	files, err := format.ListInputs(ctx, env, paths)
	if err != nil {
		return nil, err
	}
	infos := make([]storage.Info, len(files))
	for i, file := range files {
		infos[i] = file.Info
	}
	ranges, err := task.CutFiles(ctx, env, infos, task.FileRules{Splittable: splittable})
	for i := 0; i < len(files) && err == nil; i++ {
		n := 1
		for n < len(ranges) && ranges[n].Start > 0 {
			n++
		}
		splits := ranges[:n]
		if ranges = ranges[n:]; n > 1 && align != nil {
			splits, err = align(files[i], splits)
		}
		for _, split := range splits {
			split.Data, _ = json.Marshal(splitNote{files[i].Size, files[i].Partition, split.Data}) // it holds nothing that can fail
			all = append(all, split)
		}
	}
	return all, err
}

// fileOf returns the file of one of tableSplits, or of a split that is a whole file.
func fileOf(split task.Split) (format.File, task.Split, error) {
	note := splitNote{Size: split.Start + split.Length}
	if len(split.Data) > 0 {
		if err := json.Unmarshal(split.Data, &note); err != nil {
			return format.File{}, split, fmt.Errorf("%s: the split is not of this input: %w", split.Path, err)
		}
	}
	split.Data = note.Own
	return format.File{Info: storage.Info{Path: split.Path, Size: note.Size, Version: split.Version}, Partition: note.Partition}, split, nil
}

// folderCell returns the cell that a folder's name holds for a column, if any does.
func folderCell(file format.File, column string) (cell []byte, ok bool) {
	for _, p := range file.Partition {
		if csv.FoldName(p.Name) == csv.FoldName(column) {
			if cell, ok = append([]byte{}, p.Text...), true; p.Null {
				cell = nil
			}
		}
	}
	return cell, ok
}
