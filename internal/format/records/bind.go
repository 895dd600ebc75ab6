package records

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/names"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// table describes the columns of a file.
type table struct {
	*format.Header
	name string
	// classes are those that the flags or the file give, or nil.
	classes [2]*datum.Class
	// valuesOnly says that no column is a key.
	valuesOnly bool
	// own is how many of the columns are in the file. Its folders hold the rest,
	// which go only to fields that name them.
	own int
}

// binding says which columns make up the key and the value. A key with none is
// NullWritable, or the row's number.
type binding struct {
	schema  format.Schema
	columns [2][]boundColumn
}

type boundColumn struct {
	datum.Column
	index int
}

// binder hands a table's columns out to the key and the value.
type binder struct {
	*table
	binding
	flags classes.Flags
	warnf func(format string, args ...any)
	index *names.Index
	taken []bool
}

func bind(t *table, flags classes.Flags, warnf func(string, ...any)) (binding, error) {
	b := &binder{table: t, flags: flags, warnf: warnf, index: names.OfFields(t.Columns), taken: make([]bool, len(t.Columns))}
	b.schema.Classes = t.classes
	var err error
	if labels, ok := b.labels(); ok {
		err = b.bindLabelled(labels)
	} else {
		err = b.bindPlain()
	}
	if err != nil {
		return b.binding, err
	}
	for _, i := range b.free() {
		warnf("%s: column %q is left out, since the schema has no field for it", t.name, t.Columns[i].Name)
	}
	return b.binding, nil
}

// fieldsOf returns a class's columns, if they are the fields of a struct.
func fieldsOf(class *datum.Class) []datum.Column {
	if class == nil {
		return nil
	}
	if columns := datum.Columns("", class.Type); columns[0].Field >= 0 {
		return columns
	}
	return nil
}

// labels sorts the columns by side, if all are called key, value, key.X or value.X.
func (b *binder) labels() (labels [2][]int, ok bool) {
	if b.valuesOnly || b.Unnamed {
		return labels, false
	}
	for i, c := range b.Columns[:b.own] {
		label, _, _ := strings.Cut(strings.ToLower(c.Name), ".")
		side := slices.Index(format.SideNames[:], label)
		if side < 0 {
			return labels, false
		}
		labels[side] = append(labels[side], i)
	}
	// A struct may itself have fields called key and value.
	fields := fieldsOf(b.classes[1])
	if b.classes[0] != nil || len(fields) == 0 || len(labels[1]) == 1 && b.Columns[labels[1][0]].Type.Logical().Kind == shape.Struct {
		return labels, true
	}
	return labels, slices.ContainsFunc(fields, func(c datum.Column) bool {
		_, err := b.index.Find(c.Name)
		return err != nil
	})
}

func (b *binder) bindLabelled(labels [2][]int) (err error) {
	for side, columns := range labels {
		class, prefix := b.classes[side], format.SideNames[side]+"."
		whole := len(columns) == 1 && !strings.Contains(b.Columns[columns[0]].Name, ".")
		switch {
		case columns == nil:
			err = b.bindNothing(side)
		case whole:
			err = b.bindWhole(side, columns[0])
		case class == nil || !class.Known():
			err = b.inferStruct(side, columns, len(prefix))
		case fieldsOf(class) == nil:
			err = fmt.Errorf("%s takes one column, called %s", class.Name, format.SideNames[side])
		default:
			err = b.bindFields(side, prefix)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// bindPlain gives structs the columns of their fields' names. Of those left, a
// plain key takes the first, and the value the rest.
func (b *binder) bindPlain() error {
	key := b.classes[0]
	keyless := key == nil || key.Type.Kind == shape.Null || b.valuesOnly && fieldsOf(key) == nil
	b.schema.Keyless = key == nil || key.Type.Kind == shape.Null
	order := []int{0, 1}
	if fieldsOf(b.classes[1]) != nil && !b.Unnamed {
		order = []int{1, 0}
	}
	for _, side := range order {
		class, free := b.classes[side], b.free()
		var err error
		switch {
		case fieldsOf(class) != nil:
			err = b.bindFields(side, "")
		case side == 0 && keyless, len(free) == 0, class != nil && class.Type.Kind == shape.Null:
			err = b.bindNothing(side)
		case side == 0, class != nil && class.Known(), !keyless && len(free) == 1:
			err = b.bindSingle(side, free)
		default:
			err = b.inferStruct(side, free, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *binder) free() (columns []int) {
	for i, taken := range b.taken[:b.own] {
		if !taken {
			columns = append(columns, i)
		}
	}
	return columns
}

func (b *binder) take(side int, c datum.Column, index int) {
	b.columns[side], b.taken[index] = append(b.columns[side], boundColumn{c, index}), true
}

func canNumber(key *datum.Class) bool {
	return key.Type.Kind == shape.Null || key.Type.Kind.IsInteger()
}

func errNoKeys(key *datum.Class) error {
	return exit.Usagef("there is no column for a key of class %s; without one, a key is NullWritable or the row's number", key.Name)
}

func (b *binder) bindNothing(side int) (err error) {
	switch class := b.classes[side]; {
	case class == nil:
		b.schema.Classes[side], err = b.flags.ForType(side, "", shape.Of(shape.Null))
	case side == 0 && !canNumber(class):
		err = errNoKeys(class)
	case side == 1 && class.Type.Kind != shape.Null:
		err = fmt.Errorf("there is no column for a value of class %s: the last is %.60q; if that is several, check --separator",
			class.Name, b.Columns[b.own-1].Name)
	}
	return err
}

// bindSingle gives a side the column of its name, or else the first that is free.
func (b *binder) bindSingle(side int, free []int) error {
	if i, err := b.index.Find(format.SideNames[side]); err == nil && !b.taken[i] {
		return b.bindWhole(side, i)
	}
	if side == 1 && len(free) > 1 {
		return exit.Usagef("%d columns are left for a value of class %s; describe them with --value-schema, as in %s:text,%s:i64",
			len(free), b.classes[1].Name, b.Columns[free[0]].Name, b.Columns[free[1]].Name)
	}
	if !b.Unnamed {
		b.warnf("%s: taking column %q as the %s", b.name, b.Columns[free[0]].Name, format.SideNames[side])
	}
	return b.bindWhole(side, free[0])
}

func (b *binder) bindWhole(side, index int) (err error) {
	class, t := b.classes[side], b.Columns[index].Type
	if t.Kind == shape.Optional && b.NeverNull != nil && index < b.own && b.NeverNull(index) {
		t = t.Elem
	}
	if class == nil {
		class, err = b.flags.ForType(side, "", t)
	} else if !class.Known() && t.Logical().Kind == shape.Struct {
		class, err = b.flags.ForType(side, class.Name, t)
	}
	if err != nil {
		return err
	}
	b.schema.Classes[side] = class
	b.take(side, datum.Column{Type: class.Type, Field: -1}, index)
	return nil
}

func (b *binder) bindFields(side int, prefix string) error {
	free := b.free()
	for _, c := range fieldsOf(b.classes[side]) {
		index, err := b.index.Find(prefix + c.Name)
		if b.Unnamed && len(free) > 0 {
			index, free, err = free[0], free[1:], nil
		} else if b.Unnamed && (err != nil || index < b.own) {
			err = fmt.Errorf("there are only %d columns, and none for the field %s", b.own, c.Name)
		}
		if err != nil {
			return err
		}
		b.take(side, c, index)
	}
	return nil
}

// inferStruct makes a side the struct of some columns, less a prefix of their names.
func (b *binder) inferStruct(side int, columns []int, prefix int) (err error) {
	t, name := shape.Of(shape.Struct), ""
	columnOf := make(map[string]int, len(columns))
	for _, index := range columns {
		f := b.Columns[index]
		f.Name = cmp.Or(f.Name[min(prefix, len(f.Name)):], fmt.Sprint("column", index+1))
		if twin, taken := columnOf[f.Name]; taken {
			return fmt.Errorf("columns %d and %d are both called %q; rename one", twin+1, index+1, f.Name)
		}
		columnOf[f.Name] = index
		b.take(side, datum.Column{Type: f.Type, Field: len(t.Fields)}, index)
		t.Fields = append(t.Fields, f)
	}
	if class := b.classes[side]; class != nil {
		name = class.Name
	}
	b.schema.Classes[side], err = b.flags.ForType(side, name, t)
	return err
}
