package records

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/fs/pin"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// splitData travels with each split.
type splitData struct {
	Format, Label string
	Size          int64
	Partition     []format.PartitionValue `json:",omitempty"`
	Note          []byte                  `json:",omitempty"`
	// Path is bytes, since JSON would change a name that is not UTF-8.
	Path, Own []byte
}

// cut returns the splits of an open file.
func cut(ctx context.Context, env *task.Env, f *format.Format, file format.File, source format.Source) ([]task.Split, error) {
	splitter, chooses := source.(format.Splitter)
	splits, err := []task.Split{file.Whole()}, error(nil)
	if file.Stream == nil && file.Size > 0 && (chooses || source.Header().Splittable) {
		splits, err = ranges(ctx, env, file)
	}
	if err == nil && chooses && file.Stream == nil {
		splits, err = splitter.Splits(splits)
	}
	if err != nil {
		return nil, err
	}
	return seal(ctx, env, f, file, splits)
}

func ranges(ctx context.Context, env *task.Env, file format.File) ([]task.Split, error) {
	return task.CutFiles(ctx, env, []storage.Info{file.Info}, task.FileRules{})
}

func seal(ctx context.Context, env *task.Env, f *format.Format, file format.File, splits []task.Split) (_ []task.Split, err error) {
	splits, version := slices.Clone(splits), pin.Mark(ctx, env.FS, file.Info)
	for i := 0; i < len(splits) && err == nil; i++ {
		splits[i].Version = version
		splits[i].Data, err = json.Marshal(splitData{f.Name, file.Label, file.Size, file.Partition, file.Note, []byte(file.Path), splits[i].Data})
	}
	return splits, err
}

func unseal(split task.Split) (f *format.Format, file format.File, own task.Split, err error) {
	var data splitData
	if err := json.Unmarshal(split.Data, &data); err != nil {
		return nil, file, split, fmt.Errorf("%s: the split is not of this input: %w", split.Path, err)
	}
	file = format.File{Info: storage.Info{Path: string(data.Path), Size: data.Size, Version: split.Version}, Label: data.Label, Partition: data.Partition, Note: data.Note}
	split.Data = data.Own
	return format.ByName(data.Format), file, split, nil
}

// PathOf returns the path, or the URL, of the input that a split is part of.
func PathOf(split task.Split) string {
	_, file, _, _ := unseal(split)
	return file.Path
}
