package cli

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/exec/driver"
	"github.com/marfil/marfil/internal/exec/migrate"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/format/parquet"
)

func init() { commands = append(commands, newMigrateCommand) }

type migrateCommand struct {
	app     *App
	flags   readFlags
	selects selectFlags
	running jobflags.Flags

	asJSON bool
	migrate.Migration
}

// notForMigrate are flags that come with those of reading and running, but have no meaning here.
var notForMigrate = []string{"table", "query", "split-by", "split-size", "if-exists", "skip-damaged"}

func newMigrateCommand(a *App) *cobra.Command {
	c := &migrateCommand{app: a}
	cmd := &cobra.Command{
		Use:   "migrate [flags] SOURCE OUT",
		Short: "Move every table and folder of records to Parquet, and prove it",
		Long: `Mirror SOURCE in OUT as Parquet. Each output is read back and compared with the
source's values before it appears, and OUT/_manifest.jsonl accounts for every file.
OUT also gets a page to sign off, CREATE TABLE statements, and queries by which
Hive, Spark and DuckDB can give a second opinion. SOURCE is never written to.

Run it again to move only what is new, changed or damaged. The exit status is 1
if a file has failed, or if --check finds a difference.`,
		Example: `  marfil migrate --dry-run --ddl tables.sql hdfs://nn/warehouse lake/
  marfil migrate --ddl tables.sql --source-zone America/New_York hdfs://nn/warehouse lake/
  marfil migrate --check --ddl tables.sql --source-zone America/New_York hdfs://nn/warehouse lake/`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			c.Source, c.Out = args[0], args[1]
			if err := c.configure(); err != nil {
				return exit.Usagef("%w", err)
			}
			return c.run(cmd)
		},
	}
	c.register(cmd)
	return cmd
}

func (c *migrateCommand) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	c.flags.define(cmd)
	c.TargetSize = migrate.DefaultTargetSize
	flags.BoolVar(&c.DryRun, "dry-run", false, "only read headers, and list what there is and what cannot be read")
	flags.BoolVar(&c.Check, "check", false, "only compare the source and the copy, value by value")
	flags.StringArrayVar(&c.Include, "include", nil, "take only the paths below SOURCE, or the tables, that match this `glob`")
	flags.StringArrayVar(&c.Exclude, "exclude", nil, "leave out the paths below SOURCE, or the tables, that match this `glob`")
	flags.Var((*bytesize.Size)(&c.TargetSize), "target-size", "how much of the source makes one Parquet file")
	flags.BoolVar(&c.RemoveVanished, "remove-vanished", false, "remove the rows of files that are no longer in the source")
	flags.Int64Var(&c.running.SkipBad, "skip-bad", 0, "go past up to `N` bad records and damaged ranges in each file")
	flags.BoolVar(&c.asJSON, "json", false, "print the outcome as JSON")
	c.selects.register(cmd)
	c.flags.register(cmd, format.ValuesOnly)
	c.flags.define(cmd, parquet.Format.Writing...)
	jobflags.DefineRun(flags, &c.running)
	for _, name := range notForMigrate {
		_ = flags.MarkHidden(name) // one that is not there needs no hiding
	}
	cmd.MarkFlagsMutuallyExclusive("check", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("check", "remove-vanished")
}

func (c *migrateCommand) configure() (err error) {
	properties := c.flags.properties
	if layout, codec := properties[property.CompressType], properties[property.CompressCodec]; layout+codec != "" {
		properties[property.Compress] = strconv.FormatBool(layout != "none")
	}
	if i := slices.IndexFunc(notForMigrate, c.flags.set.Changed); i >= 0 {
		return errors.New("--" + notForMigrate[i] + " is not for migrate; --include chooses tables, --target-size sizes the files, and --skip-bad salvages")
	}
	switch paths := []string{c.Source, c.Out}; {
	case slices.Contains(paths, format.Standard), slices.Contains(paths, ""), slices.ContainsFunc(paths, database.IsURL):
		return errors.New("SOURCE and OUT are folders; marfil convert reads pipes and databases")
	case c.TargetSize < 1:
		return errors.New("--target-size must be at least 1")
	}
	c.Where = c.selects.where
	c.Request, err = c.selects.request()
	return err
}

func (c *migrateCommand) run(cmd *cobra.Command) error {
	properties, err := c.flags.all()
	if err != nil {
		return err
	}
	a := c.app
	report, err := c.Run(cmd.Context(), driver.Command{Name: "marfil", FS: a.FS, Stderr: a.Stderr, Flags: &c.running, Properties: properties, Discreet: true})
	if err != nil {
		return err
	}
	if report.WriteMessages(a.Stderr); c.asJSON {
		err = json.NewEncoder(a.Stdout).Encode(report)
	} else if !c.running.Quiet {
		err = report.WriteTables(a.Stdout)
	}
	if err == nil && !report.OK {
		return exit.Reported(exit.Failure)
	}
	return err
}
