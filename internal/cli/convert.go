package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/exec/convert"
	"github.com/marfil/marfil/internal/exec/driver"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/format/hive"
	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/internal/format/sql"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/task"
)

func init() { commands = append(commands, newConvertCommand) }

type convertCommand struct {
	app     *App
	flags   readFlags
	selects selectFlags
	running jobflags.Flags

	metadata            []string
	perFile, keepsGoing bool
	convert.Conversion
}

func newConvertCommand(a *App) *cobra.Command {
	c := &convertCommand{app: a}
	cmd := &cobra.Command{
		Use:   "convert [flags] IN... OUT",
		Short: "Recompress, merge or convert files and tables",
		Long: `Copy the records of every IN, in order, to OUT, which appears whole or not at all.

An input's first bytes or its extension give its format, and OUT's extension does;
with none, it is a SequenceFile. A database is sqlite:FILE, postgres://... or
mysql://..., and - is standard input or output.

` + formatTable(),
		Example: `  marfil convert --compression block --codec zstd logs/ logs.seq
  marfil convert --values-only --value-schema name:text,age:i32 people.seq people.parquet
  marfil convert --key-class Text --value-class IntWritable counts.jsonl counts.seq
  marfil convert --table orders sqlite:shop.db orders.seq
  marfil convert --per-file --keep-going --output-format parquet archive/ lake/`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if c.perFile && !cmd.Flags().Changed("if-exists") {
				c.running.IfExists = commit.Skip
			}
			c.Inputs, c.Output = args[:len(args)-1], args[len(args)-1]
			if err := c.configure(); err != nil {
				return exit.Usagef("%w", err)
			}
			if c.perFile {
				return a.withEnv(cmd.Context(), &c.flags, c.mirror)
			}
			return c.merge(cmd)
		},
	}
	c.register(cmd)
	return cmd
}

