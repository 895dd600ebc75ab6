package jsonl

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

var memberNames = slices.Concat(format.SideNames[:], bytesMembers[:])

func (s *source) newRowParser([]format.Wanted) lines.Parser {
	coders := [2]*datum.Coder{s.newCoder(format.Key), s.newCoder(format.Value)}
	var record [2][]byte
	return func(b *format.Batch, line []byte, offset int64) (err error) {
		members := [4][]byte{format.Value: line}
		if !s.valuesOnly {
			if members, err = splitRecord(line, s.classes); err != nil {
				return err
			}
		}
		for side, coder := range coders {
			if members[side] == nil {
				continue
			}
			if record[side], err = fromJSON(record[side][:0], coder, members[side], members[2+side]); err != nil {
				return fmt.Errorf("%s: %w", format.SideNames[side], err)
			}
		}
		b.AddRow(record[format.Key], record[format.Value], offset)
		return nil
	}
}

// fromJSON appends a serialised value: the original bytes, if the line has them and
// the JSON has not been edited since.
func fromJSON(dst []byte, coder *datum.Coder, text, original []byte) ([]byte, error) {
	if original == nil {
		return coder.FromJSON(dst, text)
	}
	data, err := hex.AppendDecode(nil, bytes.Trim(original, `"`))
	if err != nil {
		return dst, fmt.Errorf("its bytes %.60s are not hex", original)
	}
	shown, _, err := coder.AppendReadableJSON(nil, data)
	if err == nil && bytes.Equal(shown, text) {
		return append(dst, data...), nil
	}
	asShown, shownErr := coder.FromJSON(nil, shown)
	edited, err := coder.FromJSON(dst, text)
	if err == nil && shownErr == nil && bytes.Equal(edited[len(dst):], asShown) {
		return append(dst, data...), nil
	}
	return edited, err
}

// splitRecord returns the JSON of a line's memberNames. NullWritable may be left out.
func splitRecord(line []byte, classes [2]*datum.Class) (found [4][]byte, err error) {
	const hint = `a record is {"key": ..., "value": ...}; pass --values-only if a line is just the value`
	members, err := datum.Members(line)
	if err != nil {
		return found, err
	}
	if members == nil {
		return found, errors.New("not an object: " + hint)
	}
	for name, text := range members {
		i := slices.IndexFunc(memberNames, func(known string) bool { return strings.EqualFold(mem.String(name), known) })
		if i < 0 {
			return found, fmt.Errorf("unknown member %.60q: %s", name, hint)
		} else if found[i] != nil {
			return found, fmt.Errorf("the member %q occurs twice", name)
		}
		found[i] = text
	}
	for side, class := range classes {
		switch isNull := class.Type.Kind == shape.Null; {
		case found[side] == nil && isNull:
			found[side] = []byte("null")
		case found[side] == nil:
			return found, fmt.Errorf("no member %q: %s", format.SideNames[side], hint)
		case isNull && side == format.Key && string(found[side]) != "null":
			return found, errors.New("the record has a key: give its type with --key-class or --key-schema")
		}
	}
	return found, nil
}
