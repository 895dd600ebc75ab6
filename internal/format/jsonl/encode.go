package jsonl

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/layout"
	"github.com/marfil/marfil/writable"
)

// NewAppender returns the Appender of a job's key or value, which may be shared.
// Alone says that the line has no other side, and so no room for the value's bytes.
func NewAppender(d *writable.Descriptor, alone bool) (Appender, error) {
	if suitsEncodingJSON(d) {
		return goAppender(d), nil
	}
	class, err := datum.ForDescriptor(d)
	coders := &sync.Pool{New: func() any { return class.NewCoder() }}
	return func(dst, data []byte) ([]byte, bool, error) {
		coder := coders.Get().(*datum.Coder)
		defer coders.Put(coder)
		if alone {
			dst, err := coder.AppendJSON(dst, data)
			return dst, true, err
		}
		return coder.AppendReadableJSON(dst, data)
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

type goEncoder struct {
	*json.Encoder
	text  bytes.Buffer
	value any // points to a value of the Go type
}

func goAppender(d *writable.Descriptor) Appender {
	encoders := &sync.Pool{New: func() any {
		e := &goEncoder{value: reflect.New(d.GoType).Interface()}
		e.Encoder = json.NewEncoder(&e.text)
		e.SetEscapeHTML(false)
		return e
	}}
	return func(dst, data []byte) ([]byte, bool, error) {
		e := encoders.Get().(*goEncoder)
		defer encoders.Put(e)
		e.text.Reset()
		if err := d.DecodeAny(data, e.value); err != nil {
			return dst, true, err
		}
		if err := e.Encode(e.value); err != nil {
			return dst, true, fmt.Errorf("writing a %v: %w", d.GoType, err)
		}
		text := bytes.TrimSuffix(e.text.Bytes(), []byte("\n"))
		if replacesBytes(text) {
			return dst, true, fmt.Errorf("%.200s holds text that is not UTF-8, which JSON cannot; name the input's encoding with --encoding", text)
		}
		return append(dst, text...), true, nil
	}
}

// replacesBytes finds the escape that encoding/json writes only in place of a
// byte that is not UTF-8.
func replacesBytes(text []byte) bool {
	escape := []byte(`\ufffd`)
	return bytes.Contains(text, escape) && bytes.Contains(bytes.ReplaceAll(text, []byte(`\\`), nil), escape)
}
