package database

import (
	"cmp"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/layout"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// Side turns the keys, or the values, of records into columns. It is for one goroutine.
type Side struct {
	Columns []Column
	// Append appends the values that Loader.Add takes.
	Append func(row []any, data []byte) ([]any, error)
}

// SideOf gives a struct a column for each field, nothing to NullWritable, and
// anything else one column of the given name.
func SideOf(name string, d *writable.Descriptor) (*Side, error) {
	if d.GoType == nil {
		class, err := datum.Resolve(d.Class, d.Schema, nil)
		if err != nil {
			return nil, err
		}
		columns := datum.Columns("", class.Type)
		if columns[0].Field < 0 {
			columns[0].Name = name
		}
		if class.Type.Kind == shape.Null {
			columns = nil
		}
		return SideOfClass(class, columns), nil
	}
	fields, err := Fields(d.GoType)
	side := new(Side)
	var getters []getter
	for _, f := range fields {
		kind, get := getterOf(f.node)
		side.Columns, getters = append(side.Columns, Column{cmp.Or(f.Name, name), shape.Of(kind)}), append(getters, get)
	}
	target := reflect.New(d.GoType)
	side.Append = func(row []any, data []byte) ([]any, error) {
		target.Elem().SetZero()
		if err := d.DecodeAny(data, target.Interface()); err != nil {
			return row, err
		}
		for i, f := range fields {
			value, err := getters[i](f.in(target.Elem()))
			if err != nil {
				return row, fmt.Errorf("column %s: %w", side.Columns[i].Name, err)
			}
			row = append(row, value)
		}
		return row, nil
	}
	return side, err
}

func valuates(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[driver.Valuer]())
}

type getter func(reflect.Value) (any, error)

var columnKinds = map[layout.Kind]shape.Kind{
	layout.Bool: shape.Bool, layout.Int8: shape.I8, layout.Int16: shape.I16, layout.Int32: shape.I32, layout.Int64: shape.I64,
	layout.Uint8: shape.U8, layout.Uint16: shape.U16, layout.Uint32: shape.U32, layout.Uint64: shape.U64,
	layout.VInt: shape.I32, layout.VLong: shape.I64, layout.Float32: shape.F32, layout.Float64: shape.F64,
	layout.Text: shape.Text, layout.UTF: shape.Text, layout.UTF8: shape.Text,
	layout.Bytes: shape.Bytes, layout.Fixed: shape.Bytes, layout.MD5: shape.Bytes, layout.Time: shape.Timestamp,
}

func getterOf(n *layout.Node) (shape.Kind, getter) {
	kind, isPlain := columnKinds[n.Kind]
	switch {
	case isSQLNull(n):
		kind, get := getterOf(n.Fields[0].Node)
		return kind, func(v reflect.Value) (any, error) {
			if !v.Field(1).Bool() {
				return nil, nil
			}
			return get(v.Field(0))
		}
	case valuates(n.Type):
		return shape.Text, func(v reflect.Value) (any, error) { return v.Addr().Interface().(driver.Valuer).Value() }
	case n.Kind == layout.Optional:
		kind, get := getterOf(n.Elem)
		return kind, func(v reflect.Value) (any, error) {
			if v.IsNil() {
				return nil, nil
			}
			return get(v.Elem())
		}
	case isPlain:
		return kind, func(v reflect.Value) (any, error) { return plainValue(v), nil }
	}
	return shape.Text, func(v reflect.Value) (any, error) {
		text, err := json.Marshal(v.Addr().Interface())
		return string(text), err
	}
}

func plainValue(v reflect.Value) any {
	switch kind := v.Kind(); {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return v.Uint()
	case kind == reflect.Float32:
		return float32(v.Float())
	case kind == reflect.Float64:
		return v.Float()
	case kind == reflect.Bool:
		return v.Bool()
	case kind == reflect.String:
		return v.String()
	case kind == reflect.Slice:
		return v.Bytes()
	case kind == reflect.Array:
		return append([]byte{}, v.Bytes()...)
	}
	return v.Interface()
}

// SideOfClass writes the given columns of a class that is known at run time.
func SideOfClass(class *datum.Class, columns []datum.Column) *Side {
	side, coder := new(Side), class.NewCoder()
	for _, c := range columns {
		side.Columns = append(side.Columns, Column{c.Name, c.Type})
	}
	side.Append = func(row []any, data []byte) ([]any, error) {
		if len(columns) == 0 {
			return row, nil
		}
		whole, err := coder.Decode(data)
		if err != nil && columns[0].Field < 0 && errors.Is(err, datum.ErrUnknownClass) {
			text, err := coder.AppendJSON(nil, data)
			return append(row, string(text)), err
		}
		for i := 0; i < len(columns) && err == nil; i++ {
			var value any
			value, err = fromDatum(coder, columns[i].Type, columns[i].Of(whole))
			row = append(row, value)
		}
		return row, err
	}
	return side
}

func fromDatum(coder *datum.Coder, t *shape.Type, v *datum.Value) (any, error) {
	switch kind := t.Logical().Kind; {
	case v.Null:
		return nil, nil
	case kind == shape.Bool:
		return v.Int != 0, nil
	case kind == shape.U64 || kind == shape.ULEB:
		return uint64(v.Int), nil
	case kind.IsInteger():
		return v.Int, nil
	case kind == shape.F32:
		return float32(v.Float), nil
	case kind == shape.F64:
		return v.Float, nil
	case kind == shape.Bytes:
		return append([]byte{}, v.Bytes...), nil
	case kind == shape.Date:
		return (&datum.Value{Int: v.Days() * 24 * 60 * 60}).Time(), nil
	case kind == shape.Timestamp || kind == shape.Time:
		return v.Time(), nil
	}
	text, err := coder.AppendCell(nil, t, v)
	return string(text), err
}

// ToDatum makes v a driver's value, as one of type t.
func ToDatum(coder *datum.Coder, t *shape.Type, value any, v *datum.Value) error {
	view := t.Logical()
	n, isInteger := value.(int64)
	f, isFloat := value.(float64)
	switch *v = (datum.Value{}); {
	case value == nil:
		v.Null = true
	case isInteger && (view.Kind == shape.I64 || view.Kind == shape.I32):
		v.Int = n
	case isFloat && (view.Kind == shape.F64 || view.Kind == shape.F32):
		v.Float = f
	case view.Kind == shape.Bytes || view.Kind == shape.Text:
		v.Bytes = asBytes(value)
	case view.Kind == shape.Timestamp || view.Kind == shape.Date:
		instant, err := asTime(value)
		if err != nil {
			return fmt.Errorf("%.60q: %w", AsText(value), err)
		}
		v.SetTime(instant)
	case view.Kind == shape.Decimal && (isInteger || isFloat):
		// SQLite drops the zeros of 12.50.
		text := AsText(value)
		if isFloat {
			text = strconv.FormatFloat(f, 'f', -1, 64)
		}
		whole, fraction, _ := strings.Cut(text, ".")
		fraction += strings.Repeat("0", max(0, view.Scale-len(fraction)))
		return coder.ParseCell(t, []byte(whole+"."+fraction), v)
	default:
		return coder.ParseCell(t, asBytes(value), v)
	}
	return nil
}
