package marfil

import (
	"github.com/marfil/marfil/internal/exec/driver"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/storage"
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
	// SkipDamaged has the job go on, with a warning, without the rest of a file that
	// is cut short or cannot be decoded any further.
	SkipDamaged bool
	// IfExists says what to do about an existing output. The default is to fail.
	IfExists IfExists
	// ReplacePartitions replaces, in a Partitioned output, only the partitions that
	// the job writes. The job's other outputs are replaced whole.
	ReplacePartitions bool
	// Resume, if set, keeps finished stages beside the output. After a failure, a run
	// of the same program on the same inputs with the same Resume goes on from them.
	// So it should hold every value that the job's functions depend on.
	Resume string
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

func (o Options) forDriver() driver.Options {
	return driver.Options{
		Reducers: o.Reducers, Workers: o.Workers, Memory: o.Memory, SplitSize: o.SplitSize, TempDir: o.TempDir, SkipBad: o.SkipBad, SkipDamaged: o.SkipDamaged,
		Options: engine.Options{
			Options:           commit.Options{IfExists: commit.Policy(o.IfExists), NoSync: o.NoFsync},
			ReplacePartitions: o.ReplacePartitions, Resume: o.Resume,
		},
		Properties: o.Properties, Report: o.Report, FS: o.FS, OnWarning: o.OnWarning,
	}
}
