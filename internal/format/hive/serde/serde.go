// Package serde reads rows as Hive's SerDes do, straight into vectors, and tells
// of each value that Hive would not read as it is written.
package serde

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/types/column"
)

// Settings say which Hive is followed.
type Settings struct {
	Hive era.Version
	// Zone is the one that it ran in, or nil for UTC.
	Zone *time.Location
	// Nanoseconds keeps the digits of a timestamp that lie beyond microseconds.
	Nanoseconds bool
}

// SerDe is a SerDe with its properties, for some of a table's columns. It may be shared.
type SerDe struct {
	settings Settings
	columns  []catalog.Column
	// wanted are the columns to read, and slots the place of each column among them, or -1.
	wanted, slots []int
	// reach is how many columns there are up to the last wanted one.
	reach   int
	formats []timeFormat

	row  func(d *Decoder, row []byte, out []*column.Vector) error
	cell func(d *Decoder, t *catalog.Type, cell []byte, v *column.Vector)
}

// ErrUnknown is the refusal of a class that is not among the SerDes here.
var ErrUnknown = errors.New("is not one that marfil reads")

// ErrNoRow is what a Decoder says of a line that stands for no row.
var ErrNoRow = errors.New("there is no row")

// New returns the SerDe of a class, which reads the wanted columns in that order.
func New(class string, properties map[string]string, columns []catalog.Column, wanted []int, settings Settings) (s *SerDe, err error) {
	s = &SerDe{settings: settings, columns: columns, wanted: wanted, slots: make([]int, len(columns))}
	for i := range s.slots {
		s.slots[i] = -1
	}
	for slot, i := range wanted {
		s.slots[i], s.reach = slot, max(s.reach, i+1)
	}
	if s.formats, err = parseTimeFormats(properties["timestamp.formats"]); err != nil {
		return nil, err
	}
	switch class {
	case catalog.LazySimple, catalog.Columnar, catalog.MultiDelimit, catalog.ContribMultiple:
		err = s.useDelimited(class, properties)
	case catalog.LazyBinary:
		s.row = (*Decoder).binaryRow
	case catalog.LazyBinaryColumnar:
		s.cell = (*Decoder).binaryCell
	case catalog.OpenCSV:
		err = s.useCSV(properties)
	case catalog.Regex, catalog.ContribRegex:
		err = s.useRegex(properties)
	case catalog.JSON, catalog.HCatalogJSON:
		err = s.useJSON(properties)
	default:
		err = fmt.Errorf("its SerDe %s %w", class, ErrUnknown)
	}
	return s, err
}

// NewDecoder returns a Decoder for one goroutine.
func (s *SerDe) NewDecoder() *Decoder {
	return &Decoder{SerDe: s, clock: era.NewClock(s.settings.Zone, true)}
}

// Change is a way in which Hive's reading departs from what is written.
type Change uint8

// The changes.
const (
	Nulled    Change = iota // a value that does not suit its type is NULL
	Altered                 // a value is rounded, cut or moved to another
	Dropped                 // a field or a map's entry is left out
	Repaired                // broken UTF-8 is U+FFFD
	Shortened               // a timestamp ends at microseconds
)

// WholeRow is the Column of an Event that is about no one column.
const WholeRow = -1

// Event is one Change.
type Event struct {
	Change Change
	// Column is a place among the wanted columns, or WholeRow.
	Column, Row int
	// Sample is the start of what was written.
	Sample []byte
}

const sampleSize = 60

// Decoder decodes rows. After an error, the vectors hold a half-made row.
type Decoder struct {
	*SerDe
	// Events are those since Forget.
	Events []Event
	// At is the Row of the next events.
	At int

	slot, items int
	err         error
	clock       era.Clock
	samples     []byte
	// Each of these holds one value for a moment.
	line, text, digits []byte
	// ends are those of a row's cells, and ascii says that they need no check of their UTF-8.
	ends  []int
	ascii bool
	// spans is a stack of the members of JSON objects.
	spans [][]byte
}

// Forget empties Events.
func (d *Decoder) Forget() { d.Events, d.samples = d.Events[:0], d.samples[:0] }

// Row appends a row to the vectors of the wanted columns.
func (d *Decoder) Row(row []byte, out []*column.Vector) error {
	d.err, d.items = nil, 0
	return d.row(d, row, out)
}

// Cell appends a cell of an RCFile to the vector of the wanted column at slot.
func (d *Decoder) Cell(slot int, cell []byte, v *column.Vector) error {
	d.slot, d.err, d.items = slot, nil, 0
	d.cell(d, d.columns[d.wanted[slot]].Type, cell, v)
	return d.err
}

// note records a change. Those inside one value count as one, so that there are
// never many more events than cells.
func (d *Decoder) note(change Change, written []byte) {
	for i := len(d.Events) - 1; i >= 0 && d.Events[i].Row == d.At && d.Events[i].Column == d.slot; i-- {
		if d.Events[i].Change == change {
			return
		}
	}
	start := len(d.samples)
	d.samples = append(d.samples, written[:min(len(written), sampleSize)]...)
	d.Events = append(d.Events, Event{change, d.slot, d.At, d.samples[start:]})
}

// DropColumn notes that the row's file has a column, which the table lacks.
func (d *Decoder) DropColumn(name []byte) { d.noteRow(Dropped, name) }

func (d *Decoder) noteRow(change Change, written []byte) {
	d.slot = WholeRow
	d.note(change, written)
}

// fail refuses the row, as Hive would fail the query.
func (d *Decoder) fail(format string, args ...any) {
	if d.err != nil {
		return
	}
	if d.err = fmt.Errorf(format, args...); d.slot != WholeRow {
		d.err = fmt.Errorf("column %s: %w", d.columns[d.wanted[d.slot]].Name, d.err)
	}
}

// maxItems bounds a row's memory, as one bit may stand for an item.
const maxItems = 1 << 24

// admits counts one more item of a list or map, with its fields.
func (d *Decoder) admits(t *catalog.Type) bool {
	if d.items += len(t.Parts) + len(t.Parts[len(t.Parts)-1].Type.Parts); d.items > maxItems {
		d.fail("the row has more than %d elements and fields", maxItems)
	}
	return d.err == nil
}

// reject makes a value NULL. An empty cell is the usual way to write that.
func (d *Decoder) reject(cell []byte, v *column.Vector) {
	if v.AppendNull(); len(cell) > 0 {
		d.note(Nulled, cell)
	}
}

func appendNulls(vectors []*column.Vector) {
	for _, v := range vectors {
		v.AppendNull()
	}
}

// startUnion adds a union's tag and its NULL fields, and returns the tag's type and vector.
func (d *Decoder) startUnion(t *catalog.Type, tag int64, v *column.Vector) (*catalog.Type, *column.Vector) {
	if tag < 0 || tag >= int64(len(t.Parts)) {
		d.fail("the union has no tag %d", tag)
		tag = 0
	}
	v.Children[0].Ints = append(v.Children[0].Ints, tag)
	appendNulls(v.Children[1 : 1+tag])
	appendNulls(v.Children[2+tag:])
	return t.Parts[tag].Type, v.Children[1+tag]
}

func isTrue(property string) bool { return strings.EqualFold(property, "true") }
