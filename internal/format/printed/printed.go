// Package printed has the two forms in which records are shown but not stored, so
// that they are not in the registry.
package printed

import (
	"context"
	"encoding/hex"
	"errors"
	"io"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
)

var (
	// Text is what hadoop fs -text prints: the key, a tab and the value.
	Text = &format.Format{Name: "text", NewSink: newText}
	// Hex is the serialised key, a tab and the serialised value.
	Hex = &format.Format{Name: "hex", NewSink: func(_ context.Context, _ *task.Env, schema *format.Schema) (format.Sink, error) {
		return sink{schema, func(int) speller {
			return func(dst, data []byte) ([]byte, error) { return hex.AppendEncode(dst, data), nil }
		}}, nil
	}}
)

type speller func(dst, data []byte) ([]byte, error)

func newText(_ context.Context, env *task.Env, schema *format.Schema) (format.Sink, error) {
	bytesAsText, err := env.Conf.Bool(format.BytesAsText.Property, false)
	return sink{schema, func(side int) speller {
		coder, warned := schema.Classes[side].NewCoder(), false
		coder.BytesAsText = bytesAsText
		return func(dst, data []byte) ([]byte, error) {
			out, err := coder.AppendText(dst, data)
			if err == nil || !errors.Is(err, datum.ErrUnknownClass) {
				return out, err
			}
			if !warned {
				env.Warnf("%v, so values that hold it show as hex; declare it in a file for --schema", errors.Unwrap(err))
			}
			warned = true
			return datum.AppendHexPairs(dst, data), nil
		}
	}}, err
}

type sink struct {
	schema     *format.Schema
	newSpeller func(side int) speller
}

func (sink) Columns() []format.Column { return nil }

func (s sink) NewEncoder() format.Encoder {
	spellKey, spellValue := s.newSpeller(format.Key), s.newSpeller(format.Value)
	return func(dst []byte, b *format.Batch) (_ []byte, err error) {
		for row := range b.Len() {
			key, value := b.Row(row)
			if !s.schema.Keyless {
				if dst, err = spellKey(dst, key); err != nil {
					return nil, column.Blame("key", &format.RowError{Row: row, Err: err})
				}
				dst = append(dst, '\t')
			}
			if dst, err = spellValue(dst, value); err != nil {
				return nil, column.Blame("value", &format.RowError{Row: row, Err: err})
			}
			dst = append(dst, '\n')
		}
		return dst, nil
	}
}

func (sink) Begin(dst io.Writer) (io.WriteCloser, error) { return unclosed{dst}, nil }

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }
