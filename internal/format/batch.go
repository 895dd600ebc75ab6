package format

import (
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// A reader ends a batch at about this many records or bytes.
const (
	BatchRecords = 4096
	BatchBytes   = 1 << 20
)

// Batch is some records, as rows or as columns. It is reused, so what is to last
// must be copied out of it.
type Batch struct {
	// Offsets has an entry for each record: the byte where it starts or, where it
	// has none, its number in the file, from 0.
	Offsets []int64

	// Data holds rows: serialised keys and values in turn. Ends has the end of each.
	Data []byte
	Ends []int

	// Columns holds columns.
	Columns []*column.Vector
}

// Len returns the number of records.
func (b *Batch) Len() int { return len(b.Offsets) }

// Reset empties the batch, and gives it a column of each type.
func (b *Batch) Reset(types ...*shape.Type) {
	b.Offsets, b.Data, b.Ends = b.Offsets[:0], b.Data[:0], b.Ends[:0]
	b.Columns = append(b.Columns, make([]*column.Vector, max(0, len(types)-len(b.Columns)))...)[:len(types)]
	for i, t := range types {
		if v := b.Columns[i]; v == nil || v.Type != t {
			b.Columns[i] = column.New(t)
		} else {
			v.Truncate(0)
		}
	}
}

// DropPartial removes from the columns what lies beyond the last whole record.
func (b *Batch) DropPartial() {
	for _, v := range b.Columns {
		v.Truncate(b.Len())
	}
}

// AddRow copies a serialised record into the batch.
func (b *Batch) AddRow(key, value []byte, offset int64) {
	b.Data = append(append(b.Data, key...), value...)
	b.Ends, b.Offsets = append(b.Ends, len(b.Data)-len(value), len(b.Data)), append(b.Offsets, offset)
}

// Row returns a serialised record.
func (b *Batch) Row(i int) (key, value []byte) {
	start, middle, end := 0, b.Ends[2*i], b.Ends[2*i+1]
	if i > 0 {
		start = b.Ends[2*i-1]
	}
	return b.Data[start:middle:middle], b.Data[middle:end:end]
}

// Slice returns a copy of the records from start up to end.
func (b *Batch) Slice(start, end int) *Batch {
	part := new(Batch)
	for _, v := range b.Columns {
		part.Columns = append(part.Columns, column.New(v.Type))
	}
	part.AppendRecords(b, start, end)
	return part
}

// AppendRecords adds the records from start up to end of a batch of the same form and types.
func (b *Batch) AppendRecords(from *Batch, start, end int) {
	for i, v := range b.Columns {
		v.AppendRows(from.Columns[i], start, end)
	}
	if len(from.Ends) == 0 {
		b.Offsets = append(b.Offsets, from.Offsets[start:end]...)
		return
	}
	for i := start; i < end; i++ {
		key, value := from.Row(i)
		b.AddRow(key, value, from.Offsets[i])
	}
}

// RowError is the refusal of one record of a batch. Its message names the column.
type RowError = column.RowError
