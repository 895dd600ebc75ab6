package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/schemaflags"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/printed"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

func init() { commands = append(commands, newGetCommand) }

type getCommand struct {
	flags              readFlags
	env                *task.Env
	hint               schemaHint
	app                *App
	format             printFormat
	all, after, before bool
}

// foundRecord is a record of one of the MapFiles that were searched.
type foundRecord struct {
	dir        string
	classes    [2]*datum.Class
	key, value []byte
}

func newGetCommand(a *App) *cobra.Command {
	g := &getCommand{app: a, format: printFormat{printed.Text}}
	cmd := &cobra.Command{
		Use:   "get MAPFILE KEY",
		Short: "Look a key up in a MapFile",
		Long: `Print the value of a key in a MapFile, or in a job's folder of MapFiles. The
status is 1 if the key is not there.

Write KEY as cat prints it, or a struct as JSON. With --after, --before or a
format other than text, the whole record is printed.`,
		Example: `  marfil get crawldb/current https://example.com/
  marfil get --after index.map 1200
  marfil get --key-schema name:text,year:i32 people.map '{"name": "Ada", "year": 1815}'`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			args, err := parseAroundNumbers(cmd, args)
			if help, _ := cmd.Flags().GetBool("help"); help {
				return cmd.Help()
			}
			if err = cmp.Or(err, cobra.ExactArgs(2)(cmd, args)); err != nil {
				return exit.Usagef("%w", err)
			}
			if g.after && g.before || g.all && (g.after || g.before) {
				return exit.Usagef("give only one of --all, --after and --before")
			}
			return a.withEnv(cmd.Context(), &g.flags, func(ctx context.Context, env *task.Env) error {
				g.env = env
				return g.run(ctx, args[0], args[1])
			})
		},
	}
	cmd.Flags().Var(&g.format, "format", "how to print the record")
	cmd.Flags().BoolVar(&g.all, "all", false, "print every value of the key, not just the first")
	cmd.Flags().BoolVar(&g.after, "after", false, "if the key is missing, take the nearest one after it")
	cmd.Flags().BoolVar(&g.before, "before", false, "if the key is missing, take the nearest one before it")
	g.flags.define(cmd, slices.Concat(schemaflags.Options, format.LimitOptions, []*option.Option{format.BytesAsText})...)
	return cmd
}

var negativeNumber = lazy.Regexp(`^-[0-9.]`)

// parseAroundNumbers parses the flags, and leaves a key such as -30 among the arguments.
func parseAroundNumbers(cmd *cobra.Command, args []string) ([]string, error) {
	const shield = "\x00" // no real argument can hold this
	shielded := make([]string, len(args))
	for i, arg := range args {
		shielded[i] = negativeNumber().ReplaceAllString(arg, shield+"$0")
	}
	err := cmd.Flags().Parse(shielded)
	args = cmd.Flags().Args()
	for i, arg := range args {
		args[i] = strings.TrimPrefix(arg, shield)
	}
	return args, err
}

