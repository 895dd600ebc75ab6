package output

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/layout"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// JSONL writes JSON Lines: {"key":K,"value":V} for each record, or the other side
// alone if one is writable.Null.
//
// Structs and other Go types follow the rules and tags of package encoding/json;
// a NaN in them, or text that is not UTF-8, is an error. Hadoop's own classes,
// such as string and int64, are written as marfil cat --format jsonl writes them,
// which loses nothing.
func JSONL(dir string) task.Output { return lineOutput{dir: dir, newLayout: jsonlLayout} }

// jsonAppender appends the JSON of a serialised value. It may be called concurrently.
type jsonAppender func(dst, data []byte) ([]byte, error)

func jsonlLayout(_ *task.Env, key, value *writable.Descriptor) (lineLayout, error) {
	appendKey, keyErr := newJSONAppender(key)
	appendValue, valueErr := newJSONAppender(value)
	keyIsNull, valueIsNull := isNullClass(key), isNullClass(value)
	return lineLayout{appendLine: func(dst, k, v []byte) (_ []byte, err error) {
		switch {
		case keyIsNull:
			dst, err = appendValue(dst, v)
		case valueIsNull:
			dst, err = appendKey(dst, k)
		default:
			if dst, err = appendKey(append(dst, `{"key":`...), k); err == nil {
				dst, err = appendValue(append(dst, `,"value":`...), v)
			}
			dst = append(dst, '}')
		}
		return append(dst, '\n'), err
	}}, errors.Join(keyErr, valueErr)
}

func newJSONAppender(d *writable.Descriptor) (jsonAppender, error) {
	if suitsEncodingJSON(d) {
		return goJSONAppender(d), nil
	}
	class, err := datum.ForDescriptor(d)
	coders := &sync.Pool{New: func() any { return class.NewCoder() }}
	return func(dst, data []byte) ([]byte, error) {
		coder := coders.Get().(*datum.Coder)
		defer coders.Put(coder)
		return coder.AppendJSON(dst, data)
	}, err
}

// suitsEncodingJSON reports a user's type of which encoding/json can see all.
func suitsEncodingJSON(d *writable.Descriptor) bool {
	if d.GoType == nil {
		return false
	}
	if builtIn, ok := writable.ForClass(d.Class); ok && (builtIn.GoType == d.GoType || !marshalsItself(d.GoType)) {
		return false
	}
	node, err := layout.Of(d.GoType)
	if err != nil {
		return false
	}
	suits := true
	node.Walk(func(_ string, n *layout.Node) bool {
		if marshalsItself(n.Type) {
			return false
		}
		suits = suits && n.Kind != layout.Hidden
		return true
	})
	return suits
}

func marshalsItself(t reflect.Type) bool {
	t = reflect.PointerTo(t)
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

type goJSONEncoder struct {
	*json.Encoder
	text  bytes.Buffer
	value any // points to a value of the Go type
}

func goJSONAppender(d *writable.Descriptor) jsonAppender {
	encoders := &sync.Pool{New: func() any {
		e := &goJSONEncoder{value: reflect.New(d.GoType).Interface()}
		e.Encoder = json.NewEncoder(&e.text)
		e.SetEscapeHTML(false)
		return e
	}}
	return func(dst, data []byte) ([]byte, error) {
		e := encoders.Get().(*goJSONEncoder)
		defer encoders.Put(e)
		e.text.Reset()
		if err := d.DecodeAny(data, e.value); err != nil {
			return dst, err
		}
		if err := e.Encode(e.value); err != nil {
			return dst, fmt.Errorf("writing a %v: %w", d.GoType, err)
		}
		text := bytes.TrimSuffix(e.text.Bytes(), []byte("\n"))
		if replacesBytes(text) {
			return dst, fmt.Errorf("%.200s holds text that is not UTF-8, which JSON cannot; name the input's encoding with --encoding", text)
		}
		return append(dst, text...), nil
	}
}

// replacesBytes finds the escape that encoding/json writes only in place of a
// byte that is not UTF-8.
func replacesBytes(text []byte) bool {
	escape := []byte(`\ufffd`)
	return bytes.Contains(text, escape) && bytes.Contains(bytes.ReplaceAll(text, []byte(`\\`), nil), escape)
}
