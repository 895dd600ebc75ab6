package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/detect"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
)

func init() { commands = append(commands, newVerifyCommand) }

type verifyCommand struct {
	*App
	workers int
	json    bool
	flags   readFlags
}

func newVerifyCommand(a *App) *cobra.Command {
	c := &verifyCommand{App: a}
	cmd := &cobra.Command{
		Use:   "verify PATH...",
		Short: "Check that files in any format are sound",
		Long: `Decode every record, and check .crc companions and each MapFile's index. The
last lines say what the files give no way to check.

A damaged file does not stop the others, and makes the exit status 1.`,
		Example: "  marfil verify counts/\n  marfil verify --value-schema name:text,age:i32 people.seq",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withEnv(cmd.Context(), &c.flags, func(ctx context.Context, env *task.Env) error { return c.run(ctx, env, args) })
		},
	}
	cmd.Flags().IntVar(&c.workers, "workers", 0, "cores to use (default all)")
	cmd.Flags().BoolVar(&c.json, "json", false, "print one JSON object for each file")
	c.flags.register(cmd)
	return cmd
}

// verdict is what verifying one file found.
type verdict struct {
	records   int64
	crc       bool
	unchecked []string
	err       error
}

func (v *verdict) cannotCheck(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(v.unchecked, note) {
		v.unchecked = append(v.unchecked, note)
	}
}

func (c *verifyCommand) run(ctx context.Context, env *task.Env, args []string) error {
	if c.workers < 0 {
		return exit.Usagef("--workers cannot be negative")
	}
	files, err := c.list(ctx, env, args)
	if err != nil {
		return err
	}
	workers := cmp.Or(c.workers, env.Workers)
	env.Workers = min(workers, max(2, workers/len(files)))
	var all verdict
	var failed int64
	verify := func(ctx context.Context, file detect.File) verdict {
		if file.IsEmptyText(ctx, env) {
			return c.verifyOther(ctx, env, file, detect.Finding{Text: true})
		}
		return c.verify(ctx, env, file)
	}
	err = eachInOrder(ctx, files, workers, verify, func(file detect.File, v verdict) error {
		if c.json {
			if err := c.printJSON(file, v); err != nil {
				return err
			}
		}
		if v.err != nil {
			failed++
			fmt.Fprintf(c.Stderr, "marfil verify: %v\n", v.err)
			return nil
		}
		if c.json {
			return nil
		}
		for _, note := range v.unchecked {
			all.cannotCheck("%s", note)
		}
		return c.printSound(file, v)
	})
	for _, note := range all.unchecked {
		if err == nil {
			_, err = fmt.Fprintf(c.Stdout, "not checked: %s\n", note)
		}
	}
	switch {
	case err != nil || failed == 0:
		return err
	case len(files) == 1:
		return exit.Reported(exit.Failure)
	}
	return fmt.Errorf("%d of %d files failed", failed, len(files))
}

func (c *verifyCommand) printJSON(file detect.File, v verdict) error {
	line := struct {
		Path      string   `json:"path"`
		OK        bool     `json:"ok"`
		Records   int64    `json:"records"`
		CRC       bool     `json:"crc"`
		Unchecked []string `json:"unchecked,omitempty"`
		Error     string   `json:"error,omitempty"`
	}{cmp.Or(file.MapDir, file.Label, file.Path), v.err == nil, v.records, v.crc, v.unchecked, ""}
	if v.err != nil {
		line.Error = v.err.Error()
	}
	return json.NewEncoder(c.Stdout).Encode(line)
}

func (c *verifyCommand) printSound(file detect.File, v verdict) error {
	also := ""
	if file.MapDir != "" {
		also += ", index matches"
	}
	if v.crc {
		also += ", .crc matches"
	}
	_, err := fmt.Fprintf(c.Stdout, "%s: ok, %s%s\n", cmp.Or(file.MapDir, file.Name()), countOf(v.records, "record"), also)
	return err
}

func (c *verifyCommand) verify(ctx context.Context, env *task.Env, file detect.File) verdict {
	found, err := file.Format(ctx, env)
	switch {
	case err != nil:
		return verdict{err: err}
	case isSeq(found):
		return c.verifySeq(ctx, env, file)
	}
	return c.verifyOther(ctx, env, file, found)
}

