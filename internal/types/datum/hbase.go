package datum

import (
	"encoding/binary"
	"strconv"

	"github.com/marfil/marfil/internal/types/shape"
)

// The fields of HBase's Result, and of its cells. Those of a cell are in the
// order of their protobuf numbers.
const (
	resultForm = iota
	resultCells
	resultStale
	resultPartial
)

const (
	cellRow = iota
	cellFamily
	cellQualifier
	cellTimestamp
	cellType
	cellValue
	cellTags
)

// An export names the same class for both of its forms.
var (
	keyValueForm = []byte("keyvalue") // up to HBase 0.94
	protobufForm = []byte("protobuf")
)

var cellTypeNames = func() (names [256][]byte) {
	for code := range names {
		names[code] = []byte(strconv.Itoa(code))
	}
	for code, name := range map[int]string{4: "Put", 8: "Delete", 10: "DeleteFamilyVersion", 12: "DeleteColumn", 14: "DeleteFamily"} {
		names[code] = []byte(name)
	}
	return names
}()

func init() { codecs[shape.CodecHBaseResult] = codec{(*Coder).readResult, (*Coder).writeResult} }

func (c *Coder) readResult(t *shape.Type, v *Value) {
	f := c.fields(t.View, v)
	f[resultStale].Null, f[resultPartial].Null = true, true
	cell := t.View.Fields[resultCells].Type.Elem
	newCell := func() []Value {
		fields := c.fields(cell, c.push(&f[resultCells]))
		fields[cellType].Bytes, fields[cellTags].Null = cellTypeNames[0], true
		return fields
	}
	// Read as an i32, a protobuf's length is negative or far more than it really is.
	if c.left() >= 4 && int64(binary.BigEndian.Uint32(c.data[c.pos:])) <= int64(c.left()-4) {
		f[resultForm].Bytes = keyValueForm
		c.sized(shape.I32, func() {
			for c.more() {
				c.sized(shape.I32, func() { c.readKeyValue(newCell()) })
			}
		})
	} else {
		f[resultForm].Bytes = protobufForm
		c.readMessage(func(tag int64) bool {
			switch tag {
			case protoTag(1, protoBytes):
				c.readProtoCell(newCell())
			case protoTag(4, protoVarint):
				f[resultStale] = Value{Int: boolInt(c.readInt(shape.ULEB) != 0)}
			case protoTag(5, protoVarint):
				f[resultPartial] = Value{Int: boolInt(c.readInt(shape.ULEB) != 0)}
			default:
				return false
			}
			return true
		})
	}
	c.failedIn("cells")
}

func (c *Coder) readKeyValue(cell []Value) {
	keySize, valueSize := c.readInt(shape.I32), c.readInt(shape.I32)
	c.region(int(keySize), func() {
		const timestampAndType = 9
		cell[cellRow].Bytes = c.readSized(shape.U16)
		cell[cellFamily].Bytes = c.readSized(shape.U8)
		cell[cellQualifier].Bytes = c.take(max(0, c.left()-timestampAndType))
		cell[cellTimestamp].Int = c.readInt(shape.I64)
		cell[cellType].Bytes = cellTypeNames[c.readInt(shape.U8)]
	})
	cell[cellValue].Bytes = c.take(int(valueSize))
}

func (c *Coder) readProtoCell(cell []Value) {
	c.readMessage(func(tag int64) bool {
		switch i := tag>>3 - 1; {
		case tag == protoTag(cellTimestamp+1, protoVarint):
			cell[i].Int = c.readInt(shape.ULEB)
		case tag == protoTag(cellType+1, protoVarint):
			cell[i].Bytes = cellTypeNames[uint8(c.readInt(shape.ULEB))]
		case tag&7 == protoBytes && cellRow <= i && i <= cellTags && i != cellTimestamp && i != cellType:
			cell[i] = Value{Bytes: c.readSized(shape.ULEB)}
		default:
			return false
		}
		return true
	})
}

