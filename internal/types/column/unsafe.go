package column

import (
	"time"
	"unsafe"

	"github.com/marfil/marfil/internal/types/layout"
	"github.com/marfil/marfil/task"
)

// strided is n values that lie stride bytes apart.
type strided struct {
	first  unsafe.Pointer
	stride uintptr
	n      int
}

func valuesOf[T any](records []task.Record[int64, T]) strided {
	return strided{unsafe.Pointer(&records[0].Value), unsafe.Sizeof(records[0]), len(records)}
}

func fieldAt[F any](s strided, i int, offset uintptr) *F {
	return (*F)(unsafe.Add(s.first, uintptr(i)*s.stride+offset))
}

// fillStep sets one field of each value, from the rows that begin at start.
type fillStep func(values strided, v *Vector, start int)

// compileFill returns nil for a field that is neither a scalar nor a pointer to one.
func compileFill(node *layout.Node, offset uintptr) fillStep {
	optional := node.Kind == layout.Optional
	if optional {
		node = node.Elem
	}
	switch k := node.Kind; {
	case node.Methods.Encoding:
	case k == layout.Text || k == layout.UTF:
		return fillField[string](fillStrings, offset, optional)
	case k == layout.Time:
		return fillField[time.Time](fillTimes, offset, optional)
	case k == layout.Float32:
		return fillField[float32](fillFloats[float32], offset, optional)
	case k == layout.Float64:
		return fillField[float64](fillFloats[float64], offset, optional)
	case k < layout.Bool || k > layout.VLong:
	case node.Type.Size() == 1:
		return fillField[int8](fillInts[int8], offset, optional)
	case node.Type.Size() == 2:
		return fillField[int16](fillInts[int16], offset, optional)
	case node.Type.Size() == 4:
		return fillField[int32](fillInts[int32], offset, optional)
	default:
		return fillField[int64](fillInts[int64], offset, optional)
	}
	return nil
}

func fillField[F any](fill func(strided, uintptr, *Vector, int), offset uintptr, optional bool) fillStep {
	if !optional {
		return func(values strided, v *Vector, start int) { fill(values, offset, v, start) }
	}
	return func(values strided, v *Vector, start int) {
		pointees := make([]F, values.n)
		fill(strided{unsafe.Pointer(&pointees[0]), unsafe.Sizeof(pointees[0]), values.n}, 0, v, start)
		for i := range pointees {
			if !v.IsNull(start + i) {
				*fieldAt[*F](values, i, offset) = &pointees[i]
			}
		}
	}
}

func fillInts[F int8 | int16 | int32 | int64](values strided, offset uintptr, v *Vector, start int) {
	for i, n := range v.Ints[start : start+values.n] {
		*fieldAt[F](values, i, offset) = F(n)
	}
}

func fillFloats[F float32 | float64](values strided, offset uintptr, v *Vector, start int) {
	for i, f := range v.Floats[start : start+values.n] {
		*fieldAt[F](values, i, offset) = F(f)
	}
}

func fillTimes(values strided, offset uintptr, v *Vector, start int) {
	for i := range values.n {
		*fieldAt[time.Time](values, i, offset) = v.Time(start + i)
	}
}

// fillStrings has the strings share one copy of their bytes.
func fillStrings(values strided, offset uintptr, v *Vector, start int) {
	ends := v.Offsets[start : start+values.n+1]
	all := string(v.Data[ends[0]:ends[values.n]])
	for i := range values.n {
		*fieldAt[string](values, i, offset) = all[ends[i]-ends[0] : ends[i+1]-ends[0]]
	}
}
