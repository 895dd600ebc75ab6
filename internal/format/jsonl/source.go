package jsonl

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
)

// mostWarnings is how many unknown members of a file are named.
const mostWarnings = 20

type source struct {
	env         *task.Env
	name        string
	classes     [2]*datum.Class
	valuesOnly  bool
	bytesAsText bool

	mu      sync.Mutex
	unknown map[string]bool
}

func openSource(ctx context.Context, env *task.Env, file format.File) (format.Source, error) {
	flagged, classErr := classes.Flagged(ctx, env)
	valuesOnly, valuesErr := env.Conf.Bool(format.ValuesOnly.Property, false)
	bytesAsText, bytesErr := env.Conf.Bool(format.BytesAsText.Property, false)
	if err := errors.Join(classErr, valuesErr, bytesErr); err != nil {
		return nil, err
	}
	if flagged[format.Value] == nil {
		return nil, exit.Usagef("%s: JSON Lines does not say its types: pass --key-class and --value-class, or --key-schema and --value-schema", file.Name())
	}
	if flagged[format.Key] == nil || valuesOnly {
		flagged[format.Key] = classes.Null()
	}
	s := &source{env: env, name: file.Name(), classes: flagged, valuesOnly: valuesOnly, bytesAsText: bytesAsText, unknown: map[string]bool{}}
	header, newParser := format.Header{Classes: flagged, Keyless: valuesOnly}, s.newRowParser
	if t := flagged[format.Value].Type; valuesOnly && isTable(t) {
		header, newParser = format.Header{Columns: t.Fields}, s.newColumnParser
	}
	return lines.NewSource(ctx, env, file, header, func(wanted []format.Wanted) lines.Parser {
		return tolerant(newParser(wanted))
	})
}

func (s *source) newCoder(side int) *datum.Coder {
	coder := s.classes[side].NewCoder()
	coder.BytesAsText, coder.OnUnknownMember = s.bytesAsText, s.warnOfMember
	return coder
}

func (s *source) warnOfMember(name []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.unknown[string(name)] && len(s.unknown) < mostWarnings {
		s.unknown[string(name)] = true
		s.env.Warnf("%s: member %.60q is left out, since the schema has no field for it", s.name, name)
	}
}

// stringOrNonNumber matches a string, or what Python writes for a float that JSON has no number for.
var stringOrNonNumber = lazy.Regexp(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// tolerant passes over blank lines, and puts a bare NaN or Infinity in quotes.
func tolerant(parse lines.Parser) lines.Parser {
	var syntaxErr *json.SyntaxError
	return func(b *format.Batch, line []byte, offset int64) error {
		if IsBlank(line) {
			return nil
		}
		if err := parse(b, line, offset); !errors.As(err, &syntaxErr) {
			return err
		}
		b.DropPartial()
		err := parse(b, stringOrNonNumber().ReplaceAllFunc(line, func(match []byte) []byte {
			if match[0] == '"' {
				return match
			}
			return []byte(`"` + string(match) + `"`)
		}), offset)
		if errors.As(err, &syntaxErr) {
			return explain(err)
		}
		return err
	}
}

// IsBlank reports a line that holds no record.
func IsBlank(line []byte) bool {
	return (len(line) == 0 || line[0] != '{') && len(bytes.TrimSpace(line)) == 0
}
