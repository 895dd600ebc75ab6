package guess

import (
	"math"

	"github.com/marfil/marfil/internal/types/javatext"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// field is a type that the search can propose.
type field struct {
	// lead is a flag (Bool) or a count that says how often the parts follow, or
	// Null if they do once.
	lead       shape.Kind
	trueIsNull bool
	// parts is one flat kind, or a map's two.
	parts []shape.Kind
}

var (
	// fixedKinds are in falling order of how common they are in real classes.
	fixedKinds    = []shape.Kind{shape.I32, shape.I64, shape.F64, shape.Bool, shape.F32, shape.I8, shape.I16}
	variableKinds = []shape.Kind{shape.Text, shape.UTF, shape.Bytes, shape.VInt, shape.VLong}

	// flatFields and allFields are the proposals whose size can vary.
	flatFields, allFields = proposals()
)

func plain(kind shape.Kind) field { return field{parts: []shape.Kind{kind}} }

func proposals() (flat, all []field) {
	for _, kind := range variableKinds {
		flat, all = append(flat, plain(kind)), append(all, plain(kind))
	}
	for _, kind := range append(variableKinds, fixedKinds...) {
		one := []shape.Kind{kind}
		all = append(all, field{shape.Bool, true, one}, field{shape.Bool, false, one})
		for _, count := range []shape.Kind{shape.I32, shape.VInt} {
			all = append(all, field{lead: count, parts: one},
				field{lead: count, parts: []shape.Kind{shape.Text, kind}},
				field{lead: count, parts: []shape.Kind{shape.UTF, kind}})
		}
	}
	return flat, all
}

func (f field) shape() *shape.Type {
	last := shape.Of(f.parts[len(f.parts)-1])
	switch {
	case f.lead == shape.Null:
		return last
	case f.lead == shape.Bool:
		return &shape.Type{Kind: shape.Optional, TrueIsNull: f.trueIsNull, Elem: last}
	case len(f.parts) == 1:
		return &shape.Type{Kind: shape.List, Len: shape.Length{Prefix: f.lead}, Elem: last}
	}
	return &shape.Type{Kind: shape.Map, Len: shape.Length{Prefix: f.lead}, Key: shape.Of(f.parts[0]), Elem: last}
}

// cell is one flat value. For a string, value is its length and end its end.
type cell struct {
	value int64
	end   int
}

// read passes over the field at an offset of record, and reports whether it is
// there. It shows each cell to visit, if that is not nil; the lead is part -1.
func (f field) read(record []byte, at int, visit func(part int, c cell)) (end int, ok bool) {
	times := int64(1)
	if f.lead != shape.Null {
		c, ok := readCell(f.lead, record, at)
		if times, at = c.value, c.end; f.trueIsNull {
			times = 1 - times
		}
		if !ok || times < 0 || times > int64(len(record)-at) {
			return 0, false
		}
		if visit != nil {
			visit(-1, c)
		}
	}
	for range times {
		for i, kind := range f.parts {
			c, ok := readCell(kind, record, at)
			if !ok {
				return 0, false
			}
			if at = c.end; visit != nil {
				visit(i, c)
			}
		}
	}
	return at, true
}

func isString(kind shape.Kind) bool {
	return kind == shape.Text || kind == shape.UTF || kind == shape.Bytes
}

// readCell accepts only what Java's writers produce, which is less than its
// readers take: booleans of 0 or 1, and variable integers without padding.
func readCell(kind shape.Kind, record []byte, at int) (cell, bool) {
	switch kind {
	case shape.Text:
		return readString(shape.VInt, record, at)
	case shape.Bytes:
		return readString(shape.I32, record, at)
	case shape.UTF:
		c, ok := readString(shape.U16, record, at)
		return c, ok && javatext.ValidUTF(record[at+2:c.end])
	case shape.VInt, shape.VLong:
		v, n, err := writable.ReadVLong(record[at:])
		var shortest [9]byte
		ok := err == nil && (n == 1 || string(writable.AppendVLong(shortest[:0], v)) == string(record[at:at+n]))
		return cell{v, at + n}, ok && (kind == shape.VLong || math.MinInt32 <= v && v <= math.MaxInt32)
	}
	end := at + kind.Width()
	if end > len(record) {
		return cell{}, false
	}
	v := int64(int8(record[at]))
	if kind == shape.U16 || kind == shape.Bool {
		v = int64(record[at])
	}
	for _, digit := range record[at+1 : end] {
		v = v<<8 | int64(digit)
	}
	return cell{v, end}, kind != shape.Bool || v <= 1
}

func readString(prefix shape.Kind, record []byte, at int) (cell, bool) {
	c, ok := readCell(prefix, record, at)
	if !ok || c.value < 0 || c.value > int64(len(record)-c.end) {
		return cell{}, false
	}
	return cell{c.value, c.end + int(c.value)}, true
}
