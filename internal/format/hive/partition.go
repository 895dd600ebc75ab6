package hive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/hive/serde"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// partitions finds the declared partitions of a table.
type partitions struct {
	table *catalog.Table
	// byFolder has those that state a folder inside the table's.
	byFolder, byValues map[string]int
}

func joined(names []string) string { return strings.Join(names, "\x00") }

func newPartitions(t *catalog.Table) *partitions {
	p := &partitions{table: t, byFolder: map[string]int{}, byValues: map[string]int{}}
	for i, partition := range t.Partitions {
		if below := inside(t, locationSegments(partition.Location)); below != nil {
			p.byFolder[joined(below)] = i
		}
		p.byValues[joined(partition.Values)] = i
	}
	return p
}

// find returns the declared partition that holds a folder, or else -1 and the values
// that the folder's path names. If the table's folder is only assumed, values may be missing.
func (p *partitions) find(below []string, assumed bool) (values []string, partition int, err error) {
	t := p.table
	for n := len(below); n >= 0 && !assumed; n-- {
		if i, ok := p.byFolder[joined(below[:n])]; ok {
			return nil, i, nil
		}
	}
	values = make([]string, len(t.Keys))
	for _, name := range below {
		value, ok := format.ParsePartition(name)
		if i := slices.IndexFunc(t.Keys, func(c catalog.Column) bool { return strings.EqualFold(c.Name, value.Name) }); ok && i >= 0 {
			values[i] = value.Text
		}
	}
	missing := slices.Index(values, "")
	i, declared := p.byValues[joined(values)]
	switch {
	case declared && (assumed || t.Partitions[i].Location == ""):
		return nil, i, nil
	case missing >= 0 && assumed:
	case missing >= 0:
		err = fmt.Errorf("%w, as it lies in no folder called %s=VALUE", ErrUnseen, t.Keys[missing].Name)
	case declared:
		err = fmt.Errorf("%w, as the partition %s is at %s", ErrUnseen, partitionName(t, i), t.Partitions[i].Location)
	case t.AllPartitions:
		err = fmt.Errorf("%w, as the metastore has no such partition", ErrUnseen)
	}
	return values, -1, err
}

func partitionType(key catalog.Column) *shape.Type { return key.Type.Shape(shape.Micros) }

func nullPartition(key catalog.Column) format.PartitionValue {
	return format.PartitionValue{Name: key.Name, Text: catalog.DefaultPartition, Null: true, Type: partitionType(key).Elem.String()}
}

// typedPartition reads a partition's values as Hive does. In a column of text, the
// name of the default partition is that very text.
func typedPartition(env *task.Env, t *catalog.Table, values []string, path string) (typed []format.PartitionValue, err error) {
	r, err := newReading(env, t)
	if err != nil {
		return nil, err
	}
	r.names, r.settings.Nanoseconds = []string{""}, false
	d := serde.NewConverter(r.settings)
	for i, key := range t.Keys {
		value, v := nullPartition(key), column.New(partitionType(key))
		switch text := values[i]; {
		case text == "":
			env.Warnf("some files lie in no folder called %s=VALUE, so that column of %s is NULL in their rows", key.Name, t.FullName())
			v.AppendNull()
		case text == catalog.DefaultPartition && !key.Type.Kind.IsText():
			v.AppendNull()
		case key.Type.Kind == catalog.Timestamp && !strings.Contains(text, ":"):
			d.Parse(key.Type, []byte(text+" 00:00:00"), v)
		default:
			d.Parse(key.Type, []byte(text), v)
		}
		if r.names[0] = key.Name; r.strict && len(d.Events) > 0 {
			return nil, r.refuse(d.Events[0])
		}
		if r.count(d, path, nil); !v.IsNull(0) {
			text, err := column.NewPrinter(v.Type, new(datum.Coder))(nil, v, 0)
			if value.Text, value.Null = string(text), false; err != nil {
				return nil, err
			}
		}
		typed = append(typed, value)
	}
	return typed, nil
}
