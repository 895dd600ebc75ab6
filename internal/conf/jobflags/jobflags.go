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

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/conf/schemaflags"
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
	Schemas           schemaflags.Flags

	defines    []string
	properties map[string]string
}

// propertyFlag is a flag that stands for a property.
type propertyFlag struct {
	name, property, help string
	// parse checks the flag's text, and returns the property's.
	parse func(string) (string, error)
}

var propertyFlags = []propertyFlag{
	{"reducers", property.Reducers, "default `number` of reducers, and so of parts; 0 skips the reduce (default 1)", count},
	{"input-format", property.InputFormat, "`format` of the input: " + strings.Join(InputFormats, ", "), oneOf(InputFormats...)},
	{"output-format", property.OutputFormat, "`format` of the output: " + strings.Join(OutputFormats, ", "), oneOf(OutputFormats...)},
	{"compression", property.CompressType, "`layout` of a SequenceFile output: none, record or block", oneOf("none", "record", "block")},
	{"codec", property.CompressCodec, "compress the output with this `codec`: default, deflate, gzip, bzip2, snappy, lz4 or zstd", codec},
	{"encoding", property.Encoding, "character `set` of text input, such as latin1 or utf-16 (default utf-8)", verbatim},
	{"max-record-size", property.MaxRecordSize, "largest `size` of a record or line (default 256MiB)", size},
	{"max-decompressed-size", property.MaxDecompressedSize, "largest `size` of a decompressed value or block (default 256MiB)", size},
	{"max-depth", property.MaxDepth, "most `levels` that a value may nest (default 100)", count},
}

// The names that --input-format and --output-format take.
var (
	InputFormats  = []string{"text", "kv", "nline", "seq", "seq-text", "seq-binary", "fixed", "whole", "csv", "jsonl"}
	OutputFormats = []string{"text", "seq", "mapfile", "csv", "jsonl"}
)

// Define adds the job flags to set.
func Define(set *pflag.FlagSet, f *Flags) {
	f.properties = map[string]string{}
	set.IntVar(&f.Workers, "workers", 0, "`number` of cores to use (default all)")
	set.Var(&f.Memory, "memory", "memory budget, such as 512MiB (default half of the machine's or container's)")
	set.Var(&f.SplitSize, "split-size", "size of an input split (default the block size, 32MiB for local files)")
	set.StringVar(&f.TempDir, "temp-dir", "", "local `folder` for what does not fit in memory")
	set.BoolVar(&f.NoSync, "no-fsync", false, "do not sync the output to disk")
	set.Int64Var(&f.SkipBad, "skip-bad", 0, "go past up to `N` bad records, and save them in OUT/_skipped.jsonl")
	set.Var(&f.IfExists, "if-exists", "what to do if OUT exists: fail, skip or replace")
	set.Func("cluster", "run on a `cluster`: yarn", func(text string) (err error) {
		f.Cluster, err = oneOf("yarn")(text)
		return err
	})
	set.BoolVar(&f.Quiet, "quiet", false, "print only warnings and errors")
	set.StringVar(&f.Report, "report", "", "write where the time went to this HTML or .json `file`")
	set.StringVar(&f.CPUProfile, "cpuprofile", "", "write a CPU profile for go tool pprof to this `file`")
	set.StringArrayVarP(&f.defines, "define", "D", nil, "set a Hadoop property, as `name=value`")
	f.Schemas.Define(set)
	for _, flag := range propertyFlags {
		set.Func(flag.name, flag.help, func(text string) (err error) {
			f.properties[flag.property], err = flag.parse(text)
			return err
		})
	}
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

// Spelling returns how a user sets a property, for a message.
func Spelling(name string) string {
	for _, flag := range propertyFlags {
		if flag.property == name {
			return fmt.Sprintf("--%s (property %s)", flag.name, name)
		}
	}
	return "property " + name
}

func verbatim(text string) (string, error) { return text, nil }

func count(text string) (string, error) {
	if _, err := strconv.ParseUint(text, 10, 31); err != nil {
		return "", errors.New("it must be a whole number, 0 or more")
	}
	return text, nil
}

func size(text string) (string, error) {
	var bytes bytesize.Size
	err := bytes.Set(text)
	return strconv.FormatInt(int64(bytes), 10), err
}

func codec(name string) (string, error) {
	_, err := compress.ByName(name)
	return name, err
}

func oneOf(names ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if text = strings.ToLower(text); !slices.Contains(names, text) {
			return "", fmt.Errorf("it must be one of %s", strings.Join(names, ", "))
		}
		return text, nil
	}
}
