package column

import (
	"bytes"
	"encoding/base64"
	"math"
	"math/bits"
	"slices"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/scalar"
	"github.com/marfil/marfil/internal/types/shape"
)

// hiveStep adds a cell of a Hive row as datum reads it, or says false. A nil cell
// is one that the row ends before.
type hiveStep func(v *Vector, cell []byte) bool

// readHiveRow finds all of a row's separators at once, in a copy that has room after it.
func readHiveRow(t *shape.Type, coder *datum.Coder) readStep {
	steps := hiveSteps(t, t.View, 2, coder)
	var row []byte
	var marks []mem.Marks
	return func(v *Vector, data []byte) int {
		n, size := lengthAt(shape.VInt, data)
		if size == refused {
			return refused
		}
		row = append(append(slices.Grow(row[:0], n+128), data[size:size+n]...), t.Separator)
		marks = slices.Grow(marks[:0], n/64+1)[:n/64+1]
		mem.Mark(marks, row[:64*len(marks)], [4]byte{t.Separator})
		marks[n/64][0] &= 2<<(n%64) - 1
		field, start, children := 0, 0, v.Children[:len(steps)]
		for i := range marks {
			for found := marks[i][0]; found != 0; found &= found - 1 {
				end := 64*i + bits.TrailingZeros64(found)
				if field >= len(steps) || !steps[field](children[field], row[start:end]) {
					return refused
				}
				field, start = field+1, end+1
			}
		}
		for _, child := range children[field:] {
			child.AppendNull()
		}
		return size + n
	}
}

func hiveSteps(row, t *shape.Type, level byte, coder *datum.Coder) (steps []hiveStep) {
	for _, child := range childTypes(t) {
		steps = append(steps, newHiveStep(row, child, level, coder))
	}
	return steps
}

// newHiveStep tries the usual spelling of the usual kinds first.
func newHiveStep(row, t *shape.Type, level byte, coder *datum.Coder) hiveStep {
	view, nullable, present := t.Logical(), t.Nullable(), presentHiveStep(row, t.Logical(), level, coder)
	emptyIsNull := view.Kind < shape.Struct && !isString(view.Kind)
	general := func(v *Vector, cell []byte) bool {
		if cell == nil || nullable && (string(cell) == `\N` || len(cell) == 0 && emptyIsNull) {
			v.AppendNull()
			return true
		}
		return present(v, cell)
	}
	switch kind := view.Kind; {
	case kind == shape.Text || kind == shape.UTF:
		return func(v *Vector, cell []byte) bool {
			if len(cell) == 0 || cell[0] == '\\' {
				return general(v, cell)
			}
			v.Data = scalar.AppendShort(v.Data, cell)
			v.Offsets = append(v.Offsets, len(v.Data))
			return true
		}
	case kind.IsInteger():
		least, limit := kind.Range()
		greatest := int64(min(limit, math.MaxInt64))
		return func(v *Vector, cell []byte) bool {
			if n, ok := scalar.ParseInt(cell); ok && least <= n && n <= greatest {
				v.Ints = append(v.Ints, n)
				return true
			}
			return general(v, cell)
		}
	case kind == shape.F64:
		return func(v *Vector, cell []byte) bool {
			if f, ok := scalar.ParseFloat(cell, 64); ok {
				v.Floats = append(v.Floats, f)
				return true
			}
			return general(v, cell)
		}
	case kind == shape.Timestamp || kind == shape.Date:
		return func(v *Vector, cell []byte) bool {
			if seconds, nanos, ok := scalar.ParseTime(cell); ok {
				v.AppendTime(seconds, nanos)
				return true
			}
			return general(v, cell)
		}
	}
	return general
}

// cutHive returns the part before a separator. The rest is nil if there is none.
func cutHive(text []byte, separator byte) (part, rest []byte) {
	if i := bytes.IndexByte(text, separator); i >= 0 {
		return text[:i], text[i+1:]
	}
	return text, nil
}

// presentHiveStep is for a cell that is not NULL.
func presentHiveStep(row, t *shape.Type, level byte, coder *datum.Coder) hiveStep {
	switch storage := StorageOf(t); {
	case storage == JSON:
		return func(*Vector, []byte) bool { return false }
	case storage >= Struct:
		return nestedHiveStep(row, t, level, coder)
	case t.Kind == shape.Bytes:
		return func(v *Vector, cell []byte) bool {
			if data, err := base64.StdEncoding.AppendDecode(v.Data, cell); err == nil {
				v.Data, cell = data, nil
			}
			v.AppendBytes(cell)
			return true
		}
	}
	parse := NewParser(t, coder)
	return func(v *Vector, cell []byte) bool { return parse(v, cell) == nil }
}

func nestedHiveStep(row, t *shape.Type, level byte, coder *datum.Coder) hiveStep {
	separator, afterKey, inner := row.HiveSeparator(level), row.HiveSeparator(level+1), level+1
	if t.Kind == shape.Map {
		inner++
	}
	steps := hiveSteps(row, t, inner, coder)
	if t.Kind == shape.Struct {
		return func(v *Vector, rest []byte) bool {
			for i, step := range steps {
				var part []byte
				if part, rest = cutHive(rest, separator); !step(v.Children[i], part) {
					return false
				}
			}
			return rest == nil
		}
	}
	return func(v *Vector, rest []byte) bool {
		for more := len(rest) > 0; more; more = rest != nil {
			var item, value []byte
			if item, rest = cutHive(rest, separator); t.Kind == shape.Map {
				item, value = cutHive(item, afterKey)
			}
			if !steps[0](v.Children[0], item) || t.Kind == shape.Map && !steps[1](v.Children[1], value) {
				return false
			}
		}
		v.EndRow()
		return true
	}
}
