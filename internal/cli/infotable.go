package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/detect"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/task"
)

// isSeq reports whether a file is, or can only be tried as, a SequenceFile.
func isSeq(found detect.Finding) bool {
	return !found.Text && cmp.Or(found.Format, seq.Format) == seq.Format
}

// isPlainText reports text that has no header to tell its columns.
func isPlainText(found detect.Finding) bool {
	return found.Text && (found.Format == nil || found.Format.Name == "jsonl" || found.Format.Name == "text")
}

// tableDescription is what info tells of a file that is no SequenceFile.
type tableDescription struct {
	Path     string              `json:"path"`
	Format   string              `json:"format"`
	Columns  []columnDescription `json:"columns,omitempty"`
	Facts    map[string]any      `json:"facts,omitempty"`
	Metadata map[string]string   `json:"metadata,omitempty"`
	Records  int64               `json:"records"`
	// Error is the damage at which the count stops.
	Error string `json:"error,omitempty"`
}

type columnDescription struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Partition bool   `json:"partition,omitempty"`
}

func describeTable(ctx context.Context, env *task.Env, file detect.File, found detect.Finding) (d *tableDescription, err error) {
	d = &tableDescription{Path: cmp.Or(file.Label, file.Path), Format: "text", Facts: map[string]any{}}
	if found.Format != nil {
		d.Format = found.Format.Name
	}
	if isPlainText(found) {
		d.Records, err = eachLine(ctx, env, file, nil)
		return d, err
	}
	source, err := records.OpenSource(ctx, env, found.Format, file.File)
	if err != nil {
		return nil, err
	}
	h := source.Header()
	d.Metadata, d.Records = h.Metadata, h.Records
	for _, c := range h.Columns {
		d.Columns = append(d.Columns, columnDescription{Name: c.Name, Type: c.Type.String()})
	}
	for _, value := range file.Partition {
		d.Columns = append(d.Columns, columnDescription{value.Name, cmp.Or(value.Type, "text"), true})
	}
	for _, fact := range h.Facts {
		d.Facts[fact.Name] = fact.Value
	}
	if d.Records < 0 {
		d.Records, err = records.Drain(ctx, source, file.File, false)
	}
	return d, cmp.Or(err, source.Close())
}

func (d *tableDescription) fail(err error) { d.Error = err.Error() }

func (d *tableDescription) print(line func(name string, value any)) {
	line("file", displayName(d.Path))
	line("format", d.Format)
	for _, c := range d.Columns {
		line(map[bool]string{false: "column", true: "partition"}[c.Partition], c.Name+": "+c.Type)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Facts)) {
		line(name, d.Facts[name])
	}
	printMetadata(line, d.Metadata, d.Error)
	line("records", d.Records)
}

// eachLine counts a text's lines, and has check, unless nil, see each.
func eachLine(ctx context.Context, env *task.Env, file detect.File, check func(line []byte) error) (lines int64, _ error) {
	limits, err := format.ReadLimits(env.Conf)
	if err != nil {
		return 0, err
	}
	text, err := file.OpenText(ctx, env)
	if err != nil {
		return 0, err
	}
	scanner := bufio.NewScanner(text)
	for scanner.Buffer(nil, limits.Record); err == nil && scanner.Scan(); lines++ {
		if err = context.Cause(ctx); err == nil && check != nil {
			err = check(scanner.Bytes())
		}
	}
	if err == nil && scanner.Err() != nil {
		lines, err = lines+1, scanner.Err()
	}
	if errors.Is(err, bufio.ErrTooLong) {
		err = fmt.Errorf("longer than the limit of %d bytes (--max-record-size)", limits.Record)
	}
	if err != nil {
		err = file.Wrap(fmt.Errorf("line %d: %w", lines, err))
	}
	return lines, cmp.Or(err, text.Close())
}

func checkJSON(line []byte) error {
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) == 0 || json.Valid(line) {
		return nil
	}
	return json.Unmarshal(line, new(json.RawMessage)) // says what is wrong
}