func (c *verifyCommand) verifyOther(ctx context.Context, env *task.Env, file detect.File, found detect.Finding) (v verdict) {
	if !isPlainText(found) {
		source, err := records.OpenSource(ctx, env, found.Format, file.File)
		if err != nil {
			return verdict{err: err}
		}
		v.records, err = records.Drain(ctx, source, file.File, true)
		v.err = cmp.Or(err, source.Close())
	} else if found.Format != nil && found.Format.Name == "jsonl" {
		v.records, v.err = eachLine(ctx, env, file, checkJSON)
	} else {
		v.records, v.err = eachLine(ctx, env, file, nil)
	}
	if v.err == nil && file.Stream == nil && file.Label == "" {
		v.crc, v.err = c.checkCRC(ctx, file.Path)
	}
	if !v.crc {
		v.cannotCheck("changed bytes that still decode, where a file has no checksum")
	}
	return v
}

func (c *verifyCommand) verifySeq(ctx context.Context, env *task.Env, file detect.File) (v verdict) {
	options, err := seq.ReaderOptions(env)
	if err != nil {
		return verdict{err: err}
	}
	in, err := records.Open(ctx, env, seq.Format, file.File)
	if err != nil {
		return verdict{err: err}
	}
	defer func() { v.err = cmp.Or(v.err, in.Close()) }()
	r := in.Source.(*seq.Source).RawReader
	h := r.Header()
	scan := recordScan{name: file.Name(), reader: r, key: in.Schema.Classes[format.Key], value: in.Schema.Classes[format.Value], verdict: &v}
	if file.MapDir != "" {
		if scan.index, err = c.openIndexCheck(ctx, file.MapDir, r, options); err != nil {
			return verdict{err: err}
		}
		defer scan.index.index.Close() //nolint:errcheck // only read
		if key := scan.key.Descriptor(); key.NotKey == nil && !scan.key.AssumesOrder() {
			scan.index.compare = key.Compare
		} else {
			v.cannotCheck("the order of a MapFile's keys of class %s, which only that class defines", printable(h.KeyClass))
		}
	}
	if v.err = scan.run(ctx); v.err == nil && scan.index != nil {
		if v.err = scan.index.finish(); v.err == nil {
			_, v.err = c.checkCRC(ctx, scan.index.path)
		}
	}
	if v.err == nil {
		v.crc, v.err = c.checkCRC(ctx, file.Path)
	}
	scan.noteBlindSpots()
	return v
}

// recordScan decodes the records of one file.
type recordScan struct {
	name       string
	reader     *seqfile.RawReader
	key, value *datum.Class
	index      *indexCheck // nil outside a MapFile
	*verdict
}

func (s *recordScan) run(ctx context.Context) error {
	checkKey, checkValue := s.key.Descriptor().Check, s.value.Descriptor().Check
	for {
		key, value, err := s.reader.Borrow()
		if err != nil {
			return s.reader.Err()
		}
		if s.records++; s.reader.SyncSeen() && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := checkKey(key); err != nil && !s.excuses(err) {
			return s.malformed("key", err)
		}
		if err := checkValue(value); err != nil && !s.excuses(err) {
			return s.malformed("value", err)
		}
		if s.index != nil {
			if err := s.index.see(key); err != nil {
				return err
			}
		}
	}
}

func (s *recordScan) excuses(err error) bool {
	if !errors.Is(err, datum.ErrUnknownClass) {
		return false
	}
	s.cannotCheck("values that hold an unknown class; describe it with --schema")
	return true
}

func (s *recordScan) malformed(side string, err error) error {
	return fmt.Errorf("%s: offset %d: record %d: %s: %w", s.name, s.reader.Offset(), s.records, side, err)
}

func (s *recordScan) noteBlindSpots() {
	if !s.key.Known() {
		s.cannotCheck("the inside of class %s; describe it with --key-schema", printable(s.key.Name))
	}
	if !s.value.Known() {
		s.cannotCheck("the inside of class %s; describe it with --value-schema", printable(s.value.Name))
	}
	if s.crc {
		return
	}
	const changed = "changed bytes that still decode, as "
	h := s.reader.Header()
	switch codec, err := compress.ByName(h.Codec); {
	case err != nil:
		s.cannotCheck(changed + "uncompressed records have no checksum")
	case slices.Contains([]string{"snappy", "lz4", "lzo"}, codec.Name()):
		s.cannotCheck(changed+"%s has no checksum", codec.Name())
	case codec.Name() == "zstd":
		s.cannotCheck(changed + "zstd's checksum is optional")
	case h.Compression == seqfile.Record:
		s.cannotCheck(changed + "record compression gives keys no checksum")
	}
	s.cannotCheck("a cut exactly between records or blocks, as the format does not mark its end")
}
