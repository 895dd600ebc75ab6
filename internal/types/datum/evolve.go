package datum

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// Converter appends a serialised value in another layout. It may be called
// concurrently. A nil Converter means that the bytes are the same.
type Converter func(dst, data []byte) ([]byte, error)

// Stamp returns the schema to store for the values that d describes, or "" if
// their class is built in or encodes itself.
func Stamp(d *writable.Descriptor) string {
	k, err := ForDescriptor(d)
	if err != nil {
		return d.Schema
	}
	return k.Stored()
}

// ForDescriptor returns the class of the values that d describes. It is unknown
// for a Go type that encodes itself.
func ForDescriptor(d *writable.Descriptor) (*Class, error) {
	if d.GoType == nil || d.Schema != "" {
		return Resolve(d.Class, d.Schema, nil)
	}
	t, err := shape.FromGo(d.GoType)
	if err != nil {
		return newClass(d.Class, unknownType, nil), nil
	}
	if builtin, ok := shape.Builtin(d.Class); ok && t.Kind != shape.Struct {
		if p := newPlanner(true); p.plan(t, builtin) != nil && !p.changed {
			t = builtin
		}
	}
	return ForType(d.Class, t), nil
}

// Adapt is Convert to the layout of a descriptor, such as that of a Go type.
func Adapt(from *Class, to *writable.Descriptor) (Converter, error) {
	target, err := ForDescriptor(to)
	if err != nil {
		return nil, err
	}
	return Convert(from, target)
}

// Convert returns the way from one version of a class to another, matching
// fields by name. It drops the fields that to lacks, gives zero to those that
// from lacks, and refuses a change that could alter a value. If either class is
// unknown, nothing can be compared and the bytes stay as they are.
func Convert(from, to *Class) (Converter, error) { return convert(from, to, false) }

// Merge is Convert for records that join those of another file, so it also
// refuses to drop a field.
func Merge(from, to *Class) (Converter, error) { return convert(from, to, true) }

func convert(from, to *Class, keepAll bool) (Converter, error) {
	// A schema on a built-in class, as for Hive's rows, only looks inside it.
	if !from.Known() || !to.Known() || from.Name == to.Name && to.isBuiltin() {
		return nil, nil
	}
	p := newPlanner(keepAll)
	steps := p.plan(from.Type, to.Type)
	if err := p.finish(); err != nil {
		return nil, fmt.Errorf("cannot convert %s safely: %w", from.Name, err)
	}
	if !p.changed {
		return nil, nil
	}
	return func(dst, data []byte) ([]byte, error) {
		c := from.borrowCoder()
		defer from.coders.Put(c)
		v, err := c.Decode(data)
		if err != nil {
			return dst, err
		}
		c.used, c.out = 0, dst
		if c.apply(steps, v); c.err == nil {
			c.write(to.Type, v)
		}
		return c.result(dst)
	}, nil
}

// apply changes v in place to a value of the plan's target.
func (c *Coder) apply(p *plan, v *Value) {
	if v.Null || c.err != nil {
		return
	}
	switch from, to := p.from.Kind, p.to.Kind; {
	case to == shape.Struct && p.fields != nil:
		old := v.Items
		v.Items = c.items(len(p.fields))
		for i := range v.Items {
			if f := &p.fields[i]; f.plan == nil {
				v.Items[i] = f.zero
			} else {
				v.Items[i] = old[f.source]
				c.apply(f.plan, &v.Items[i])
			}
		}
	case p.items != nil:
		for i := range v.Items {
			c.apply(p.items[i%len(p.items)], &v.Items[i])
		}
	case from == shape.Char && isString(to):
		v.Bytes = c.keep(utf8.AppendRune(c.arena, rune(v.Int)))
	case from.IsInteger() && (to == shape.F32 || to == shape.F64):
		v.Float = float64(v.Int)
	}
}

// Zero returns the value that a new field takes, which is Go's zero value: null
// where t allows it.
func Zero(t *shape.Type) Value {
	budget := Limits{}.withDefaults().Items
	return zero(t, &budget)
}

// zero stops early, with a value that will not encode, when the budget is spent.
func zero(t *shape.Type, budget *int) (v Value) {
	if t.Nullable() {
		return Value{Null: true}
	}
	t = t.Logical()
	n := len(t.Fields) + t.Len.Fixed*stride(t)
	if *budget -= n; *budget < 0 {
		return v
	}
	switch {
	case isString(t.Kind):
		v.Bytes = make([]byte, n)
	case t.Kind == shape.Decimal:
		v.Bytes = appendDecimal(nil, false, []byte("0"), int64(t.Scale))
	case t.Kind == shape.Timestamp && hasNanosField(t.Unit):
		v.SetTime(time.Time{})
	case t.Kind >= shape.Struct:
		v.Items = make([]Value, n)
		for i := range v.Items {
			v.Items[i] = zero(itemType(t, i), budget)
		}
	}
	return v
}
