package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/format/csv"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/jsonscan"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// Decoder reads lines into Go values by the rules of encoding/json. It also reads
// what a job has written for a T where those rules would not. It is for one goroutine.
type Decoder[T any] struct {
	// Hex says that the strings of a T that is bytes are hex, and not base64.
	Hex bool
	// Prepare, if set, fills in what a zero value holds before a line is read.
	Prepare func(*T)

	compiled func(text []byte, v *T) bool
	// takes says which of the members "key" and "value" a struct has fields for.
	isStruct bool
	takes    [2]bool
	// coder is set for a type that is written in marfil's dialect.
	coder *datum.Coder
	typ   *writable.Type[T]
	arena writable.Arena
	data  []byte
}

// NewDecoder compiles a Decoder.
func NewDecoder[T any]() *Decoder[T] {
	d, t := &Decoder[T]{compiled: compile[T]()}, reflect.TypeFor[T]()
	for depth := 0; t.Kind() == reflect.Pointer && depth < jsonscan.MaxDepth; depth++ {
		t = t.Elem()
	}
	if d.isStruct = t.Kind() == reflect.Struct && !unmarshalsItself(t); d.isStruct {
		for _, f := range reflect.VisibleFields(t) {
			name := memberName(f)
			d.takes = [2]bool{d.takes[0] || strings.EqualFold(name, "key"), d.takes[1] || strings.EqualFold(name, "value")}
		}
	}
	if class, typ := ownDialect[T](); class != nil {
		d.coder, d.typ = class.NewCoder(), typ
	}
	return d
}

// ownDialect returns T's class if a job writes it in marfil's dialect.
func ownDialect[T any]() (*datum.Class, *writable.Type[T]) {
	typ, err := writable.Of[T]()
	if err != nil || suitsEncodingJSON(typ.Descriptor) {
		return nil, nil
	}
	class, _ := datum.ForDescriptor(typ.Descriptor)
	return class, typ
}

// IsBytes reports a type that a job writes as hex, and encoding/json as base64.
func IsBytes[T any]() bool {
	class, _ := ownDialect[T]()
	return class != nil && class.Known() && class.Type.Kind == shape.Bytes && !unmarshalsItself(reflect.TypeFor[T]())
}

// CouldBeHex reports a line that a job may have written for a type that IsBytes.
func CouldBeHex(line []byte) bool {
	if valueOf(line) != nil {
		return true
	}
	digits := bytes.Trim(bytes.TrimSpace(line), `"`)
	return len(digits)%2 == 0 && len(bytes.Trim(digits, "0123456789abcdef")) == 0
}

// Decode overwrites v with a line of valid UTF-8, and returns the JSON that it took v from.
func (d *Decoder[T]) Decode(line []byte, v *T) (text []byte, err error) {
	var value []byte
	if jsonscan.At(line, 2) == 'k' {
		value = valueOf(line)
	}
	if value == nil {
		return line, d.decode(line, v)
	}
	if !d.isStruct || d.takes[1] || d.takes[0] && !hasMember(value, "key") {
		if err = d.decode(line, v); err == nil {
			return line, nil
		}
	}
	if inner := d.decode(value, v); inner == nil || err == nil {
		return value, inner
	}
	return line, err
}

// valueOf returns the value of a line that is exactly as Line writes both sides, or nil.
func valueOf(line []byte) []byte {
	const beforeKey, beforeValue = `{"key":`, `,"value":`
	if jsonscan.Word(line, 0, beforeKey) == jsonscan.Failed {
		return nil
	}
	keyEnd := jsonscan.Value(line, len(beforeKey), 0)
	end := jsonscan.Value(line, jsonscan.Word(line, keyEnd, beforeValue), 0)
	if jsonscan.Word(line, end, "}") != len(line) {
		return nil
	}
	return line[keyEnd+len(beforeValue) : end]
}

func hasMember(text []byte, name string) bool {
	members, _ := datum.Members(text)
	if members == nil {
		return false
	}
	for member := range members {
		if strings.EqualFold(string(member), name) {
			return true
		}
	}
	return false
}

func (d *Decoder[T]) reset(v *T) {
	if *v = *new(T); d.Prepare != nil {
		d.Prepare(v)
	}
}

func (d *Decoder[T]) decode(text []byte, v *T) error {
	if d.coder != nil && (d.Hex || bytes.HasPrefix(text, []byte(`{"$hex":`))) {
		return d.decodeOwn(text, v)
	}
	if d.reset(v); d.compiled(text, v) {
		return nil
	}
	d.reset(v)
	err := json.Unmarshal(text, v)
	switch _, isSyntax := errors.AsType[*json.SyntaxError](err); {
	case err == nil:
	case isSyntax || d.isStruct && bytes.TrimSpace(text)[0] == '[':
		return explain(err)
	case d.coder != nil && d.readsAsOwn(text, v):
		return nil
	}
	return err
}

func explain(err error) error {
	return fmt.Errorf("%w (JSON Lines has one whole value on each line, with no array around them and no commas between)", err)
}

// Check says why a line is not JSON, if it is not.
func Check(line []byte) error {
	if jsonscan.Valid(line) || json.Valid(line) {
		return nil
	}
	return explain(json.Unmarshal(line, new(json.RawMessage)))
}

func (d *Decoder[T]) decodeOwn(text []byte, v *T) (err error) {
	if d.data, err = d.coder.FromJSON(d.data[:0], text); err != nil {
		return err
	}
	return d.typ.Decode(&d.arena, d.data, v)
}

// readsAsOwn takes only what marfil's dialect writes, such as "NaN", and not all that it reads.
func (d *Decoder[T]) readsAsOwn(text []byte, v *T) bool {
	if d.decodeOwn(text, v) != nil {
		return false
	}
	written, err := d.coder.AppendJSON(nil, d.data)
	return err == nil && bytes.Equal(written, text)
}

// CheckMemberNames looks for a member that encoding/json ignores only because of
// how its name is spelled.
func CheckMemberNames(t reflect.Type, text []byte) error {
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
			if csv.FoldName(member) == csv.FoldName(field.Name) || member == tagged && tagged != "" {
				return fmt.Errorf("the member %q does not reach the field %s of %v: tag the field `json:%[1]q`", member, field.Name, t)
			}
		}
	}
	return nil
}
