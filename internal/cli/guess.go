package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/schemaflags"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/guess"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
)

func init() { commands = append(commands, newGuessCommand) }

const (
	// A sample ends with the record that brings it to so many bytes.
	guessSampleBytes = 32 << 20
	guessRows        = 3
	guessRowWidth    = 200
)

type guessCommand struct {
	*App
	limits limitFlags
	json   bool
	sample int

	key, value guessSide
}

// guessSide is what is learnt about the keys or about the values.
type guessSide struct {
	name    string // "key" or "value"
	records [][]byte
	// class is unknown if nothing fits.
	class   *datum.Class
	guessed bool
	// derived is set if the layout is from a jar or a definition, and members holds the classes that the sample names.
	derived bool
	members []shape.Binding
	doubts  []string
}

func newGuessCommand(a *App) *cobra.Command {
	c := &guessCommand{App: a, key: guessSide{name: "key"}, value: guessSide{name: "value"}}
	cmd := &cobra.Command{
		Use:   "guess FILE",
		Short: "Work out the layout of a SequenceFile's unknown classes",
		Long: `Find a schema that consumes every sampled record of an unknown class exactly.
Print it, a few decoded rows, and what the bytes leave open. The schema suits
--key-schema or --value-schema; rename its fields as you see fit.

With --jar, --proto or --thrift, print the schema that they give instead, once the
sample has been found to fit it.

The exit status is 1 if nothing fits.`,
		Example: "  marfil guess people.seq\n  marfil guess --jar app.jar orders.seq\n  marfil guess --json --sample 100000 output/",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withEnv(cmd.Context(), &c.limits.readFlags, func(ctx context.Context, env *task.Env) error { return c.run(ctx, env, args[0]) })
		},
	}
	c.limits.define(cmd, schemaflags.Deriving...)
	c.limits.register(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, `print {"key_schema", "value_schema"}, and the rest on standard error`)
	cmd.Flags().IntVar(&c.sample, "sample", 10000, "how many records to look at, from the start")
	return cmd
}

func (c *guessCommand) run(ctx context.Context, env *task.Env, arg string) error {
	if c.sample < 1 {
		return exit.Usagef("--sample must be at least 1")
	}
	// The records before any damage are still worth a guess.
	header, damage := c.readSample(ctx, arg)
	if damage != nil && len(c.key.records) == 0 {
		return damage
	}
	given, err := schemaflags.Given(ctx, env)
	if err != nil {
		return err
	}
	key, value := given.Sides(header.KeyClass, header.ValueClass, header.Metadata)
	failure := errors.Join(c.key.find(key), c.value.find(value))
	if err := c.print(); err != nil {
		return err
	}
	if failure != nil {
		failure = fmt.Errorf("%s: %w", displayName(arg), failure)
	}
	return errors.Join(damage, failure)
}

// readSample takes records from as many files as it needs, and returns the
// first one's header.
func (c *guessCommand) readSample(ctx context.Context, arg string) (first seqfile.Header, err error) {
	files, err := c.expandPaths(ctx, []string{arg})
	if err != nil {
		return first, err
	}
	room := guessSampleBytes
	for i := 0; i < len(files) && room > 0 && len(c.key.records) < c.sample; i++ {
		r, err := c.openSeq(ctx, files[i].Path, c.limits.readerOptions())
		if err != nil {
			return first, err
		}
		h := r.Header()
		if i == 0 {
			first = h
		}
		if h.KeyClass != first.KeyClass || h.ValueClass != first.ValueClass {
			err = fmt.Errorf("%s has other classes than %s: name one file", files[i].Path, files[0].Path)
		} else {
			err = c.readRecords(r, &room)
		}
		if err := errors.Join(err, r.Close()); err != nil {
			return first, err
		}
	}
	return first, nil
}

func (c *guessCommand) readRecords(r *seqfile.RawReader, room *int) error {
	for *room > 0 && len(c.key.records) < c.sample {
		key, value, err := r.Borrow()
		if err == io.EOF { //nolint:errorlint // a cut file's error may wrap it
			return nil
		} else if err != nil {
			return err
		}
		c.key.records, c.value.records = append(c.key.records, bytes.Clone(key)), append(c.value.records, bytes.Clone(value))
		*room -= len(key) + len(value)
	}
	return nil
}

