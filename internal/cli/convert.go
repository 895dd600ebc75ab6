package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/convert"
	"github.com/marfil/marfil/internal/format/csvfile"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/task"
)

func init() { commands = append(commands, newConvertCommand) }

type convertCommand struct {
	app      *App
	settings convert.Settings
	schemas  schemaFlags
	limits   limitFlags

	syncInterval, blockSize                    bytesize.Size
	metadata, properties                       []string
	separator, encoding                        string
	noHeader, formulaSafe, perFile, keepsGoing bool
}

func newConvertCommand(a *App) *cobra.Command {
	c := &convertCommand{app: a}
	cmd := &cobra.Command{
		Use:   "convert [flags] IN... OUT",
		Short: "Recompress, merge or convert SequenceFiles, JSON Lines, CSV, TSV, Parquet and tables",
		Long: `Copy the records of every IN, in order, to OUT, which appears whole or not at all.

A path's extension gives its format: .jsonl, .csv, .tsv (each may end in a codec's,
such as .gz) or .parquet. Any other path is a SequenceFile. A database is
sqlite:FILE, postgres://... or mysql://..., and - is standard input or output.`,
		Example: `  marfil convert --compression block --codec zstd logs/ logs.seq
  marfil convert --values-only --value-schema name:text,age:i32 people.seq people.parquet
  marfil convert --key-class Text --value-class IntWritable counts.jsonl counts.seq
  marfil convert --table orders sqlite:shop.db orders.seq
  marfil convert --per-file --keep-going --output-format parquet archive/ lake/`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if c.perFile && !cmd.Flags().Changed("if-exists") {
				c.settings.Commit.IfExists = commit.Skip
			}
			return c.run(cmd.Context(), args[:len(args)-1], args[len(args)-1])
		},
	}
	c.register(cmd)
	return cmd
}

func (c *convertCommand) register(cmd *cobra.Command) {
	s, flags := &c.settings, cmd.Flags()
	flags.SortFlags = false
	flags.Var(&s.From, "input-format", "format of the inputs, whatever their extensions")
	flags.Var(&s.To, "output-format", "format of the output, whatever its extension")
	flags.StringVar(&s.Compression, "compression", "", "none, record or block (default: that of the first input)")
	flags.StringVar(&s.Codec, "codec", "", "default, deflate, gzip, bzip2, snappy, lz4 or zstd (default: that of the first input)")
	flags.Var(&c.syncInterval, "sync-interval", "least distance between sync markers (default 100KiB)")
	flags.Var(&c.blockSize, "block-size", "bytes of records in a compressed block (default 1000000)")
	flags.StringArrayVar(&c.metadata, "metadata", nil, "add `NAME=VALUE` to the header's metadata")
	flags.StringArrayVar(&s.DropMetadata, "drop-metadata", nil, "leave the entry `NAME` out of the header's metadata")
	flags.StringVar(&s.Key.Name, "key-class", "", "Java class of the keys, such as Text or com.example.Id")
	flags.StringVar(&s.Value.Name, "value-class", "", "Java class of the values")
	c.schemas.register(cmd)
	flags.BoolVar(&s.NoSchema, "no-schema", false, "do not store schemas in the output")
	flags.BoolVar(&s.ValuesOnly, "values-only", false, "leave the keys out, and make the value's fields the columns")
	flags.BoolVar(&s.BytesAsText, "bytes-as-text", false, "in JSON Lines and CSV, bytes are text rather than hex")
	flags.StringVar(&c.separator, "separator", "", "what parts the cells of CSV (default: found in an input, a comma in the output)")
	flags.BoolVar(&c.noHeader, "no-header", false, "CSV and TSV have no header row")
	flags.BoolVar(&c.formulaSafe, "formula-safe", false, "keep a spreadsheet from running text that looks like a formula")
	flags.StringVar(&c.encoding, "encoding", "", "character set of text input, such as latin1 or utf-16")
	flags.BoolVar(&s.Nanoseconds, "nanoseconds", false, "store Parquet timestamps in nanoseconds rather than microseconds")
	flags.StringVar(&s.Table, "table", "", "database table to read or write")
	flags.StringVar(&s.Query, "query", "", "SELECT to read")
	flags.StringVar(&s.SplitBy, "split-by", "", "read a table or query in ranges of this `column`, and in its order")
	flags.BoolVar(&s.AppendRows, "append", false, "add to a table that has rows")
	flags.BoolVar(&c.perFile, "per-file", false, "mirror the inputs in the folder OUT, skipping the files that are finished")
	flags.BoolVar(&c.keepsGoing, "keep-going", false, "with --per-file, list the files that fail and convert the rest")
	registerCommitFlags(cmd, &s.Commit, "OUT")
	flags.IntVar(&s.Workers, "workers", runtime.GOMAXPROCS(0), "how many cores to use")
	flags.StringArrayVarP(&c.properties, "define", "D", nil, "set `PROPERTY=VALUE`, such as "+property.CSVDateOrder+"=dmy")
	c.limits.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("append", "if-exists")
}

