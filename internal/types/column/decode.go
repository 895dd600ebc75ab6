package column

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/marfil/marfil/internal/conf/limit"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// Decoder adds a serialised value to a vector of its class's type, or leaves the
// vector as it was. It is for one goroutine.
type Decoder func(v *Vector, data []byte) error

// NewDecoder compiles the Decoder of a class. What the compiled steps do not take,
// be it an unusual layout or a fault, goes through a datum.Value.
func NewDecoder(class *datum.Class, coder *datum.Coder) Decoder {
	compiled := compileRead(class.Type, coder, cmp.Or(class.Limits.Depth, limit.Depth))
	return func(v *Vector, data []byte) error {
		if v.Storage == JSON {
			return decodeJSON(coder, v, data)
		}
		rows := v.Len()
		if compiled != nil {
			if compiled(v, data) == len(data) {
				return nil
			}
			v.Truncate(rows)
		}
		value, err := coder.Decode(data)
		if err == nil {
			err = v.Append(coder, value)
		}
		if err != nil {
			v.Truncate(rows)
		}
		return err
	}
}

// NewReadableDecoder is NewDecoder for a table that people read. Its JSON has the
// plain form wherever there is one, also if that would not give the same bytes back.
func NewReadableDecoder(class *datum.Class, coder *datum.Coder) Decoder {
	exact := NewDecoder(class, coder)
	return func(v *Vector, data []byte) error {
		if v.Storage == JSON {
			rows := v.Len()
			if value, err := coder.Decode(data); err == nil && v.Append(coder, value) == nil {
				return nil
			}
			v.Truncate(rows)
		}
		return exact(v, data)
	}
}

// decodeJSON keeps a value that JSON has no plain form for as {"$hex": ...}.
func decodeJSON(coder *datum.Coder, v *Vector, data []byte) (err error) {
	start := len(v.Data)
	if v.Data, err = coder.AppendJSON(v.Data, data); string(v.Data[start:]) == "null" {
		v.Data = v.Data[:start]
		v.AppendNull()
	} else if err == nil {
		v.EndRow()
	}
	return err
}

// readStep adds the value that data starts with, and returns its size or refused.
type readStep func(v *Vector, data []byte) int

const refused = -1

// compileRead returns nil for a type that it has no steps for.
func compileRead(t *shape.Type, coder *datum.Coder, depth int) readStep {
	switch k := t.Kind; {
	case depth <= 0 || !isPlain(t):
		return nil
	case k == shape.Null:
		return func(v *Vector, _ []byte) int { v.AppendNull(); return 0 }
	case k == shape.F32, k == shape.F64:
		return readFloat(k)
	case k == shape.Text, k == shape.Bytes:
		return readString(t.Len)
	case StorageOf(t) == Ints && k < shape.Struct:
		return readInt(k)
	case k == shape.Timestamp:
		return readTimestamp(t.Unit)
	case k == shape.Optional:
		return readOptional(t.TrueIsNull, compileRead(t.Elem, coder, depth))
	case t.Codec == shape.CodecHive:
		return readHiveRow(t, coder)
	case k == shape.Struct, k == shape.List, k == shape.Map:
		return readNested(t, coder, depth-1)
	}
	return nil
}

// isPlain reports whether a type's bytes follow from its kind and a length prefix.
func isPlain(t *shape.Type) bool {
	switch t.Kind {
	case shape.Text, shape.Bytes, shape.List, shape.Map:
		return StorageOf(t) != JSON && t.Len == shape.Length{Prefix: t.Len.Prefix} && (t.Len.Prefix == shape.VInt || t.Len.Prefix == shape.I32)
	}
	return StorageOf(t) != JSON && t.Kind != shape.ULEB
}

