package cli

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/printed"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
)

// printFormat is the value of --format.
type printFormat struct{ *format.Format }

func printFormats() []*format.Format {
	all := []*format.Format{printed.Text}
	for _, f := range format.All() {
		if f.Text && f.NewSink != nil && f.Name != printed.Text.Name {
			all = append(all, f)
		}
	}
	return append(all, printed.Hex)
}

func (f *printFormat) String() string { return f.Name }

func (f *printFormat) Type() string {
	var names []string
	for _, f := range printFormats() {
		names = append(names, f.Name)
	}
	return strings.Join(names, "|")
}

func (f *printFormat) Set(name string) error {
	all := printFormats()
	at := slices.IndexFunc(all, func(f *format.Format) bool { return strings.EqualFold(f.Name, name) })
	if at < 0 {
		return errors.New("the formats are " + strings.ReplaceAll(f.Type(), "|", ", "))
	}
	f.Format = all[at]
	return nil
}

// headerOf returns the line that goes above a route's records, if its format has one.
func headerOf(route *records.Route) (string, error) {
	var header bytes.Buffer
	w, err := route.Sink.Begin(&header)
	if err == nil {
		err = w.Close()
	}
	return header.String(), err
}

// printRecord returns one record's line, and the header that goes above it.
func printRecord(ctx context.Context, env *task.Env, to *format.Format, schema format.Schema, key, value []byte) (header, line string, _ error) {
	route, err := records.NewRoute(ctx, env, &records.Union{Schema: schema, To: to}, records.Request{})
	if err != nil {
		return "", "", err
	}
	if header, err = headerOf(route); err != nil {
		return "", "", err
	}
	var one format.Batch
	one.AddRow(key, value, 0)
	text, err := route.NewRowEncoder(env)(nil, &one)
	return header, string(text), err
}

// schemaHint tells how to see more than hex, once for a whole command.
type schemaHint struct{ given bool }

func (h *schemaHint) forClasses(env *task.Env, path string, classes [2]*datum.Class) {
	var names, flags []string
	for side, class := range classes {
		if !class.Known() {
			names, flags = append(names, class.Name), append(flags, "--"+format.SideNames[side]+"-schema")
		}
	}
	if bytesAsText, _ := env.Conf.Bool(format.BytesAsText.Property, false); names != nil && !h.given && !bytesAsText {
		h.given = true
		env.Warnf("no schema for class %s, so it shows as hex; give %s, or --jar, or try 'marfil guess %s'",
			strings.Join(slices.Compact(names), " and "), strings.Join(flags, " and "), path)
	}
}