func (c *convertCommand) run(ctx context.Context, args []string, out string) error {
	if err := c.configure(ctx); err != nil {
		return err
	}
	s := &c.settings
	if c.perFile {
		s.To = cmp.Or(s.To, convert.Seq)
	}
	if err := s.Check(args, out, c.perFile, c.keepsGoing); err != nil {
		return exit.Usagef("%w", err)
	}
	inputs, err := c.expand(ctx, args)
	if err != nil {
		return err
	}
	if c.perFile {
		return c.mirror(ctx, inputs, out)
	}
	shown := out
	if database.IsURL(out) {
		shown = "table " + s.Table
	}
	return c.app.unlessFinished(s.Merge(ctx, inputs, out), shown)
}

func (c *convertCommand) configure(ctx context.Context) (err error) {
	a, s := c.app, &c.settings
	if err := c.schemas.load(ctx, a); err != nil {
		return err
	}
	s.FS, s.Stdin, s.Stdout = a.FS, a.Stdin, a.Stdout
	var mu sync.Mutex
	warned := map[string]bool{}
	s.Warn = func(message string) {
		mu.Lock()
		defer mu.Unlock()
		if !warned[message] {
			warned[message] = true
			a.warnf("%s", message)
		}
	}
	s.Reading, s.Limits = c.limits.readerOptions(), c.limits.valueLimits()
	c.schemas.limits = s.Limits
	s.Key.Schema, s.Value.Schema, s.Resolve = c.schemas.key, c.schemas.value, c.schemas.resolve
	s.SyncInterval, s.BlockSize = int(min(c.syncInterval, math.MaxInt)), int(min(c.blockSize, math.MaxInt))
	s.Compression, s.Codec = strings.ToLower(s.Compression), strings.TrimSpace(s.Codec)
	if s.Metadata, err = parsePairs("--metadata", c.metadata); err != nil {
		return err
	}
	return c.configureText()
}

func (c *convertCommand) configureText() error {
	properties, err := parsePairs("-D", c.properties)
	if err != nil {
		return err
	}
	for name, value := range map[string]string{
		property.Encoding: c.encoding, property.CSVSeparator: c.separator, property.CSVOutputSeparator: c.separator,
		property.MaxRecordSize: strconv.Itoa(c.settings.Reading.MaxRecordSize),
	} {
		if _, defined := properties[name]; value != "" && !defined {
			properties[name] = value
		}
	}
	s, conf := &c.settings, task.NewConf(properties)
	var errs [3]error
	s.Text, errs[0] = lines.ReadSettings(conf)
	s.Dialect, errs[1] = csvfile.ReadDialect(conf)
	s.Style, errs[2] = csvfile.ReadStyle(conf)
	if err := cmp.Or(errs[:]...); err != nil {
		return exit.Usagef("%w", err)
	}
	if _, set := properties[property.CSVOutputSeparator]; !set {
		s.Style.Separator = ""
	}
	s.Dialect.NoHeader, s.Style.FormulaSafe = c.noHeader, s.Style.FormulaSafe || c.formulaSafe
	for _, name := range conf.Unread() {
		c.app.warnf("property %s has no effect", name)
	}
	return nil
}

func parsePairs(flag string, pairs []string) (map[string]string, error) {
	parsed := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, exit.Usagef("%s takes NAME=VALUE, not %q", flag, pair)
		}
		parsed[name] = value
	}
	return parsed, nil
}

func (c *convertCommand) expand(ctx context.Context, args []string) ([]convert.Input, error) {
	var inputs []convert.Input
	for _, arg := range args {
		if database.IsURL(arg) {
			inputs = append(inputs, convert.Input{Path: arg})
			continue
		}
		files, err := c.app.expandPaths(ctx, []string{arg})
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			inputs = append(inputs, convert.Input{Path: f.Path, Size: f.Size, Root: f.Root, MapDir: f.MapDir})
		}
	}
	return inputs, nil
}

func (c *convertCommand) mirror(ctx context.Context, inputs []convert.Input, dir string) error {
	var failures []string
	var keepGoing func(error)
	if c.keepsGoing {
		keepGoing = func(err error) { failures = append(failures, err.Error()) }
	}
	tally, err := c.settings.Mirror(ctx, inputs, dir, keepGoing)
	for _, failure := range slices.Sorted(slices.Values(failures)) {
		fmt.Fprintln(c.app.Stderr, "marfil convert:", failure)
	}
	if tally != (convert.Tally{}) {
		fmt.Fprintf(c.app.Stderr, "files: %d converted, %d skipped as finished, %d failed\n", tally.Converted, tally.Skipped, tally.Failed)
	}
	if err == nil && tally.Failed > 0 {
		return exit.Reported(exit.Failure)
	}
	return err
}
