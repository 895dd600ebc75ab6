package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/detect"
	"github.com/marfil/marfil/internal/format/printed"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/task"
)

func init() { commands = append(commands, newCatCommand) }

type catCommand struct {
	app     *App
	flags   readFlags
	selects selectFlags
	format  printFormat
	// left is how many more records may be printed.
	left int64
	from int64

	request records.Request
	formats []*format.Format
	hint    schemaHint
	header  string
}

func newCatCommand(a *App) *cobra.Command {
	c := &catCommand{app: a, format: printFormat{printed.Text}}
	cmd := &cobra.Command{
		Use:   "cat PATH...",
		Short: "Print the records of files in any format",
		Long: `Print the records of files in any format. A PATH is a file, folder, glob or URI,
or - for standard input.

  text   what 'hadoop fs -text' prints: key, TAB, value; a table's cells with TABs
  jsonl  {"key": ..., "value": ...}; 'marfil convert' gets the same bytes back
  csv    a header, and a column for each field; tsv likewise
  hex    the serialised key, TAB, the uncompressed value

Text files are printed as they are, decompressed, unless a flag asks for their records.`,
		Example: `  marfil cat -n 10 counts/
  marfil cat --format jsonl --value-schema name:text,age:i32 people.seq
  marfil cat --columns id,status --where 'qty > 2' orders.parquet
  marfil cat --bytes-as-text hdfs://namenode/flume/events-*`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if c.left < 0 || c.from < 0 {
				return exit.Usagef("-n and --from cannot be negative")
			}
			if !cmd.Flags().Changed("records") {
				c.left = math.MaxInt64
			}
			if c.request, err = c.selects.request(); err != nil {
				return err
			}
			c.flags.properties[property.KeepsNanoseconds] = "true"
			return a.withEnv(cmd.Context(), &c.flags, func(ctx context.Context, env *task.Env) error { return c.run(ctx, env, args) })
		},
	}
	cmd.Flags().Var(&c.format, "format", "how to print records")
	cmd.Flags().Int64VarP(&c.left, "records", "n", 0, "stop after `N` records in all")
	cmd.Flags().Int64Var(&c.from, "from", 0, "begin with the first record or block of a SequenceFile that starts at or after this byte `OFFSET`")
	c.selects.register(cmd)
	c.flags.register(cmd, slices.Concat([]*option.Option{format.ValuesOnly, format.BytesAsText}, classes.Options)...)
	return cmd
}

func (c *catCommand) run(ctx context.Context, env *task.Env, args []string) error {
	files, err := c.app.list(ctx, env, args)
	if err != nil {
		return err
	}
	if c.from > 0 && len(files) > 1 {
		return exit.Usagef("--from needs one file, and the paths name %d", len(files))
	}
	for _, file := range files {
		if passesOver(ctx, env, file) {
			continue
		}
		if err := c.print(ctx, env, file); err != nil || c.left == 0 {
			return err
		}
	}
	c.flags.warnOfIdle(env, c.formats, c.format.Format)
	return nil
}

// passesOver reports a file of no bytes that a job has left. Unless it is text, that gets a warning.
func passesOver(ctx context.Context, env *task.Env, file detect.File) bool {
	if file.IsEmptyText(ctx, env) {
		return true
	}
	if file.IsEmptyPart() {
		env.Warnf("%s has no bytes, so it is passed over", file.Path)
	}
	return file.IsEmptyPart()
}

func (c *catCommand) print(ctx context.Context, env *task.Env, file detect.File) error {
	found, err := file.Format(ctx, env)
	if err != nil {
		return err
	}
	wantsRecords := c.format.Format != printed.Text || c.from > 0 || c.request.Columns != nil || c.request.Where != nil ||
		detect.Stated(env) != nil || detect.DescribesLines(ctx, env)
	if found.Text && !wantsRecords {
		text, err := file.OpenText(ctx, env)
		if err != nil {
			return err
		}
		return cmp.Or(c.printText(file, text), text.Close())
	}
	in, err := file.Open(ctx, env, found)
	if errors.Is(err, records.ErrNoColumns) {
		return nil
	} else if err != nil {
		return err
	}
	if !slices.Contains(c.formats, in.Format) {
		c.formats = append(c.formats, in.Format)
	}
	return cmp.Or(c.printRecords(ctx, env, in), in.Close())
}

func (c *catCommand) printText(file detect.File, text io.Reader) error {
	buf := make([]byte, 64<<10)
	for c.left > 0 {
		n, readErr := text.Read(buf)
		if _, err := c.app.Stdout.Write(c.takeLines(buf[:n])); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			break
		} else if readErr != nil && c.left > 0 {
			return file.Wrap(readErr)
		}
	}
	return nil
}

// takeLines cuts text after the last line that -n allows.
func (c *catCommand) takeLines(text []byte) []byte {
	if n := int64(bytes.Count(text, []byte("\n"))); n < c.left {
		c.left -= n
		return text
	}
	end := 0
	for ; c.left > 0; c.left-- {
		end += bytes.IndexByte(text[end:], '\n') + 1
	}
	return text[:end]
}

func (c *catCommand) printRecords(ctx context.Context, env *task.Env, in *records.Input) error {
	if c.format.Format != printed.Hex {
		c.hint.forClasses(env, in.File.Path, in.Schema.Classes)
	}
	union, request := &records.Union{To: c.format.Format}, c.request
	request.Partition = c.format.Text || in.Format.Claims != nil
	request.Verbatim = !c.format.Text && request.Columns == nil
	if err := union.Add(env, in); err != nil {
		return err
	}
	route, err := records.NewRoute(ctx, env, union, request)
	if err != nil {
		return in.File.Wrap(err)
	}
	if err := cmp.Or(c.printHeader(in.File, route), c.approach(in)); err != nil {
		return err
	}
	passage, err := route.Read(env, in, in.File.Whole())
	if err != nil {
		return err
	}
	if c.left == math.MaxInt64 {
		_, err = passage.Copy(ctx, c.app.Stdout, env.Workers, -1)
		return err
	}
	written, err := passage.Copy(ctx, c.app.Stdout, 1, c.left)
	c.left -= written
	return err
}

func (c *catCommand) printHeader(file format.File, route *records.Route) error {
	header, err := headerOf(route)
	switch {
	case err != nil || c.header == header:
		return err
	case c.header == "":
		c.header = header
		_, err := io.WriteString(c.app.Stdout, header)
		return err
	}
	return file.Wrap(fmt.Errorf("its columns %q are not those of the files before it, %q; marfil convert merges files whose columns differ",
		strings.TrimSpace(header), strings.TrimSpace(c.header)))
}

func (c *catCommand) approach(in *records.Input) error {
	if c.from == 0 {
		return nil
	}
	source, ok := in.Source.(*seq.Source)
	if !ok {
		return exit.Usagef("--from is for a SequenceFile, and %s is %s", in.File.Name(), in.Format.Title)
	}
	return source.StartAt(c.from)
}
