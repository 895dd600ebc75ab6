package column

import (
	"encoding/binary"
	"math"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// Encoder appends a row of a vector, serialised. It is for one goroutine.
type Encoder func(dst []byte, v *Vector, row int) ([]byte, error)

// NewEncoder compiles the Encoder of a class, as NewDecoder does its Decoder.
func NewEncoder(class *datum.Class, coder *datum.Coder) Encoder {
	compiled := compileWrite(class.Type)
	var value datum.Value
	return func(dst []byte, v *Vector, row int) ([]byte, error) {
		if compiled != nil {
			if out, ok := compiled(dst, v, row); ok {
				return out, nil
			}
		}
		if v.Storage == JSON && v.IsNull(row) {
			return coder.FromJSON(dst, []byte("null"))
		} else if v.Storage == JSON {
			return coder.FromJSON(dst, v.Bytes(row))
		}
		coder.Reset()
		if err := v.Value(coder, row, &value); err != nil {
			return dst, err
		}
		return coder.Append(dst, &value)
	}
}

type writeStep func(dst []byte, v *Vector, row int) (_ []byte, ok bool)

func compileWrite(t *shape.Type) writeStep {
	switch {
	case t.Kind == shape.Null:
		return func(dst []byte, _ *Vector, _ int) ([]byte, bool) { return dst, true }
	case !isPlain(t):
		return nil
	case t.Kind == shape.Optional:
		return writeOptional(t.TrueIsNull, compileWrite(t.Elem))
	case t.Kind == shape.Struct, t.Kind == shape.List, t.Kind == shape.Map:
		return writeNested(t)
	}
	return writeScalar(t)
}

func appendInt(dst []byte, k shape.Kind, n int64) []byte {
	switch k.Width() {
	case 0:
		return writable.AppendVLong(dst, n)
	case 1:
		return append(dst, byte(n))
	case 2:
		return binary.BigEndian.AppendUint16(dst, uint16(n))
	case 4:
		return binary.BigEndian.AppendUint32(dst, uint32(n))
	}
	return binary.BigEndian.AppendUint64(dst, uint64(n))
}

func writeScalar(t *shape.Type) writeStep {
	switch k := t.Kind; {
	case k.IsInteger() || k == shape.Bool:
		least, greatest := k.Range()
		return func(dst []byte, v *Vector, row int) ([]byte, bool) {
			n := v.Ints[row]
			return appendInt(dst, k, n), !v.IsNull(row) && (k == shape.U64 || n >= least && n <= int64(greatest))
		}
	case k == shape.F64:
		return func(dst []byte, v *Vector, row int) ([]byte, bool) {
			f := v.Floats[row]
			return binary.BigEndian.AppendUint64(dst, math.Float64bits(f)), !v.IsNull(row) && !math.IsNaN(f)
		}
	case k == shape.F32:
		return func(dst []byte, v *Vector, row int) ([]byte, bool) {
			f := v.Floats[row]
			return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(f))), !v.IsNull(row) && math.Abs(f) <= math.MaxFloat32
		}
	case k == shape.Text, k == shape.Bytes:
		return func(dst []byte, v *Vector, row int) ([]byte, bool) {
			b := v.Bytes(row)
			return append(appendInt(dst, t.Len.Prefix, int64(len(b))), b...), !v.IsNull(row) && len(b) <= math.MaxInt32
		}
	case k == shape.Timestamp && ticksPerSecond[t.Unit] > 0:
		rate := ticksPerSecond[t.Unit]
		tick, reach := 1e9/rate, math.MaxInt64/rate
		return func(dst []byte, v *Vector, row int) ([]byte, bool) {
			seconds, nanos := v.Ints[row], int64(v.Nanos[row])
			return appendInt(dst, shape.I64, seconds*rate+nanos/tick), !v.IsNull(row) && nanos%tick == 0 && -reach < seconds && seconds < reach
		}
	}
	return nil
}

func writeOptional(trueIsNull bool, elem writeStep) writeStep {
	if elem == nil {
		return nil
	}
	null, present := byte(0), byte(1)
	if trueIsNull {
		null, present = present, null
	}
	return func(dst []byte, v *Vector, row int) ([]byte, bool) {
		if v.IsNull(row) {
			return append(dst, null), true
		}
		return elem(append(dst, present), v, row)
	}
}

func writeNested(t *shape.Type) writeStep {
	var steps []writeStep
	for _, child := range childTypes(t) {
		if steps = append(steps, compileWrite(child)); steps[len(steps)-1] == nil {
			return nil
		}
	}
	return func(dst []byte, v *Vector, row int) (_ []byte, ok bool) {
		start, end := row, row+1
		if t.Kind != shape.Struct {
			start, end = v.Offsets[row], v.Offsets[row+1]
			dst = appendInt(dst, t.Len.Prefix, int64(end-start))
		}
		for ok = !v.IsNull(row); ok && start < end; start++ {
			for i := 0; ok && i < len(steps); i++ {
				dst, ok = steps[i](dst, v.Children[i], start)
			}
		}
		return dst, ok
	}
}
