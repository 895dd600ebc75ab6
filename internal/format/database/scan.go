package database

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/types/layout"
)

// Field is the part of a Go value that one column holds.
type Field struct {
	// Name is empty for a value that is a single column.
	Name  string
	node  *layout.Node
	index int
}

// Fields returns a field for each of a struct's, or one for any other type.
func Fields(t reflect.Type) ([]Field, error) {
	node, err := layout.Of(t)
	if err != nil || node.Kind == layout.Null {
		return nil, err
	}
	if node.Kind != layout.Struct || scans(t) || valuates(t) {
		return []Field{{node: node, index: -1}}, nil
	}
	fields := make([]Field, len(node.Fields))
	for i, f := range node.Fields {
		fields[i] = Field{f.Name, f.Node, f.Index}
	}
	return fields, nil
}

func (f Field) in(record reflect.Value) reflect.Value {
	if f.index < 0 {
		return record
	}
	return record.Field(f.index)
}

func scans(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[sql.Scanner]())
}

// isSQLNull is true of sql.NullString and its kin: a value, then Valid.
func isSQLNull(n *layout.Node) bool {
	return n.Kind == layout.Struct && len(n.Fields) == 2 && n.Type.PkgPath() == "database/sql"
}

// Setter returns a function that stores a driver's value in the field of a zero record.
// The spelling is that of property.JSONBytes.
func (f Field) Setter(spelling string) func(record reflect.Value, value any) error {
	set := setter(f.node, spelling)
	return func(record reflect.Value, value any) error { return set(f.in(record), value) }
}

func setter(n *layout.Node, spelling string) func(dst reflect.Value, value any) error {
	switch {
	case isSQLNull(n):
		set := setter(n.Fields[0].Node, spelling)
		return func(dst reflect.Value, value any) error {
			if value == nil {
				return nil
			}
			dst.Field(1).SetBool(true)
			return set(dst.Field(0), value)
		}
	case scans(n.Type):
		return func(dst reflect.Value, value any) error { return dst.Addr().Interface().(sql.Scanner).Scan(value) }
	case n.Kind == layout.Optional:
		set := setter(n.Elem, spelling)
		return func(dst reflect.Value, value any) error {
			if value == nil {
				return nil
			}
			dst.Set(reflect.New(n.Type.Elem()))
			return set(dst.Elem(), value)
		}
	}
	nestsBytes := n.Kind != layout.Bytes && holdsBytes(n)
	return func(dst reflect.Value, value any) (err error) {
		if value == nil {
			return fmt.Errorf("NULL does not fit %s; make the field a *%[1]s", n.Type)
		}
		cell := value
		if nestsBytes {
			cell, err = withBase64(n, asBytes(value), spelling)
		}
		if err == nil {
			err = setPresent(n.Kind, dst, cell)
		}
		if err != nil {
			return fmt.Errorf("%.60q does not fit %s: %w", AsText(value), n.Type, err)
		}
		return nil
	}
}

func setPresent(kind layout.Kind, dst reflect.Value, value any) error {
	switch {
	case kind == layout.Time:
		t, err := asTime(value)
		dst.Set(reflect.ValueOf(t).Convert(dst.Type()))
		return err
	case kind == layout.Bool:
		b, err := asBool(value)
		dst.SetBool(b)
		return err
	case dst.Kind() == reflect.String:
		dst.SetString(AsText(value))
	case kind == layout.Bytes:
		b := asBytes(value)
		dst.SetBytes(b[:len(b):len(b)])
	case kind == layout.Fixed || kind == layout.MD5:
		b := asBytes(value)
		if copy(dst.Bytes(), b); len(b) != dst.Len() {
			return fmt.Errorf("it has %d bytes", len(b))
		}
	case dst.CanInt() || dst.CanUint() || dst.CanFloat():
		return setNumber(dst, value)
	default:
		return json.Unmarshal(asBytes(value), dst.Addr().Interface())
	}
	return nil
}

func setNumber(dst reflect.Value, value any) (err error) {
	if n, ok := value.(int64); ok && dst.CanInt() && !dst.OverflowInt(n) {
		dst.SetInt(n)
		return nil
	}
	if f, ok := value.(float64); ok && dst.CanFloat() && !dst.OverflowFloat(f) {
		dst.SetFloat(f)
		return nil
	}
	text, bits := strings.TrimSpace(AsText(value)), dst.Type().Bits()
	if whole, fraction, _ := strings.Cut(text, "."); strings.Trim(fraction, "0") == "" {
		text = whole
	}
	var (
		i int64
		u uint64
		f float64
	)
	switch {
	case dst.CanInt():
		i, err = strconv.ParseInt(text, 10, bits)
		dst.SetInt(i)
	case dst.CanUint():
		u, err = strconv.ParseUint(text, 10, bits)
		dst.SetUint(u)
	default:
		f, err = strconv.ParseFloat(text, bits)
		dst.SetFloat(f)
	}
	return errors.Unwrap(err)
}

// AsText returns a driver's value as text that loses nothing.
func AsText(value any) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case string:
		return v
	case []byte:
		return string(v)
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		if abs := math.Abs(v); 1e-6 <= abs && abs < 1e21 {
			return strconv.FormatFloat(v, 'f', -1, 64)
		}
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

func asBytes(value any) []byte {
	if b, ok := value.([]byte); ok {
		return b
	}
	return []byte(AsText(value))
}

func asBool(value any) (bool, error) {
	text := AsText(value)
	// MySQL sends a BIT(1) as one byte.
	if text == "\x00" || text == "\x01" {
		return text == "\x01", nil
	}
	b, err := strconv.ParseBool(text)
	return b, errors.Unwrap(err)
}

// timeLayouts are MySQL's and SQLite's forms, and what Go's SQLite drivers write.
var timeLayouts = []string{
	time.DateTime, time.DateOnly, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04", "2006-01-02 15:04Z07:00", "2006-01-02 15:04:05 -0700 MST",
}

// asTime takes a time without a zone to be in UTC.
func asTime(value any) (time.Time, error) {
	if t, ok := value.(time.Time); ok {
		return t.UTC(), nil
	}
	text, _, _ := strings.Cut(AsText(value), " m=")
	if day := len(time.DateOnly); len(text) > day && text[day] == 'T' {
		text = text[:day] + " " + text[day+1:]
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, errors.New("it is not a date such as 2024-01-31 or 2024-01-31 13:45:00")
}
