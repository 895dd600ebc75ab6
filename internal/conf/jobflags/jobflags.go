// Package jobflags defines the flags that every job has.
package jobflags

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	_ "github.com/marfil/marfil/internal/conf/schemaflags" // declares flags
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/fs/commit"
)

// Flags holds the values of the job flags. Those that formats read are properties.
type Flags struct {
	Workers           int
	Memory, SplitSize bytesize.Size
	TempDir           string
	NoSync, Quiet     bool
	SkipBad           int64
	IfExists          commit.Policy
	Cluster           string
	Report            string
	CPUProfile        string

	SkipDamaged, ReplacePartitions, Resume, Explain bool

	set        *pflag.FlagSet // that a program's own flags are in
	defines    []string
	properties map[string]string
}

var (
	_ = option.Declare(option.Option{
		Flag: "reducers", Property: property.Reducers, Parse: option.Count, Jobs: true,
		Help: "default `number` of reducers, and so of parts; 0 skips the reduce (default 1)",
	})
	_ = option.Declare(option.Option{
		Flag: "input-format", Property: property.InputFormat, Parse: formatName(InputFormats), Jobs: true,
		Help: "`format` of the input: " + strings.Join(InputFormats, ", "),
	})
	_ = option.Declare(option.Option{
		Flag: "output-format", Property: property.OutputFormat, Parse: formatName(OutputFormats), Jobs: true,
		Help: "`format` of the output: " + strings.Join(OutputFormats, ", "),
	})
)

// The names that --input-format and --output-format take.
var (
	InputFormats  = []string{"text", "kv", "nline", "seq", "seq-text", "seq-binary", "fixed", "whole", "csv", "jsonl"}
	OutputFormats = []string{"text", "seq", "mapfile", "csv", "jsonl"}
)

// formatName also accepts any other format that the program links.
func formatName(always []string) func(string) (string, error) {
	return func(text string) (string, error) {
		names := slices.Clone(always)
		for _, f := range format.All() {
			if !slices.Contains(names, f.Name) {
				names = append(names, f.Name)
			}
		}
		return option.OneOf(names...)(text)
	}
}

// Define adds the job flags to set.
func Define(set *pflag.FlagSet, f *Flags) {
	DefineRun(set, f)
	f.properties = map[string]string{}
	set.BoolVar(&f.ReplacePartitions, "replace-partitions", false, "replace only those partitions of OUT that the job writes")
	set.BoolVar(&f.Resume, "resume", false, "keep finished stages beside OUT, and go on from them after a failure")
	set.BoolVar(&f.Explain, "explain", false, "print the job's stages, and run nothing")
	set.StringArrayVarP(&f.defines, "define", "D", nil, "set a Hadoop property, as `name=value`")
	option.Define(set, f.properties, option.ForJobs()...)
}

// DefineRun adds the flags that say how a job runs, but not those that set
// properties. A flag that to has already is left as it is.
func DefineRun(to *pflag.FlagSet, f *Flags) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SortFlags = false
	defer to.AddFlagSet(set)
	set.IntVar(&f.Workers, "workers", 0, "`number` of cores to use (default all)")
	set.Var(&f.Memory, "memory", "memory budget, such as 512MiB (default half of the machine's or container's)")
	set.Var(&f.SplitSize, "split-size", "size of an input split (default the block size, 32MiB for local files)")
	set.StringVar(&f.TempDir, "temp-dir", "", "local `folder` for what does not fit in memory")
	set.BoolVar(&f.NoSync, "no-fsync", false, "do not sync the output to disk")
	set.Int64Var(&f.SkipBad, "skip-bad", 0, "go past up to `N` bad records, and save them in OUT/_skipped.jsonl")
	set.BoolVar(&f.SkipDamaged, "skip-damaged", false, "go on without the rest of a file that is cut short or damaged")
	set.Var(&f.IfExists, "if-exists", "what to do if OUT exists: fail, skip or replace")
	set.Func("cluster", "run on a `cluster`: yarn", func(text string) (err error) {
		f.Cluster, err = option.OneOf("yarn")(text)
		return err
	})
	set.BoolVar(&f.Quiet, "quiet", false, "print only warnings and errors")
	set.StringVar(&f.Report, "report", "", "write where the time went to this HTML or .json `file`")
	set.StringVar(&f.CPUProfile, "cpuprofile", "", "write a CPU profile for go tool pprof to this `file`")
}

// Identity returns what, apart from the properties, may change a program's results:
// its paths and its own flags.
func (f *Flags) Identity() (identity []string) {
	if f.set == nil {
		return nil
	}
	f.set.VisitAll(func(flag *pflag.Flag) {
		if own, ok := flag.Value.(*param); ok {
			identity = append(identity, fmt.Sprintf("--%s=%q", flag.Name, own.texts))
		}
	})
	return append(identity, f.set.Args()...)
}

// Properties returns those of -D and, winning over them, those that flags stand for.
func (f *Flags) Properties() (map[string]string, error) {
	all := map[string]string{}
	for _, define := range f.defines {
		name, value, ok := strings.Cut(define, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, fmt.Errorf("-D takes name=value, not %q", define)
		}
		all[property.Current(name)] = value
	}
	maps.Copy(all, f.properties)
	layout, hasLayout := f.properties[property.CompressType]
	_, hasCodec := f.properties[property.CompressCodec]
	if layout == "none" && hasCodec {
		return nil, errors.New("--codec contradicts --compression none")
	}
	if hasLayout || hasCodec {
		all[property.Compress] = strconv.FormatBool(layout != "none")
	}
	return all, nil
}
