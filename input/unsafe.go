package input

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/format/csv"
	"github.com/marfil/marfil/internal/types/scalar"
	"github.com/marfil/marfil/task"
)

// plainFiller sets one field of each record, up to the first cell that is not
// spelled as programs write it, and returns how many.
type plainFiller[T any] func(batch []task.Record[int64, T], cells [][]byte, spelling csv.Spelling) int

// places are where a column's values go: stride bytes apart.
type places struct {
	first  unsafe.Pointer
	stride uintptr
}

func place[F any](p places, i int) *F { return (*F)(unsafe.Add(p.first, uintptr(i)*p.stride)) }

type plainParser func(to places, cells [][]byte) int

// newPlainFiller returns nil for a field that is neither a scalar nor a pointer to one.
func newPlainFiller[T any](t reflect.Type, offset uintptr) plainFiller[T] {
	optional := t.Kind() == reflect.Pointer
	if optional {
		t = t.Elem()
	}
	parse, isFloat := parserFor(t), reflect.Zero(t).CanFloat()
	if parse == nil {
		return nil
	} else if optional {
		parse = optionalParser(parse, t)
	}
	return func(batch []task.Record[int64, T], cells [][]byte, spelling csv.Spelling) int {
		if len(cells) == 0 || isFloat && !spelling.PointIsDecimal() {
			return 0
		}
		return parse(places{unsafe.Add(unsafe.Pointer(&batch[:len(cells)][0].Value), offset), unsafe.Sizeof(batch[0])}, cells)
	}
}

func parserFor(t reflect.Type) plainParser {
	switch t.Kind() {
	case reflect.String:
		return parseStrings
	case reflect.Bool:
		return parseBools
	case reflect.Float32:
		return parseFloats[float32]
	case reflect.Float64:
		return parseFloats[float64]
	case reflect.Struct:
		if t == reflect.TypeFor[time.Time]() {
			return parseTimes
		}
	}
	return intParsers[t.Kind()]
}

var intParsers = map[reflect.Kind]plainParser{
	reflect.Int: parseInts[int], reflect.Int8: parseInts[int8], reflect.Int16: parseInts[int16], reflect.Int32: parseInts[int32],
	reflect.Int64: parseInts[int64], reflect.Uint: parseInts[uint], reflect.Uint8: parseInts[uint8], reflect.Uint16: parseInts[uint16],
	reflect.Uint32: parseInts[uint32], reflect.Uint64: parseInts[uint64],
}

// optionalParser has the pointers of some records point into one array.
func optionalParser(parse plainParser, elem reflect.Type) plainParser {
	slice := reflect.SliceOf(elem)
	return func(to places, cells [][]byte) (n int) {
		// The arrays grow, so that a column of unusual cells does not cost a long one for each.
		for size := 2; n < len(cells); size *= 4 {
			size = min(size, len(cells)-n)
			next := places{reflect.MakeSlice(slice, size+1, size+1).UnsafePointer(), elem.Size()}
			for end := n + size; n < end; {
				if cells[n] == nil {
					n++
					continue
				}
				run := n + 1
				for run < end && cells[run] != nil {
					run++
				}
				for range parse(next, cells[n:run]) {
					*place[unsafe.Pointer](to, n), next.first, n = next.first, unsafe.Add(next.first, next.stride), n+1
				}
				if n < run {
					return n
				}
			}
		}
		return n
	}
}

// parseStrings has the strings share one copy of their bytes.
func parseStrings(to places, cells [][]byte) int {
	size := 0
	for _, cell := range cells {
		size += len(cell)
	}
	all := make([]byte, 0, size+min(size/2, 32))
	for i, cell := range cells {
		start := len(all)
		if all = scalar.AppendShort(all, cell); len(cell) > 0 {
			*place[string](to, i) = mem.String(all[start:])
		}
	}
	return len(cells)
}

func parseInts[F int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64](to places, cells [][]byte) int {
	signed := ^F(0) < 0
	for i, cell := range cells {
		n, ok := scalar.ParseInt(cell)
		if !ok || int64(F(n)) != n || !signed && cell[0] == '-' {
			return i
		}
		*place[F](to, i) = F(n)
	}
	return len(cells)
}

func parseFloats[F float32 | float64](to places, cells [][]byte) int {
	for i, cell := range cells {
		f, ok := scalar.ParseFloat(cell, 8*int(unsafe.Sizeof(F(0))))
		if !ok {
			return i
		}
		*place[F](to, i) = F(f)
	}
	return len(cells)
}

func parseBools(to places, cells [][]byte) int {
	for i, cell := range cells {
		b, ok := scalar.ParseBool(cell)
		if !ok {
			return i
		}
		*place[bool](to, i) = b
	}
	return len(cells)
}

func parseTimes(to places, cells [][]byte) int {
	for i, cell := range cells {
		seconds, nanos, ok := scalar.ParseTime(cell)
		if !ok {
			return i
		}
		*place[time.Time](to, i) = time.Unix(seconds, int64(nanos)).UTC()
	}
	return len(cells)
}
