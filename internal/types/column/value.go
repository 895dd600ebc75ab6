package column

import (
	"slices"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// Append adds a decoded value. The coder is used for the storage JSON. After an
// error the vector holds a half-made row.
func (v *Vector) Append(coder *datum.Coder, value *datum.Value) (err error) {
	switch {
	case value.Null:
		v.AppendNull()
	case v.Storage == Ints:
		v.Ints = append(v.Ints, value.Int)
	case v.Storage == Floats:
		v.Floats = append(v.Floats, value.Float)
	case v.Storage == Times:
		v.AppendTime(value.Int, int32(value.Time().Nanosecond()))
	case v.Storage == Bytes:
		v.AppendBytes(value.Bytes)
	case v.Storage == JSON:
		v.Data, err = coder.AppendValueJSON(v.Data, v.Type, value)
		v.EndRow()
	default:
		for i := 0; i < len(value.Items) && err == nil; i++ {
			err = v.Children[i%len(v.Children)].Append(coder, &value.Items[i])
		}
		if v.Storage != Struct {
			v.EndRow()
		}
	}
	return err
}

// Value makes value a row. It points into the vector, and reuses the memory of
// the items that value had. The coder is used for the storage JSON.
func (v *Vector) Value(coder *datum.Coder, row int, value *datum.Value) error {
	items := value.Items[:0]
	*value = datum.Value{}
	switch {
	case v.IsNull(row) || v.Type.Kind == shape.Null:
		value.Null = true
	case v.Storage == Ints:
		value.Int = v.Ints[row]
	case v.Storage == Floats:
		value.Float = v.Floats[row]
	case v.Storage == Times:
		value.SetTime(v.Time(row))
	case v.Storage == Bytes:
		value.Bytes = v.Bytes(row)
	case v.Storage == JSON:
		return coder.ParseJSON(v.Type, v.Bytes(row), value)
	default:
		start, end, width := row, row+1, len(v.Children)
		if v.Storage != Struct {
			start, end = v.Offsets[row], v.Offsets[row+1]
		}
		value.Items = slices.Grow(items, (end-start)*width)[:(end-start)*width]
		for i := range value.Items {
			if err := v.Children[i%width].Value(coder, start+i/width, &value.Items[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