// Protobuf's wire types.
const (
	protoVarint = 0
	proto64     = 1
	protoBytes  = 2
	proto32     = 5
)

func protoTag(field, wireType int) int64 { return int64(field<<3 | wireType) }

// readMessage reads a protobuf message after its length. It skips the fields
// that readField does not know.
func (c *Coder) readMessage(readField func(tag int64) bool) {
	c.sized(shape.ULEB, func() {
		for c.more() {
			start := c.pos
			switch tag := c.readInt(shape.ULEB); {
			case readField(tag):
			case tag>>3 <= 0:
				c.failAt(start, "protobuf has no field number %d", tag>>3)
			case tag&7 == protoVarint:
				c.readInt(shape.ULEB)
			case tag&7 == proto64:
				c.take(8)
			case tag&7 == protoBytes:
				c.readSized(shape.ULEB)
			case tag&7 == proto32:
				c.take(4)
			default:
				c.failAt(start, "protobuf has no wire type %d", tag&7)
			}
		}
	})
}

func (c *Coder) writeResult(t *shape.Type, v *Value) {
	f := v.Items
	eachCell := func(write func([]Value)) {
		for i := range f[resultCells].Items {
			if cell := &f[resultCells].Items[i]; c.hasItems(t.View.Fields[resultCells].Type.Elem, cell) {
				write(cell.Items)
			}
		}
	}
	switch string(f[resultForm].Bytes) {
	case string(keyValueForm):
		c.writeRegion(shape.I32, func() { eachCell(c.writeKeyValue) })
	case string(protobufForm):
		c.writeRegion(shape.ULEB, func() {
			eachCell(c.writeProtoCell)
			for i, flag := range f[resultStale:] {
				if !flag.Null {
					c.writeInt(shape.ULEB, protoTag(4+i, protoVarint))
					c.writeBool(flag.Int != 0)
				}
			}
		})
	default:
		c.failf("the form must be %s or %s", keyValueForm, protobufForm)
	}
}

func (c *Coder) cellTypeCode(name []byte) int64 {
	for code := range cellTypeNames {
		if string(cellTypeNames[code]) == string(name) {
			return int64(code)
		}
	}
	c.failf("%s is not a type of cell", excerpt(name))
	return 0
}

func (c *Coder) writeKeyValue(cell []Value) {
	if !cell[cellTags].Null {
		c.failf("the %s form has no tags", keyValueForm)
	}
	const keyOverhead = 2 + 1 + 8 + 1
	keySize := keyOverhead + len(cell[cellRow].Bytes) + len(cell[cellFamily].Bytes) + len(cell[cellQualifier].Bytes)
	c.writeRegion(shape.I32, func() {
		c.writeInt(shape.I32, int64(keySize))
		c.writeInt(shape.I32, int64(len(cell[cellValue].Bytes)))
		c.writeSized(shape.U16, cell[cellRow].Bytes)
		c.writeSized(shape.U8, cell[cellFamily].Bytes)
		c.out = append(c.out, cell[cellQualifier].Bytes...)
		c.writeInt(shape.I64, cell[cellTimestamp].Int)
		c.writeInt(shape.U8, c.cellTypeCode(cell[cellType].Bytes))
		c.out = append(c.out, cell[cellValue].Bytes...)
	})
}

func (c *Coder) writeProtoCell(cell []Value) {
	c.writeInt(shape.ULEB, protoTag(1, protoBytes))
	c.writeRegion(shape.ULEB, func() {
		for i, field := range cell {
			switch {
			case field.Null:
			case i == cellTimestamp || i == cellType:
				if i == cellType {
					field.Int = c.cellTypeCode(field.Bytes)
				}
				c.writeInt(shape.ULEB, protoTag(i+1, protoVarint))
				c.writeInt(shape.ULEB, field.Int)
			default:
				c.writeInt(shape.ULEB, protoTag(i+1, protoBytes))
				c.writeSized(shape.ULEB, field.Bytes)
			}
		}
	})
}