func (g *getCommand) run(ctx context.Context, path, key string) error {
	files, err := g.app.list(ctx, g.env, []string{path})
	if err != nil {
		return err
	}
	var best *foundRecord
	for _, file := range files {
		if storage.Base(file.Path) != seqfile.MapData {
			return fmt.Errorf("%s: not a MapFile, which is a folder of the files data and index", displayName(file.Path))
		}
		err := g.search(ctx, file.File, key, func(found *foundRecord) error {
			first := best == nil
			if first || g.isNearer(found, best) {
				best = found
			}
			if g.all {
				return g.print(ctx, found, first)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	switch {
	case best == nil:
		return fmt.Errorf("%s: key %q not found", path, key)
	case g.all:
		return nil
	}
	return g.print(ctx, best, true)
}

func (g *getCommand) isNearer(found, best *foundRecord) bool {
	order := found.classes[0].Descriptor().Compare(found.key, best.key)
	return g.after && order < 0 || g.before && order > 0
}

// search passes on what one MapFile has for the key.
func (g *getCommand) search(ctx context.Context, file format.File, keyText string, use func(*foundRecord) error) error {
	options, err := seq.ReaderOptions(g.env)
	if options.Workers = 1; err != nil {
		return err
	}
	in, err := records.Open(ctx, g.env, seq.Format, file)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only read
	dataPath, dir, classes := file.Path, storage.Dir(file.Path), in.Schema.Classes
	bytesAsText, _ := g.env.Conf.Bool(format.BytesAsText.Property, false) // the flag has checked it
	if !classes[0].Known() {
		return fmt.Errorf("%s: no schema for the key class %s; give --key-schema, or try 'marfil guess %s'", dir, classes[0].Name, dataPath)
	}
	order := classes[0].Descriptor()
	wanted, err := parseKey(classes[0], keyText, bytesAsText)
	if err != nil {
		return exit.Usagef("KEY is not a %s: %w", classes[0].Name, err)
	}
	m, err := seqfile.OpenRawMap(ctx, dir, order, options)
	if err != nil {
		return err
	}
	defer m.Close() //nolint:errcheck // only read
	if classes[0].AssumesOrder() {
		if err := checkFieldOrder(dataPath, in.Source.(*seq.Source).RawReader, order); err != nil {
			return err
		}
	}
	nearest := m.AtOrAfter
	if g.before {
		nearest = m.AtOrBefore
	}
	key, value, found, err := nearest(writable.Raw(wanted))
	for found && err == nil && (g.after || g.before || order.Compare([]byte(key), wanted) == 0) {
		if err := use(&foundRecord{dir, classes, []byte(key), []byte(value)}); err != nil || !g.all {
			return err
		}
		if key, value, err = m.Next(); errors.Is(err, io.EOF) {
			return nil
		}
	}
	return err
}

// checkFieldOrder reads the first records. The index is too sparse to show the
// order of a small file, or that of a key's later fields.
func checkFieldOrder(path string, data *seqfile.RawReader, order *writable.Descriptor) error {
	const sample, bytes = 10_000, 16 << 20
	var previous []byte
	for n := int64(1); n <= sample && data.Position() < bytes; n++ {
		key, _, err := data.Borrow()
		if err != nil {
			return data.Err()
		}
		place := recordPlace{path, n, data.Offset()}
		if err := order.Check(key); err != nil {
			return fmt.Errorf("%v: key: %w", place, err)
		}
		if n > 1 && order.Compare(previous, key) > 0 {
			return fmt.Errorf("%v: the keys are not in field order, the only order that a schema gives, so the index is of no use; search the output of cat", place)
		}
		previous = append(previous[:0], key...)
	}
	return nil
}

// parseKey takes a key as JSON if it is nested, or else as the text format shows it.
func parseKey(class *datum.Class, text string, bytesAsText bool) ([]byte, error) {
	coder := class.NewCoder()
	coder.BytesAsText = bytesAsText
	columns := datum.Columns("", class.Type)
	var key datum.Value
	cells := []string{text}
	if columns[0].Field >= 0 {
		if strings.HasPrefix(strings.TrimSpace(text), "{") {
			return coder.FromJSON(nil, []byte(text))
		}
		key.Items = make([]datum.Value, len(columns))
		if len(columns) > 1 {
			cells = strings.Split(text, " ")
		}
	}
	if len(cells) != len(columns) {
		return nil, fmt.Errorf(`give its %d fields with a space between them, or as JSON: {%q: ...}`, len(columns), columns[0].Name)
	}
	for i, column := range columns {
		if err := coder.ParseCell(column.Type, []byte(cells[i]), column.Of(&key)); err != nil {
			return nil, err
		}
	}
	return coder.Append(nil, &key)
}

func (g *getCommand) print(ctx context.Context, found *foundRecord, first bool) error {
	schema := format.Schema{Classes: found.classes, Keyless: g.format.Format == printed.Text && !g.after && !g.before}
	header, line, err := printRecord(ctx, g.env, g.format.Format, schema, found.key, found.value)
	if err != nil {
		return fmt.Errorf("%s: %w", found.dir, err)
	}
	if g.format.Format != printed.Hex {
		g.hint.forClasses(g.env, storage.Join(found.dir, seqfile.MapData), found.classes)
	}
	if first {
		line = header + line
	}
	_, err = io.WriteString(g.app.Stdout, line)
	return err
}
