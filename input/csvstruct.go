package input

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/format/csvfile"
	"github.com/marfil/marfil/internal/types/layout"
)

// cellDecoder sets a field, which is zero, from a cell.
type cellDecoder func(field reflect.Value, cell csvfile.Cell, spelling csvfile.Spelling) error

// structColumns returns the columns that T needs, and the way to decode a file's rows.
func structColumns[T any]() (columns []string, bind func(*csvfile.Reader) (rowDecoder[T], error), err error) {
	node, err := layout.Of(reflect.TypeFor[T]())
	if err != nil {
		return nil, nil, err
	}
	if node.Kind != layout.Struct {
		return nil, nil, fmt.Errorf("CSV is read into a struct with exported fields, which %v is not", node.Type)
	}
	decoders := make([]cellDecoder, len(node.Fields))
	for i, field := range node.Fields {
		if decoders[i] = decoderFor(field.Node); decoders[i] == nil {
			return nil, nil, fmt.Errorf("field %s of %v: a CSV cell cannot be read as %v", field.GoName, node.Type, field.Type)
		}
		columns = append(columns, field.Name)
	}
	return columns, func(rows *csvfile.Reader) (rowDecoder[T], error) {
		indexes, err := rows.Find(columns)
		spellings := make([]csvfile.Spelling, len(indexes))
		for i, column := range indexes {
			if node.Fields[i].Type.Kind() != reflect.String {
				spellings[i] = rows.Spelling(column)
			}
		}
		return func(cells []csvfile.Cell, v *T) error {
			value := reflect.ValueOf(v).Elem()
			value.SetZero()
			for i, column := range indexes {
				if err := decoders[i](value.Field(node.Fields[i].Index), cells[column], spellings[i]); err != nil {
					return fmt.Errorf("column %q: %w", rows.Header[column], err)
				}
			}
			return nil
		}, err
	}, nil
}

// decoderFor returns nil for a type that no cell can hold.
func decoderFor(node *layout.Node) cellDecoder {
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
		return optionalDecoder(node.Elem)
	case node.Any(func(n *layout.Node) bool { return isBytes(n) || n.Kind == layout.Hidden }):
		return nil // encoding/json would take our hex for base64
	}
	return decodeJSON
}

func optionalDecoder(elem *layout.Node) cellDecoder {
	decode := decoderFor(elem)
	if decode == nil {
		return nil
	}
	canBeEmpty := elem.Type.Kind() == reflect.String || elem.Kind == layout.Bytes
	return func(field reflect.Value, cell csvfile.Cell, spelling csvfile.Spelling) error {
		if cell.Text == "" && (!cell.Quoted || !canBeEmpty) {
			return nil
		}
		field.Set(reflect.New(elem.Type))
		return decode(field.Elem(), cell, spelling)
	}
}

func decodeString(field reflect.Value, cell csvfile.Cell, _ csvfile.Spelling) error {
	field.SetString(cell.Text)
	return nil
}

func decodeBool(field reflect.Value, cell csvfile.Cell, spelling csvfile.Spelling) error {
	b, err := spelling.Bool(cell.Text)
	field.SetBool(b)
	return err
}

func decodeInt(field reflect.Value, cell csvfile.Cell, spelling csvfile.Spelling) error {
	n, err := spelling.Int(cell.Text, field.Type().Bits())
	field.SetInt(n)
	return err
}

func decodeUint(field reflect.Value, cell csvfile.Cell, spelling csvfile.Spelling) error {
	n, err := spelling.Uint(cell.Text, field.Type().Bits())
	field.SetUint(n)
	return err
}

func decodeFloat(field reflect.Value, cell csvfile.Cell, spelling csvfile.Spelling) error {
	f, err := spelling.Float(cell.Text, field.Type().Bits())
	field.SetFloat(f)
	return err
}

func decodeTime(field reflect.Value, cell csvfile.Cell, spelling csvfile.Spelling) (err error) {
	*field.Addr().Interface().(*time.Time), err = spelling.Time(cell.Text)
	return err
}

func decodeHex(field reflect.Value, cell csvfile.Cell, _ csvfile.Spelling) error {
	b, err := hex.DecodeString(cell.Text)
	switch {
	case err != nil:
		return fmt.Errorf("%.60q is not hex", cell.Text)
	case field.Kind() == reflect.Slice:
		field.SetBytes(b[:len(b):len(b)])
	case len(b) != field.Len():
		return fmt.Errorf("%.60q is not %d bytes of hex", cell.Text, field.Len())
	default:
		copy(field.Bytes(), b)
	}
	return nil
}

func decodeJSON(field reflect.Value, cell csvfile.Cell, _ csvfile.Spelling) error {
	if cell.Text == "" {
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(cell.Text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(field.Addr().Interface())
	if err == nil && strings.TrimSpace(cell.Text[decoder.InputOffset():]) != "" {
		err = errors.New("more follows the first value")
	}
	if err != nil {
		return fmt.Errorf("%.60q is not JSON for a %v: %w", cell.Text, field.Type(), err)
	}
	return nil
}