// formatTable lists the registry for a help text.
func formatTable() string {
	var lines []string
	for _, f := range format.All() {
		if len(f.Extensions) > 0 {
			line := fmt.Sprintf("  %-8s %-24s %s", f.Name, f.Title, strings.Join(f.Extensions, " "))
			if f.NewSink == nil {
				line += " (read only)"
			}
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func (c *convertCommand) register(cmd *cobra.Command) {
	c.flags.define(cmd, formatOption("output-format", property.OutputFormat, "`format` of the output, whatever its extension",
		func(f *format.Format) bool { return f.NewSink != nil }))
	c.selects.register(cmd)
	c.flags.register(cmd, slices.Concat([]*option.Option{format.ValuesOnly}, classes.Options)...)
	flags := cmd.Flags()
	for _, f := range format.All() {
		option.Define(flags, c.flags.properties, f.Writing...)
	}
	c.flags.define(cmd, format.Codec, format.Compression)
	flags.StringArrayVar(&c.metadata, "metadata", nil, "add `NAME=VALUE` to the header's metadata")
	flags.BoolVar(&c.perFile, "per-file", false, "mirror the inputs in the folder OUT, skipping the files that are finished")
	flags.BoolVar(&c.keepsGoing, "keep-going", false, "with --per-file, list the files that fail and convert the rest")
	jobflags.DefineRun(flags, &c.running)
	cmd.MarkFlagsMutuallyExclusive("append", "if-exists")
}

func (c *convertCommand) configure() (err error) {
	properties := c.flags.properties
	c.Stdin, c.Stdout, c.SkipsBad, c.Cluster = c.app.Stdin, c.app.Stdout, c.running.SkipBad > 0, c.running.Cluster != ""
	if c.To, err = c.outputFormat(); err != nil {
		return err
	}
	if c.Request, err = c.selects.request(); err != nil {
		return err
	}
	metadata, err := parsePairs("--metadata", c.metadata)
	for name, value := range metadata {
		properties[property.MetadataPrefix+name] = value
	}
	if layout, codec := properties[property.CompressType], properties[property.CompressCodec]; layout+codec != "" {
		properties[property.Compress] = strconv.FormatBool(layout != "none")
	}
	if c.To.Text || c.To == seq.Format || properties[scaled.Nanoseconds.Property] == "true" {
		properties[property.KeepsNanoseconds] = "true"
	}
	return cmp.Or(err, c.check(), c.checkCodec())
}

// foreignExtensions name formats that marfil does not have, though a user may expect them.
var foreignExtensions = strings.Fields(`.txt .text .log .md .html .htm .xml .yaml .yml .pdf .xls .xlsx .xlsm .xlsb .ods .numbers
	.db .ddb .duckdb .sqlite .sqlite3 .sql .mdb .accdb .dbf .h5 .hdf5 .nc .npy .npz .pkl .pickle .rds .rdata .sav .dta .sas7bdat
	.msgpack .bson .cbor .tfrecord .geojson .psv .delta .lance .zip .tar .tgz .7z .rar .har`)

func (c *convertCommand) outputFormat() (*format.Format, error) {
	stated := format.ByName(c.flags.properties[property.OutputFormat])
	named, _ := format.ByExtension(c.Output)
	plain := strings.ToLower(c.Output)
	if codec, ok := compress.ByExtension(plain); ok {
		plain = strings.TrimSuffix(plain, codec.Extension())
	}
	switch {
	case database.IsURL(c.Output):
		_, err := database.Parse(c.Output)
		return sql.Format, err
	case stated != nil || c.perFile:
		return cmp.Or(stated, seq.Format), nil
	case named != nil && named.NewSink == nil:
		return nil, fmt.Errorf("the output's extension names the format %s, which marfil only reads", named.Title)
	case named == nil && slices.Contains(foreignExtensions, path.Ext(plain)):
		return nil, errors.New("the output's extension names no format of ours; pass --output-format")
	}
	return cmp.Or(named, seq.Format), nil
}

// check refuses flags that contradict each other.
func (c *convertCommand) check() error {
	given, properties := c.flags.set.Changed, c.flags.properties
	reads, writes := slices.ContainsFunc(c.Inputs, database.IsURL), c.To == sql.Format
	layout, limits := properties[property.CompressType], []string{properties[property.MaxRecordSize], properties[property.MaxDecompressedSize], properties[property.MaxDepth]}
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{given("workers") && c.running.Workers < 1, "--workers must be at least 1"},
		{slices.Contains(limits, "0"), "a limit must be at least 1"},
		{c.keepsGoing && !c.perFile, "--keep-going needs --per-file; to go past bad records use --skip-bad, and to save what a damaged file still holds, marfil recover"},
		{c.perFile && (reads || writes || c.Output == format.Standard || slices.Contains(c.Inputs, format.Standard)), "--per-file converts files into a folder"},
		{c.perFile && (c.SkipsBad || c.Cluster), "--skip-bad and --cluster are not for --per-file; marfil migrate moves a tree with both"},
		{writes && !given("table"), "name the table to write with --table"},
		{!writes && given("table") && given("query"), "give --table or --query, not both"},
		{!reads && !writes && given("table") && !hive.HasCatalog(task.NewConf(properties)), "--table needs --ddl, --metastore or a database: sqlite:FILE, postgres://... or mysql://..."},
		{!reads && (given("query") || given("split-by")), "--query and --split-by need a database to read: sqlite:FILE, postgres://... or mysql://..."},
		{!writes && given("append"), "--append is for a database table; to add to a file, merge the two into a new one"},
		{(c.To.Text || writes) && len(c.metadata) > 0, "--metadata is for a format that has a header, such as a SequenceFile or Parquet"},
		{c.To != seq.Format && layout != "" && layout != "none", "record and block compression are for a SequenceFile; other formats take only --codec"},
		{layout == "none" && given("codec"), "--codec contradicts --compression none"},
		{writes && given("codec"), "a database table has no codec"},
	} {
		if rule.broken {
			return errors.New(rule.message)
		}
	}
	return nil
}

func (c *convertCommand) checkCodec() error {
	codec, _, err := format.ReadCodec(task.NewConf(c.flags.properties))
	named, _ := compress.ByExtension(c.Output)
	switch {
	case err != nil || c.perFile || c.To == seq.Format || c.To == sql.Format || c.Output == format.Standard:
		return err
	case !c.To.Text && named != nil:
		return fmt.Errorf("a %s file is compressed inside: use --codec, and end its name in %s", c.To.Title, c.To.Extensions[0])
	case c.To.Text && codec != nil && (named == nil || named.Extension() != codec.Extension()):
		return fmt.Errorf("text is compressed by its name: end %s in %s", c.Output, codec.Extension())
	}
	return nil
}

func (c *convertCommand) merge(cmd *cobra.Command) error {
	properties, err := c.flags.all()
	if err != nil {
		return err
	}
	job := driver.Command{Name: "marfil", FS: c.app.FS, Stderr: c.app.Stderr, Flags: &c.running, Properties: properties, Discreet: true}
	result, err := job.Run(cmd.Context(), func(ctx context.Context, env *task.Env) (driver.Job, error) {
		c.watchFlags(env)
		return c.Job(ctx, env)
	})
	if result.Skipped && c.To == sql.Format {
		return c.app.unlessFinished(commit.ErrFinished, "table "+properties[format.Table.Property])
	} else if result.Skipped {
		return c.app.unlessFinished(commit.ErrFinished, c.Output)
	}
	return err
}

// watchFlags has the registry judge which flags have no effect, in place of the job.
func (c *convertCommand) watchFlags(env *task.Env) {
	for name := range c.flags.properties {
		env.Conf.Lookup(name)
	}
	c.OnFormats = func(inputs []*format.Format) { c.flags.warnOfIdle(env, inputs, c.To) }
}

func (c *convertCommand) mirror(ctx context.Context, env *task.Env) error {
	var failures []string
	var keepGoing func(error)
	if c.keepsGoing {
		keepGoing = func(err error) { failures = append(failures, err.Error()) }
	}
	c.watchFlags(env)
	env.Workers = cmp.Or(c.running.Workers, env.Workers)
	tally, err := c.Mirror(ctx, env, commit.Options{IfExists: c.running.IfExists, NoSync: c.running.NoSync}, keepGoing)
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