// find leaves the class unknown if it fails.
func (s *guessSide) find(side seqclass.Side) (err error) {
	s.class, err = side.Resolve()
	switch {
	case err == nil && !s.class.Known():
		return s.guess()
	case err == nil && side.Described():
		err = s.try()
	}
	if err != nil {
		s.class, _ = datum.Resolve("", "", nil) // nothing to fail on
		s.class.Name = side.Class
	}
	return err
}

// try checks a derived layout on the sample, and notes the classes that its values name.
func (s *guessSide) try() error {
	whole := s.class
	s.class, s.derived = datum.ForType(whole.Name, whole.Type), true
	s.class.Limits, s.class.Origin = whole.Limits, whole.Origin
	s.class.Find = func(name string) (*shape.Type, error) {
		t, err := whole.Find(name)
		if t != nil && !slices.ContainsFunc(s.members, func(b shape.Binding) bool { return b.Classes[0] == name }) {
			s.members = append(s.members, shape.Binding{Classes: []string{name}, Type: t})
		}
		return t, err
	}
	coder := s.class.NewCoder()
	for i, record := range s.records {
		if _, err := coder.Decode(record); err != nil {
			return fmt.Errorf("record %d: %s: %w", i+1, s.name, err)
		}
	}
	return nil
}

func (s *guessSide) guess() error {
	if len(s.records) == 0 {
		return fmt.Errorf("there are no records from which to guess the layout of %s", s.class.Name)
	}
	result, ok := guess.Layout(s.records)
	if !ok {
		return fmt.Errorf("no layout fits the %s of class %s: it may have nested parts, a choice of forms, or compressed bytes. marfil cat --format hex shows them",
			countOf(int64(len(s.records)), s.name), s.class.Name)
	}
	limits := s.class.Limits
	s.class, s.guessed, s.doubts = datum.ForType(s.class.Name, result.Type), true, result.Doubts
	s.class.Limits = limits
	return nil
}

// schema returns text for a schema flag, or nil if the layout is unknown.
func (s *guessSide) schema() *string {
	if !s.class.Known() {
		return nil
	}
	// Spell Text as text, and IntWritable as i32.
	if t := s.class.Type; t.Class != "" && t.Kind < shape.Struct && t.Kind != shape.UTF {
		return new((&shape.Type{Kind: t.Kind, Len: t.Len}).String())
	}
	return new(shape.New(s.class.Type, s.members...).String())
}

func (c *guessCommand) print() error {
	var report strings.Builder
	c.key.describe(&report)
	c.value.describe(&report)
	if !c.json {
		_, err := io.WriteString(c.Stdout, report.String())
		return err
	}
	fmt.Fprint(c.Stderr, report.String())
	return json.NewEncoder(c.Stdout).Encode(struct {
		Key   *string `json:"key_schema"`
		Value *string `json:"value_schema"`
	}{c.key.schema(), c.value.schema()})
}

func (s *guessSide) describe(w io.Writer) {
	fmt.Fprintf(w, "%s class %s", s.name, s.class.Name)
	switch {
	case !s.class.Known():
		fmt.Fprintln(w, ": no schema found")
		return
	case s.derived:
		text := strings.ReplaceAll(shape.Indent(*s.schema()), "'", `'\''`)
		fmt.Fprintf(w, ", which fits %s:\n  --%s-schema '%s'\n", countOf(int64(len(s.records)), "record"), s.name, text)
	case !s.guessed:
		fmt.Fprintf(w, " is known: %s\n", *s.schema())
		return
	default:
		fmt.Fprintf(w, ", from %s:\n  --%s-schema '%s'\n", countOf(int64(len(s.records)), "record"), s.name, *s.schema())
	}
	fmt.Fprintln(w, "first rows:")
	coder := s.class.NewCoder()
	for _, record := range s.records[:min(guessRows, len(s.records))] {
		row, err := coder.AppendJSON(nil, record)
		if err != nil {
			row = []byte(err.Error())
		}
		if short := fmt.Sprintf("%.*s", guessRowWidth, row); len(short) < len(row) {
			row = []byte(short + "...")
		}
		fmt.Fprintf(w, "  %s\n", row)
	}
	if len(s.doubts) > 0 {
		fmt.Fprintf(w, "ambiguous:\n  %s\n", strings.Join(s.doubts, "\n  "))
	}
}