// intAt reads an integer of a fixed width, or one of Hadoop's variable ones.
func intAt(k shape.Kind, data []byte) (n int64, size int) {
	switch {
	case k == shape.VInt || k == shape.VLong:
		if len(data) > 0 && int8(data[0]) >= -112 {
			return int64(int8(data[0])), 1
		}
		if n, size, err := writable.ReadVLong(data); err == nil && (k == shape.VLong || n == int64(int32(n))) {
			return n, size
		}
	case len(data) < k.Width():
	case k == shape.I64 || k == shape.U64:
		return int64(binary.BigEndian.Uint64(data)), 8
	case k == shape.I32:
		return int64(int32(binary.BigEndian.Uint32(data))), 4
	case k == shape.U32:
		return int64(binary.BigEndian.Uint32(data)), 4
	case k == shape.I16:
		return int64(int16(binary.BigEndian.Uint16(data))), 2
	case k == shape.U16 || k == shape.Char:
		return int64(binary.BigEndian.Uint16(data)), 2
	case k == shape.I8:
		return int64(int8(data[0])), 1
	case k == shape.U8 || k == shape.Bool && data[0] <= 1:
		return int64(data[0]), 1
	}
	return 0, refused
}

func readInt(k shape.Kind) readStep {
	return func(v *Vector, data []byte) int {
		n, size := intAt(k, data)
		v.Ints = append(v.Ints, n)
		return size
	}
}

func readFloat(k shape.Kind) readStep {
	return func(v *Vector, data []byte) int {
		switch {
		case k == shape.F64 && len(data) >= 8:
			v.Floats = append(v.Floats, math.Float64frombits(binary.BigEndian.Uint64(data)))
			return 8
		case k == shape.F32 && len(data) >= 4:
			v.Floats = append(v.Floats, float64(math.Float32frombits(binary.BigEndian.Uint32(data))))
			return 4
		}
		return refused
	}
}

// lengthAt reads a count of bytes, or of elements that each take one or more.
func lengthAt(prefix shape.Kind, data []byte) (length, size int) {
	n, size := intAt(prefix, data)
	if size == refused || n < 0 || n > int64(len(data)-size) {
		return 0, refused
	}
	return int(n), size
}

func readString(l shape.Length) readStep {
	return func(v *Vector, data []byte) int {
		n, size := lengthAt(l.Prefix, data)
		if size != refused {
			v.AppendBytes(data[size : size+n])
		}
		return size + n
	}
}

// ticksPerSecond has the units that are one count.
var ticksPerSecond = map[shape.Unit]int64{shape.Seconds: 1, shape.Millis: 1e3, shape.Micros: 1e6, shape.Nanos: 1e9}

func readTimestamp(unit shape.Unit) readStep {
	rate := ticksPerSecond[unit]
	if rate == 0 {
		return nil
	}
	tick := 1e9 / rate
	return func(v *Vector, data []byte) int {
		n, size := intAt(shape.I64, data)
		seconds, ticks := n/rate, n%rate
		if ticks < 0 {
			seconds, ticks = seconds-1, ticks+rate
		}
		v.AppendTime(seconds, int32(ticks*tick))
		return size
	}
}

func readOptional(trueIsNull bool, elem readStep) readStep {
	if elem == nil {
		return nil
	}
	return func(v *Vector, data []byte) int {
		if len(data) == 0 {
			return refused
		}
		if (data[0] != 0) == trueIsNull {
			v.AppendNull()
			return 1
		}
		if size := elem(v, data[1:]); size != refused {
			return 1 + size
		}
		return refused
	}
}

func readNested(t *shape.Type, coder *datum.Coder, depth int) readStep {
	var steps []readStep
	for _, child := range childTypes(t) {
		if steps = append(steps, compileRead(child, coder, depth)); steps[len(steps)-1] == nil {
			return nil
		}
	}
	entry := func(v *Vector, data []byte) (at int) {
		for i, step := range steps {
			size := step(v.Children[i], data[at:])
			if size == refused {
				return refused
			}
			at += size
		}
		return at
	}
	if t.Kind == shape.Struct {
		return entry
	}
	return func(v *Vector, data []byte) int {
		n, at := lengthAt(t.Len.Prefix, data)
		for range n {
			size := entry(v, data[at:])
			if size <= 0 {
				return refused
			}
			at += size
		}
		v.EndRow()
		return at
	}
}
