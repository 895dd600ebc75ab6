package datum

import (
	"bytes"
	"fmt"

	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// DoubtSeparators looks at some serialised Hive rows for a nested column that never
// has the separator between its items, but often has another sign. It returns a warning, or "".
func (k *Class) DoubtSeparators(rows [][]byte) string {
	t := k.Type
	rest := make([][]byte, 0, len(rows))
	for _, row := range rows {
		if _, size, err := writable.ReadVLong(row); err == nil {
			rest = append(rest, row[size:])
		}
	}
	for _, f := range t.View.Fields {
		var cells [][]byte
		for i := range rest {
			var cell []byte
			if cell, rest[i], _ = cutByte(rest[i], t.Separator); len(cell) > 0 && string(cell) != hiveNull {
				cells = append(cells, cell)
			}
		}
		if sign := otherSeparator(t, f.Type.Logical(), cells); sign != 0 {
			return fmt.Sprintf(`the column %s has %q but not the schema's separators, so each cell is read as one item; `+
				`a table's own separators for columns, items and map keys are given as in hive("\x01", "|", ":"){...}`, f.Name, sign)
		}
	}
	return ""
}

func otherSeparator(row, t *shape.Type, cells [][]byte) byte {
	holding := func(sign byte) (n int) {
		for _, cell := range cells {
			n += min(bytes.Count(cell, []byte{sign}), 1)
		}
		return n
	}
	signs := "|,;^~\t"
	switch {
	case t.Kind < shape.Struct:
		return 0
	case t.Kind == shape.Map && holding(row.HiveSeparator(3)) == 0:
		signs = ":=#" + signs
	case holding(row.HiveSeparator(2)) > 0:
		return 0
	case t.Kind == shape.Struct:
		signs += ":#"
	}
	for _, sign := range []byte(signs) {
		if 4*holding(sign) > len(cells) && (sign != row.HiveSeparator(3) || t.Kind != shape.Map) {
			return sign
		}
	}
	return 0
}
