package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/internal/fs/pin"
	"github.com/marfil/marfil/storage"
)

const (
	localBlockSize = 32 << 20
	// slop lets a file's last split be a tenth larger, in place of a tiny one.
	slop = 1.1
	// maxCuts refuses a split size whose list of splits would fill the memory.
	maxCuts = 2_000_000
)

// FileSplits lists files as ListFiles does, and cuts them where Hadoop would.
// The splits cover each file's bytes in order; an empty file has one split.
func FileSplits(ctx context.Context, env *Env, paths []string, rules FileRules) ([]Split, error) {
	files, err := ListFiles(ctx, env, paths, rules)
	if err == nil {
		err = pin.MarkAll(ctx, env.FS, files)
	}
	if err != nil {
		return nil, err
	}
	return CutFiles(ctx, env, files, rules)
}

// CutFiles is FileSplits for files that are listed already.
func CutFiles(ctx context.Context, env *Env, files []storage.Info, rules FileRules) ([]Split, error) {
	least, leastErr := env.Conf.Int(property.MinSplitSize, 1)
	most, mostErr := env.Conf.Int(property.MaxSplitSize, math.MaxInt64)
	if err := errors.Join(leastErr, mostErr); err != nil {
		return nil, err
	}
	splitSize := func(file storage.Info) int64 {
		switch {
		case rules.Splittable != nil && !rules.Splittable(file.Path):
			return math.MaxInt64
		case env.SplitSize > 0:
			return env.SplitSize
		}
		return max(1, least, rules.MinSize, min(most, cmp.Or(file.BlockSize, localBlockSize)))
	}
	splits := make([]Split, 0, len(files))
	var cuts int64
	for _, file := range files {
		size := splitSize(file)
		if cuts += file.Size / size; cuts > maxCuts {
			return nil, fmt.Errorf("%s: a split size of %d bytes makes more than %d splits; choose a larger one", file.Path, size, maxCuts)
		}
		start := int64(0)
		for ; float64(file.Size-start)/float64(size) > slop; start += size {
			splits = append(splits, Split{Path: file.Path, Start: start, Length: size, Version: file.Version})
		}
		splits = append(splits, Split{Path: file.Path, Start: start, Length: file.Size - start, Version: file.Version})
	}
	return splits, locate(ctx, env, splits)
}

// locate fills in the hosts. They are only a hint, so a failure is a warning.
func locate(ctx context.Context, env *Env, splits []Split) error {
	locator, ok := env.FS.(storage.Locator)
	if !ok {
		return nil
	}
	err := parallel.Each(ctx, listing.Concurrency, len(splits), func(_, i int) (err error) {
		if s := &splits[i]; s.Length > 0 {
			s.Hosts, err = locator.Hosts(ctx, s.Path, s.Start, s.Length)
		}
		if errors.Is(err, errors.ErrUnsupported) {
			return nil
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		env.Warnf("cannot tell which machines hold the input: %v", err)
	}
	return ctx.Err()
}
