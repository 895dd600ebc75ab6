package convert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

func (s *Settings) newJSONLFormat(c contents) lineFormat {
	coders := s.newCoders(c)
	return func(dst, key, value []byte) (_ []byte, err error) {
		if !c.valuesOnly {
			if dst, err = coders[0].AppendJSON(append(dst, `{"key":`...), key); err != nil {
				return dst, sideError(0, err)
			}
			dst = append(dst, `,"value":`...)
		}
		if dst, err = coders[1].AppendJSON(dst, value); !c.valuesOnly {
			dst = append(dst, '}')
		}
		return append(dst, '\n'), sideError(1, err)
	}
}

// jsonlSource puts lines into a batch as values, for its step to parse.
type jsonlSource struct {
	settings  *Settings
	scanner   *lines.Scanner
	closeFile func()
	held      contents
	line      int64
}

func (s *Settings) openJSONL(ctx context.Context, in Input) (_ source, err error) {
	src := &jsonlSource{settings: s, held: contents{name: in.name(), valuesOnly: s.ValuesOnly}}
	classes := &src.held.classes
	for side := range classes {
		if classes[side], err = s.given(side, "", ""); err != nil {
			return nil, err
		}
	}
	if classes[1] == nil {
		return nil, exit.Usagef("%s: JSON Lines does not say its types: pass --key-class and --value-class, or --key-schema and --value-schema", in.name())
	}
	if classes[0] == nil {
		if classes[0], err = s.classFor(0, "", shape.Of(shape.Null)); err != nil {
			return nil, err
		}
	}
	if s.ValuesOnly && !canNumber(classes[0]) {
		return nil, errNoKeys(classes[0])
	}
	if src.scanner, src.closeFile, err = s.openText(ctx, in); err != nil {
		return nil, err
	}
	return src, nil
}

func (src *jsonlSource) contents() contents { return src.held }

func (src *jsonlSource) read(b *batch) error {
	for !b.full() {
		line, _, err := src.scanner.Next()
		if err != nil {
			return err
		}
		if src.line++; strings.TrimSpace(line) != "" {
			start := len(b.data)
			b.data = append(b.data, line...)
			b.records = append(b.records, record{start, len(b.data), src.line})
		}
	}
	return nil
}

func (src *jsonlSource) newStep() step {
	coders, classes := src.settings.newCoders(src.held), src.held.classes
	var out [2][]byte
	parse := func(number int64, _, line []byte) (_, _ []byte, err error) {
		members := [2][]byte{nil, line}
		if src.held.valuesOnly {
			out[0], err = coders[0].Append(out[0][:0], &datum.Value{Int: number, Null: classes[0].Type.Kind == shape.Null})
		} else {
			members, err = splitRecord(line, classes)
		}
		for side, text := range members {
			if text != nil && err == nil {
				out[side], err = coders[side].FromJSON(out[side][:0], text)
				err = sideError(side, err)
			}
		}
		return out[0], out[1], err
	}
	return chain(parse, refuseMismatch(0, classes[0]), refuseMismatch(1, classes[1]))
}

// splitRecord returns the JSON of a line's key and value. NullWritable may be left out.
func splitRecord(line []byte, classes [2]*datum.Class) (sides [2][]byte, err error) {
	const hint = `a record is {"key": ..., "value": ...}; pass --values-only if a line is just the value`
	members, err := datum.Members(line)
	if err != nil {
		return sides, err
	}
	if members == nil {
		return sides, errors.New("not an object: " + hint)
	}
	for name, text := range members {
		side := 0
		if bytes.EqualFold(name, []byte("value")) {
			side = 1
		} else if !bytes.EqualFold(name, []byte("key")) {
			return sides, fmt.Errorf("unknown member %.60q: %s", name, hint)
		}
		if sides[side] != nil {
			return sides, fmt.Errorf("the member %q occurs twice", name)
		}
		sides[side] = text
	}
	for side, text := range sides {
		switch isNull := classes[side].Type.Kind == shape.Null; {
		case text == nil && isNull:
			sides[side] = []byte("null")
		case text == nil:
			return sides, fmt.Errorf("no member %q: %s", sideNames[side], hint)
		case isNull && side == 0 && string(text) != "null":
			return sides, errors.New("the record has a key: give its type with --key-class or --key-schema")
		}
	}
	return sides, nil
}

func (src *jsonlSource) place(_, line int64) string {
	return fmt.Sprintf("%s: line %d", src.held.name, line)
}

func (src *jsonlSource) close() { src.closeFile() }
