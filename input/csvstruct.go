package input

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/csv"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/layout"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// cellDecoder sets a field, which is zero, from a cell. That is nil if it holds nothing.
type cellDecoder func(field reflect.Value, cell []byte, spelling csv.Spelling) error

// field is a field of the struct T, which is read from cells.
type field[T any] struct {
	name             string
	index            int
	isText, nullable bool
	// plain may be nil. What it leaves goes to decode.
	plain  plainFiller[T]
	decode cellDecoder
}

func structFields[T any]() (fields []field[T], _ error) {
	node, err := layout.Of(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	if node.Kind != layout.Struct {
		return nil, fmt.Errorf("CSV is read into a struct with exported fields, which %v is not", node.Type)
	}
	for i, f := range node.Fields {
		decode := decoderFor(f.Node, writtenDecoder[T](node, i))
		if decode == nil {
			return nil, fmt.Errorf("field %s of %v: a CSV cell cannot be read as %v", f.GoName, node.Type, f.Type)
		}
		fields = append(fields, field[T]{
			name: f.Name, index: f.Index, isText: f.Type.Kind() == reflect.String, nullable: f.Kind == layout.Optional,
			plain: newPlainFiller[T](f.Type, f.Offset), decode: decode,
		})
	}
	return fields, nil
}

// fill sets the field in each record, and returns how many cells were good.
func (f *field[T]) fill(batch []task.Record[int64, T], cells [][]byte, spelling csv.Spelling) (int, error) {
	for n := 0; ; n++ {
		if f.plain != nil {
			n += f.plain(batch[n:], cells[n:], spelling)
		}
		if n == len(cells) {
			return n, nil
		}
		if err := f.set(&batch[n].Value, cells[n], spelling); err != nil {
			return n, err
		}
	}
}

func (f *field[T]) set(v *T, cell []byte, spelling csv.Spelling) error {
	return f.decode(reflect.ValueOf(v).Elem().Field(f.index), cell, spelling)
}

// folderFields are the fields that take their values from the names of a file's folders.
type folderFields[T any] []func(*T)

func (folders *folderFields[T]) add(file format.File, f field[T], cell []byte) error {
	var first T
	if err := f.set(&first, cell, csv.Spelling{}); err != nil {
		return file.Wrap(fmt.Errorf("the folder of the column %q: %w", f.name, err))
	}
	set := func(v *T) { _ = f.set(v, cell, csv.Spelling{}) } // as it went the first time
	if value := reflect.ValueOf(&first).Elem().Field(f.index); mem.Immutable(value.Type()) {
		set = func(v *T) { reflect.ValueOf(v).Elem().Field(f.index).Set(value) }
	}
	*folders = append(*folders, set)
	return nil
}

func (folders folderFields[T]) set(v *T) {
	for _, set := range folders {
		set(v)
	}
}

func (folders folderFields[T]) fill(batch []task.Record[int64, T]) {
	for i := 0; i < len(batch) && len(folders) > 0; i++ {
		folders.set(&batch[i].Value)
	}
}

// decoderFor returns nil for a type that no cell can hold. Written, which may be
// nil, reads a nested value.
func decoderFor(node *layout.Node, written cellDecoder) cellDecoder {
	isBytes := func(n *layout.Node) bool {
		return n.Kind == layout.Bytes || n.Kind == layout.Fixed || n.Kind == layout.MD5
	}
	switch zero := reflect.Zero(node.Type); {
	case zero.Kind() == reflect.String:
		return decodeString
	case zero.Kind() == reflect.Bool:
		return decodeBool
	case zero.CanInt():
		return decodeInt
	case zero.CanUint():
		return decodeUint
	case zero.CanFloat():
		return decodeFloat
	case node.Type == reflect.TypeFor[time.Time]():
		return decodeTime
	case isBytes(node):
		return decodeHex
	case node.Kind == layout.Optional && !node.Recursive:
		return optionalDecoder(node.Elem, written)
	case node.Any(func(n *layout.Node) bool { return isBytes(n) || n.Kind == layout.Hidden }):
		return written // encoding/json would take our hex for base64
	}
	return func(field reflect.Value, cell []byte, spelling csv.Spelling) error {
		err := decodeJSON(field, cell, spelling)
		if err != nil && written != nil && written(field, cell, spelling) == nil {
			return nil
		}
		return err
	}
}

func optionalDecoder(elem *layout.Node, written cellDecoder) cellDecoder {
	decode := decoderFor(elem, written)
	if decode == nil {
		return nil
	}
	canBeEmpty := elem.Type.Kind() == reflect.String || elem.Kind == layout.Bytes
	return func(field reflect.Value, cell []byte, spelling csv.Spelling) error {
		if cell == nil || len(cell) == 0 && !canBeEmpty {
			return nil
		}
		field.Set(reflect.New(elem.Type))
		return decode(field.Elem(), cell, spelling)
	}
}

// writtenDecoder reads a field of T, or what it points to, as output.CSV writes
// it. It is nil if T has no schema.
func writtenDecoder[T any](node *layout.Node, i int) cellDecoder {
	typ, typeErr := writable.Of[T]()
	t, shapeErr := shape.FromGo(node.Type)
	if typeErr != nil || shapeErr != nil || len(t.Fields) != len(node.Fields) {
		return nil
	}
	blank, blankErr := typ.Append(nil, new(T))
	coders := sync.Pool{New: func() any { return datum.ForType("", t).NewCoder() }}
	return func(field reflect.Value, cell []byte, _ csv.Spelling) error {
		if len(cell) == 0 {
			return nil
		}
		coder := coders.Get().(*datum.Coder)
		defer coders.Put(coder)
		whole, err := coder.Decode(blank)
		if err = errors.Join(blankErr, err); err == nil {
			err = coder.ParseCell(t.Fields[i].Type, cell, &whole.Items[i])
		}
		if err != nil {
			return err
		}
		var v T
		data, err := coder.Append(nil, whole)
		if err == nil {
			err = typ.Decode(nil, data, &v)
		}
		value := reflect.ValueOf(&v).Elem().Field(node.Fields[i].Index)
		for value.IsValid() && value.Type() != field.Type() {
			value = value.Elem()
		}
		if value.IsValid() {
			field.Set(value)
		}
		return err
	}
}

func decodeString(field reflect.Value, cell []byte, _ csv.Spelling) error {
	field.SetString(string(cell))
	return nil
}

func decodeBool(field reflect.Value, cell []byte, spelling csv.Spelling) error {
	b, err := spelling.Bool(string(cell))
	field.SetBool(b)
	return err
}

func decodeInt(field reflect.Value, cell []byte, spelling csv.Spelling) error {
	n, err := spelling.Int(string(cell), field.Type().Bits())
	field.SetInt(n)
	return err
}

func decodeUint(field reflect.Value, cell []byte, spelling csv.Spelling) error {
	n, err := spelling.Uint(string(cell), field.Type().Bits())
	field.SetUint(n)
	return err
}

func decodeFloat(field reflect.Value, cell []byte, spelling csv.Spelling) error {
	f, err := spelling.Float(string(cell), field.Type().Bits())
	field.SetFloat(f)
	return err
}

func decodeTime(field reflect.Value, cell []byte, spelling csv.Spelling) (err error) {
	*field.Addr().Interface().(*time.Time), err = spelling.Time(string(cell))
	return err
}

func decodeHex(field reflect.Value, cell []byte, _ csv.Spelling) error {
	b, err := hex.DecodeString(string(cell))
	switch {
	case err != nil:
		return fmt.Errorf("%.60q is not hex", cell)
	case field.Kind() == reflect.Slice:
		field.SetBytes(b[:len(b):len(b)])
	case len(b) != field.Len():
		return fmt.Errorf("%.60q is not %d bytes of hex", cell, field.Len())
	default:
		copy(field.Bytes(), b)
	}
	return nil
}

func decodeJSON(field reflect.Value, cell []byte, _ csv.Spelling) error {
	if len(cell) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(cell))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(field.Addr().Interface())
	if err == nil && len(bytes.TrimSpace(cell[decoder.InputOffset():])) > 0 {
		err = errors.New("more follows the first value")
	}
	if err != nil {
		return fmt.Errorf("%.60q is not JSON for a %v: %w", cell, field.Type(), err)
	}
	return nil
}
