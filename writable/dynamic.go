package writable

// This file serves the classes that name the class of each value they hold.

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/marfil/marfil/internal/types/javatext"
)

// dynamic is a value whose type is known only at run time.
type dynamic struct {
	*compiled
	value address
}

func dynamicOf(v any) (dynamic, error) {
	if v == nil {
		return dynamic{}, errors.New("nil has no Java class: use writable.Null{}")
	}
	c, err := compiledFor(reflect.TypeOf(v))
	if err != nil {
		return dynamic{}, err
	}
	pointer := reflect.New(c.node.Type)
	pointer.Elem().Set(reflect.ValueOf(v))
	return dynamic{c, addressIn(pointer)}, nil
}

func (e *Encoder) dynamic(v dynamic) {
	if e.err == nil {
		e.keep(v.codec.encode(e.buf, v.value, e.depth))
	}
}

// instance writes a value of any class.
func (e *Encoder) instance(v any) {
	item, err := dynamicOf(v)
	e.Fail(err)
	e.dynamic(item)
}

func (e *Encoder) legacyString(s string) { e.keep(javatext.AppendUTF(e.buf, s, true)) }

func (d *Decoder) legacyString() string { return fromUTF(d.arena, d.take(cutUTF(d.rest))) }

func (d *Decoder) valueOf(t reflect.Type) any {
	pointer := reflect.New(t)
	d.Value(pointer.Interface())
	return pointer.Elem().Interface()
}

// instance reads a value of the named class.
func (d *Decoder) instance(class string) any {
	c, ok := compiledClass(class)
	if !ok {
		d.Fail(fmt.Errorf("it holds a value of the unknown class %q, whose length is not stored", class))
		return nil
	}
	return d.valueOf(c.node.Type)
}

// serialise returns the codec and bytes of v, for methods that have no way to fail.
func serialise(v any) (codec, []byte, bool) {
	d, err := dynamicOf(v)
	if err != nil {
		return nil, nil, false
	}
	data, err := d.codec.encode(nil, d.value, stackDepth)
	return d.codec, data, err == nil
}

// javaString is toString for a value of any class.
func javaString(v any) string {
	if s, ok := v.(fmt.Stringer); ok && isContainer(v) {
		return s.String()
	}
	c, data, ok := serialise(v)
	if !ok {
		return fmt.Sprint(v)
	}
	text, _ := c.print(nil, data)
	return frozen(text)
}

// javaHash is hashCode for a value of any class.
func javaHash(v any) (h int32) {
	if container, ok := v.(hasher); ok && isContainer(v) {
		return container.Hash()
	}
	if c, data, ok := serialise(v); ok {
		h, _ = c.hash(data)
	}
	return h
}

// isContainer picks the types that would be serialised anew at every level of
// their nesting if their methods were not called directly.
func isContainer(v any) bool {
	switch v.(type) {
	case Map, SortedMap, Object:
		return true
	}
	return false
}
