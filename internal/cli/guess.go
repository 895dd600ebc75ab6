package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/guess"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/seqfile"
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

The exit status is 1 if nothing fits.`,
		Example: "  marfil guess people.seq\n  marfil guess --json --sample 100000 output/",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args[0]) },
	}
	c.limits.register(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, `print {"key_schema", "value_schema"}, and the rest on standard error`)
	cmd.Flags().IntVar(&c.sample, "sample", 10000, "how many records to look at, from the start")
	return cmd
}

func (c *guessCommand) run(ctx context.Context, arg string) error {
	if c.sample < 1 {
		return exit.Usagef("--sample must be at least 1")
	}
	// The records before any damage are still worth a guess.
	header, damage := c.readSample(ctx, arg)
	if damage != nil && len(c.key.records) == 0 {
		return damage
	}
	var err error
	schemas := schemaFlags{limits: c.limits.valueLimits()}
	if c.key.class, c.value.class, err = schemas.resolve(header.KeyClass, header.ValueClass, header.Metadata); err != nil {
		return fmt.Errorf("%s: %w", displayName(arg), err)
	}
	failure := errors.Join(c.key.guess(), c.value.guess())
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

func (s *guessSide) guess() error {
	if s.class.Known() {
		return nil
	}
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
	return new(s.class.Type.String())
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
	case !s.guessed:
		fmt.Fprintf(w, " is known: %s\n", *s.schema())
		return
	}
	fmt.Fprintf(w, ", from %s:\n  --%s-schema '%s'\n", countOf(int64(len(s.records)), "record"), s.name, *s.schema())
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
