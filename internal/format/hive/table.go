package hive

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/hive/serde"
)

const avroSchema = "avro.schema.literal"

var knownInputs = []string{catalog.TextInput, catalog.SequenceInput, catalog.RCFileInput, catalog.ORCInput, catalog.ParquetInput, catalog.AvroInput,
	"parquet.hive.DeprecatedParquetInputFormat", "parquet.hive.MapredParquetInputFormat"}

// describesItself reports the SerDes of the formats whose files hold typed columns.
func describesItself(serDe string) bool {
	return serDe == catalog.ORC || serDe == catalog.Parquet || serDe == catalog.OldParquet || serDe == catalog.Avro
}

func isColumnar(serDe string) bool {
	return serDe == catalog.Columnar || serDe == catalog.LazyBinaryColumnar
}

// properties returns what a SerDe is told: a partition's properties lie over its
// table's, and TBLPROPERTIES over both.
func properties(t *catalog.Table, layout *catalog.Layout) map[string]string {
	all := map[string]string{}
	maps.Copy(all, t.SerDeProperties)
	maps.Copy(all, layout.SerDeProperties)
	maps.Copy(all, t.Properties)
	return all
}

func refusal(t *catalog.Table) error {
	return fmt.Errorf("the table %s cannot be read: %s", t.FullName(), t.Refusal)
}

// settle gives a table the columns that Hive shows, and refuses it if it cannot be read rightly.
func settle(t *catalog.Table) {
	all := properties(t, &t.Layout)
	if handler := all[catalog.StorageHandler]; handler != "" {
		t.Refuse("its rows are kept by the storage handler %s", handler)
	}
	if strings.EqualFold(all["transactional"], "true") {
		t.Refuse("it is transactional (ACID), so its files do not tell which rows count; copy it in Hive to a table that is not")
	}
	if strings.EqualFold(all["table_type"], "iceberg") {
		t.Refuse("it is an Iceberg table")
	}
	for _, name := range []string{"orc.encrypt", "parquet.encryption.column.keys", "column.encode.columns", "column.encode.indices"} {
		if all[name] != "" {
			t.Refuse("it has encrypted columns (%s)", name)
		}
	}
	if schema := all[avroSchema]; t.SerDe == catalog.Avro && schema != "" && schema != "none" {
		var err error
		if t.Columns, err = catalog.AvroColumns(schema); err != nil {
			t.Refuse("its %s: %v", avroSchema, err)
		}
	}
	checkLayout(t, &t.Layout)
	for i := range t.Layouts {
		checkLayout(t, &t.Layouts[i])
	}
	// What is left of a table that was not understood must still be safe to show.
	broken := func(c catalog.Column) bool { return c.Type == nil }
	t.Columns, t.Keys = slices.DeleteFunc(t.Columns, broken), slices.DeleteFunc(t.Keys, broken)
	t.Partitions = slices.DeleteFunc(t.Partitions, func(p catalog.Partition) bool { return len(p.Values) != len(t.Keys) })
	// Statistics change whenever Hive touches a table, and say nothing of how to read it.
	maps.DeleteFunc(t.Properties, func(name, _ string) bool {
		return strings.HasPrefix(name, "spark.sql.") || strings.HasPrefix(name, "last_modified_") ||
			slices.Contains([]string{"transient_lastDdlTime", "COLUMN_STATS_ACCURATE", "numFiles", "numRows", "rawDataSize", "totalSize"}, name)
	})
}

func checkLayout(t *catalog.Table, layout *catalog.Layout) {
	columns := slices.Concat(layout.Columns, t.Keys)
	for i, c := range columns {
		if c.Type == nil {
			t.Refuse("its column %s has no type", c.Name)
		} else if i >= len(layout.Columns) && c.Type.Kind.IsNested() {
			t.Refuse("its partition column %s is nested", c.Name)
		}
	}
	if err := (&catalog.Type{Kind: catalog.Struct, Parts: columns}).Check(); err != nil && len(columns) > 0 {
		t.Refuse("among its columns, %v", err)
	}
	if t.Refusal != "" {
		return
	}
	if layout.SerDe == catalog.OpenCSV { // it reads text, whatever the table declares
		layout.Columns = slices.Clone(layout.Columns)
		for i := range layout.Columns {
			layout.Columns[i].Type = &catalog.Type{Kind: catalog.String}
		}
	}
	if !describesItself(layout.SerDe) {
		all := properties(t, layout)
		if _, err := serde.New(cmp.Or(layout.SerDe, catalog.LazyBinaryColumnar), all, layout.Columns, nil, serde.Settings{}); err != nil {
			t.Refuse("%v", err)
		}
		if _, _, err := skippedLines(all); err != nil {
			t.Refuse("%v", err)
		}
		if len(layout.Columns) == 0 {
			t.Refuse("its definition lists no columns")
		}
	}
	if !slices.Contains(knownInputs, layout.InputFormat) {
		t.Refuse("its input format %s %v", layout.InputFormat, serde.ErrUnknown)
	}
}

func skippedLines(properties map[string]string) (header, footer int, err error) {
	var counts [2]uint64
	for i, name := range []string{"skip.header.line.count", "skip.footer.line.count"} {
		if counts[i], err = strconv.ParseUint(cmp.Or(strings.TrimSpace(properties[name]), "0"), 10, 16); err != nil {
			return 0, 0, fmt.Errorf("its %s, %q, is not a number up to 65535", name, properties[name])
		}
	}
	return int(counts[0]), int(counts[1]), nil
}

// note is the Note of a table's files that have a layout, counted as a Partition's is.
func note(t *catalog.Table, layout int) []byte {
	return fmt.Appendf(nil, "%d %s", layout, t.FullName())
}

func (w *Warehouse) readNote(note []byte) (*catalog.Table, *catalog.Layout, bool) {
	number, name, _ := strings.Cut(string(note), " ")
	layout, err := strconv.Atoi(number)
	switch t := w.byName[name]; {
	case t == nil || err != nil || layout < 0 || layout > len(t.Layouts):
		return nil, nil, false
	case layout == 0:
		return t, &t.Layout, true
	default:
		return t, &t.Layouts[layout-1], true
	}
}
