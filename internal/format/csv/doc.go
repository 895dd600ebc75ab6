// Package csv is the format of CSV and TSV, as people and spreadsheets save them.
//
// A reader finds the separator and the header, and passes over title rows and
// empty rows. Where a number or a date could mean two things, it goes by the
// column's first rows, and otherwise stops with a message.
//
// The separators of well-formed text are found 64 bytes at a time. Any other text
// is cut row by row and written out again in that form, so cells are read one way.
package csv

import (
	"cmp"
	"context"
	"errors"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/task"
)

// CSV and TSV are the registry's entries.
var (
	CSV = register("csv", "CSV", "", ".csv")
	TSV = register("tsv", "TSV", "\t", ".tsv", ".tab")
)

// ForJobs writes the parts of a job, which quote empty text only where it could be NULL.
var ForJobs = &format.Format{
	Name: CSV.Name, Title: CSV.Title, Extensions: CSV.Extensions, Text: true,
	NewSink: func(_ context.Context, env *task.Env, schema *format.Schema) (format.Sink, error) {
		style, err := readStyle(env.Conf, ",")
		return newSink(style, schema), err
	},
}

func register(name, title, separator string, extensions ...string) *format.Format {
	return format.Register(format.Format{
		Name: name, Title: title, Extensions: extensions, Text: true,
		Reading: []*option.Option{inputSeparator, inputNoHeader, inputQuotes, format.Encoding, format.BytesAsText},
		Writing: []*option.Option{outputSeparator, outputNoHeader, formulaSafe, format.BytesAsText, format.Codec},
		Open: func(ctx context.Context, env *task.Env, file format.File) (format.Source, error) {
			return openSource(ctx, env, file, separator)
		},
		NewSink: func(_ context.Context, env *task.Env, schema *format.Schema) (format.Sink, error) {
			style, styleErr := readStyle(env.Conf, cmp.Or(separator, ","))
			bytesAsText, switchErr := env.Conf.Bool(format.BytesAsText.Property, false)
			style.quoteEmpty, style.bytesAsText = true, bytesAsText
			return newSink(style, schema), errors.Join(styleErr, switchErr)
		},
	})
}
