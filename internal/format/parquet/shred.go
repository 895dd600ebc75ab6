package parquet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// An Encoder turns a batch into a block, which holds numbers of 8 bytes and plain data:
//
//	rows, timestamps cut, dates off midnight
//	for each leaf: entries, size of the values, repetition levels, definition levels, values
//
// A level takes a byte, and a leaf has only the levels that it needs.

// shredder makes blocks.
type shredder struct {
	fields   []*field
	counter  scaled.Counter
	counts   []int64
	printers map[*shape.Type]column.Printer
	// stack has the entries of each field on the way to a leaf.
	stack []*entries
}

// entries are those that a field gives to each of its leaves. Those whose
// definition level is the field's have a value.
type entries struct {
	repetitions, definitions []byte
	// slots has each entry's row of the vector. It is empty outside lists, where the two are the same.
	slots []int
}

func (e *entries) slot(i int) int {
	if len(e.slots) == 0 {
		return i
	}
	return e.slots[i]
}

// refuse blames the record of an entry.
func (e *entries) refuse(f *field, entry int, err error) error {
	if len(e.repetitions) > 0 {
		entry = countLevel(e.repetitions[:entry+1], 0) - 1
	}
	return &format.RowError{Row: entry, Err: fmt.Errorf("column %s: %w", f.name, err)}
}

func (s *shredder) encode(dst []byte, b *format.Batch) (block []byte, err error) {
	if b.Len() == 0 {
		return dst, nil
	}
	if s.printers == nil {
		s.printers = map[*shape.Type]column.Printer{}
	}
	s.counter.Losses = scaled.Losses{}
	block, _ = extend(dst, 3*8)
	rows := s.scratch(0)
	rows.definitions, _ = extend(rows.definitions[:0], b.Len())
	clear(rows.definitions)
	for i, f := range s.fields {
		if block, err = s.shred(block, f, b.Columns[i], *rows, 1); err != nil {
			return dst, err
		}
	}
	appendInts(block[:len(dst)], []int64{int64(b.Len()), s.counter.Cut, s.counter.OffMidnight}, 8)
	return block, nil
}

func (s *shredder) scratch(depth int) *entries {
	for len(s.stack) <= depth {
		s.stack = append(s.stack, new(entries))
	}
	return s.stack[depth]
}

// shred appends the leaves of a field, given its parent's entries.
func (s *shredder) shred(dst []byte, f *field, v *column.Vector, e entries, depth int) (_ []byte, err error) {
	if f.optional {
		own := s.scratch(depth)
		own.definitions = e.define(own.definitions, v, f.levels.definition)
		e.definitions = own.definitions
	} else if slices.Contains(v.Nulls, true) {
		for i, definition := range e.definitions {
			if definition == f.levels.definition && v.IsNull(e.slot(i)) {
				return dst, e.refuse(f, i, errors.New("it is NULL, which its type does not allow"))
			}
		}
	}
	if f.children == nil {
		return s.appendLeaf(dst, f, v, &e)
	}
	if v.Storage != column.Struct {
		elements := s.scratch(depth + 1)
		elements.expand(&e, v, f.levels)
		e = *elements
	}
	for i, child := range f.children {
		if dst, err = s.shred(dst, child, v.Children[i], e, depth+2); err != nil {
			break
		}
	}
	return dst, err
}

// define returns the levels of an optional field, whose values have the level present.
func (e *entries) define(room []byte, v *column.Vector, present byte) []byte {
	levels, _ := extend(room[:0], len(e.definitions))
	switch {
	case v.Type.Logical().Kind == shape.Null:
		copy(levels, e.definitions)
	case present == 1:
		fill(levels, 1)
		for i, null := range v.Nulls[:min(len(v.Nulls), len(levels))] {
			levels[i] = byte(oneIf(!null))
		}
	default:
		for i, definition := range e.definitions {
			levels[i] = definition + byte(oneIf(definition == present-1 && !v.IsNull(e.slot(i))))
		}
	}
	return levels
}

// expand makes the entries of the elements of a list or a map, which is present at the given levels.
func (e *entries) expand(outer *entries, v *column.Vector, at levels) {
	repetitions, definitions, slots := e.repetitions[:0], e.definitions[:0], e.slots[:0]
	for i, definition := range outer.definitions {
		repetition, start, end := byte(0), 0, 0
		if at.repetition > 0 {
			repetition = outer.repetitions[i]
		}
		if definition == at.definition {
			start, end = v.Offsets[outer.slot(i)], v.Offsets[outer.slot(i)+1]
		}
		if start == end {
			repetitions, definitions, slots = append(repetitions, repetition), append(definitions, definition), append(slots, 0)
		}
		for slot := start; slot < end; slot, repetition = slot+1, at.repetition+1 {
			repetitions, definitions, slots = append(repetitions, repetition), append(definitions, definition+1), append(slots, slot)
		}
	}
	*e = entries{repetitions, definitions, slots}
}

func (s *shredder) appendLeaf(dst []byte, f *field, v *column.Vector, e *entries) (_ []byte, err error) {
	count, present, head := len(e.definitions), f.levels.definition, len(dst)
	dst, _ = extend(dst, 2*8)
	if dst = append(dst, e.repetitions...); present > 0 {
		dst = append(dst, e.definitions...)
	}
	values, whole := len(dst), len(e.slots) == 0 && countLevel(e.definitions, present) == count
	// Values are encoded in runs of neighbouring rows.
	for i := 0; i < count; {
		if e.definitions[i] != present {
			i++
			continue
		}
		first, start := i, e.slot(i)
		if i++; whole {
			i = count
		}
		for i < count && e.definitions[i] == present && e.slot(i) == start+i-first {
			i++
		}
		var row int
		if dst, row, err = f.encode(s, dst, v, start, start+i-first); err != nil {
			return dst, e.refuse(f, first+row-start, err)
		}
	}
	le.PutUint64(dst[head:], uint64(count))
	le.PutUint64(dst[head+8:], uint64(len(dst)-values))
	return dst, nil
}
