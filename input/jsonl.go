package input

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/format/csvfile"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/task"
)

// JSONL reads JSON Lines: each line into a T, by the rules and tags of package
// encoding/json. The key is the line's byte offset. Blank lines are passed over.
//
// Those rules leave a field zero if no member has its name. So it is an error if
// a file's first line has a member that is evidently meant for such a field, as
// user_id is for UserID.
func JSONL[T any](paths ...string) task.Input[int64, T] {
	return jsonl[T]{paths: paths, decode: func(_ string, text []byte, v *T) error {
		*v = *new(T)
		return json.Unmarshal(text, v)
	}}
}

type jsonl[T any] struct {
	task.Derived[int64, T]
	paths []string
	// decode gets each line in both forms.
	decode func(line string, text []byte, v *T) error
}

func (in jsonl[T]) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	return lineSplits(ctx, env, in.paths)
}

func (in jsonl[T]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[int64, T], error) {
	file, err := openLines(ctx, env, split)
	if err != nil {
		return nil, err
	}
	return &jsonlReader[T]{File: file, decode: in.decode, checked: split.Start > 0}, nil
}

type jsonlReader[T any] struct {
	*lines.File
	decode  func(line string, text []byte, v *T) error
	checked bool // the names of the members
	text    []byte
}

func (r *jsonlReader[T]) Read(batch []task.Record[int64, T]) (int, error) {
	n := 0
	for size := 0; n < len(batch) && size < lines.BatchBytes; {
		line, offset, err := r.Next()
		if err != nil {
			return n, err
		}
		if strings.TrimSpace(line) == "" {
			continue
		}
		record := &batch[n]
		record.Key, record.Offset = offset, offset
		if err := r.parse(line, &record.Value); err != nil {
			return n, &task.BadRecord{Path: r.Name(), Offset: offset, Content: line, Err: err}
		}
		if !r.checked {
			if err := checkMemberNames(reflect.TypeFor[T](), r.text); err != nil {
				return n, fmt.Errorf("%s: %w", r.Name(), err)
			}
		}
		n, size, r.checked = n+1, size+len(line), true
	}
	return n, nil
}

func (r *jsonlReader[T]) parse(line string, v *T) error {
	if !utf8.ValidString(line) { // encoding/json would replace the bytes in silence
		return errNotUTF8
	}
	r.text = append(r.text[:0], line...)
	err := r.decode(line, r.text, v)
	if err == nil {
		return nil
	}
	start := strings.TrimSpace(line)[0]
	if errors.As(err, new(*json.SyntaxError)) || start == '[' && reflect.TypeFor[T]().Kind() == reflect.Struct {
		return fmt.Errorf("%w (JSON Lines has one whole value on each line, with no array around them and no commas between)", err)
	}
	return err
}

// checkMemberNames looks for a member that encoding/json ignores only because of
// how its name is spelled.
func checkMemberNames(t reflect.Type, text []byte) error {
	var members map[string]json.RawMessage
	if t.Kind() != reflect.Struct || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) ||
		json.Unmarshal(text, &members) != nil {
		return nil
	}
	var unfilled []reflect.StructField
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			name = field.Name
		}
		before := len(members)
		maps.DeleteFunc(members, func(member string, _ json.RawMessage) bool { return strings.EqualFold(member, name) })
		if len(members) == before && field.IsExported() && name != "-" {
			unfilled = append(unfilled, field)
		}
	}
	for _, member := range slices.Sorted(maps.Keys(members)) {
		for _, field := range unfilled {
			tagged, _, _ := strings.Cut(field.Tag.Get("marfil"), ",")
			if csvfile.FoldName(member) == csvfile.FoldName(field.Name) || member == tagged && tagged != "" {
				return fmt.Errorf("the member %q does not reach the field %s of %v: tag the field `json:%[1]q`", member, field.Name, t)
			}
		}
	}
	return nil
}
