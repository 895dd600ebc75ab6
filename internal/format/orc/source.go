// Package orc reads ORC files, of the versions 0.11 and 0.12.
package orc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Format is the registry's entry.
var Format = format.Register(format.Format{
	Name: "orc", Title: "ORC", Extensions: []string{".orc"}, Magic: isORC,
	Reading: slices.Concat(era.Options, format.LimitOptions), Open: open,
})

// isORC also asks for a byte that text does not have, as a table may start with "ORCID".
func isORC(head []byte) bool {
	return strings.HasPrefix(string(head), magic) &&
		slices.ContainsFunc(head, func(b byte) bool { return b == 0 || 5 <= b && b <= 8 || 0x0e <= b && b <= 0x19 })
}

const javaWriter = 0

var writers = [...]string{"ORC Java", "ORC C++", "Presto", "Scritchley Go", "Trino", "CUDF"}

type source struct {
	*tail
	name    format.File
	file    file
	limits  format.Limits
	era     era.Settings
	workers int
	columns []*node
	header  format.Header
}

func open(ctx context.Context, env *task.Env, name format.File) (format.Source, error) {
	limits, limitsErr := format.ReadLimits(env.Conf)
	settings, eraErr := era.Read(env)
	if err := errors.Join(limitsErr, eraErr); err != nil {
		return nil, err
	}
	in, err := name.OpenSeekable(ctx, env, "ORC")
	if err != nil {
		return nil, err
	}
	s := &source{tail: new(tail), name: name, file: file{in, uint64(name.Size)}, limits: limits, era: settings, workers: env.Workers}
	s.header.Splittable = true
	if name.Size == 0 { // Hive leaves such a file for an empty bucket
		return s, nil
	}
	if s.tail, err = readTail(s.file, limits); err == nil {
		err = s.findColumns()
	}
	if err != nil {
		return nil, errors.Join(name.Wrap(err), in.Close())
	}
	s.describe()
	return s, nil
}

func (s *source) findColumns() error {
	if len(s.types) == 0 {
		if s.rows > 0 {
			return errors.New("the footer has rows but no types")
		}
		return nil
	}
	root := s.types[0]
	if s.columns = s.types[:1]; root.kind != kindStruct {
		root.name, s.header.Keyless = "value", true
	}
	used, err := root.link(s.types, s.limits.Depth-1)
	if s.types = s.types[:used]; err != nil {
		return err
	}
	if root.isTransactional() {
		return errors.New("it belongs to a transactional (ACID) table, whose rows only Hive can work out: copy the table in Hive to one with 'transactional'='false'")
	}
	if root.kind == kindStruct {
		s.columns = root.children
	}
	return s.findNullKeys()
}

func (s *source) describe() {
	h := &s.header
	h.Records, h.Metadata, h.Codec = int64(s.rows), s.metadata, s.compression.name
	for _, n := range s.columns {
		h.Columns = append(h.Columns, shape.Field{Name: n.name, Type: optional(n.shape())})
	}
	h.NeverNull = func(i int) bool { return s.columns[i].nullsKnown && !s.columns[i].hasNull && !s.types[0].hasNull }
	fact := func(name string, value any) { h.Facts = append(h.Facts, format.Fact{Name: name, Value: value}) }
	fact("version", fmt.Sprintf("%d.%d", s.version[0], s.version[1]))
	if s.writer < uint64(len(writers)) {
		fact("writer", strings.TrimSpace(writers[s.writer]+" "+s.software))
	}
	fact("stripes", len(s.stripes))
	if s.calendar == julianCalendar || s.calendar == prolepticCalendar {
		fact("calendar", [...]string{julianCalendar: "Julian and Gregorian", prolepticCalendar: "proleptic Gregorian"}[s.calendar])
	}
	var encrypted []string
	for _, n := range s.types {
		if n.encrypted {
			encrypted = append(encrypted, n.path())
		}
	}
	if encrypted != nil {
		fact("encrypted", strings.Join(encrypted, ", "))
	}
	if len(s.types) > 0 {
		fact("type", string(s.types[0].appendType(nil)))
	}
}

// isJulian reports whether the file counts the days before 1582-10-15 in the Julian calendar.
func (s *source) isJulian() bool {
	if s.calendar == julianCalendar || s.calendar == prolepticCalendar {
		return s.calendar == julianCalendar
	}
	return s.writer == javaWriter && s.era.Hive.Legacy()
}

func (s *source) Header() *format.Header { return &s.header }

func (s *source) Close() error { return s.file.Close() }

func (s *source) Read(split task.Split, wanted []format.Wanted) (format.Reader, error) {
	r := &reader{source: s, split: split, needed: make([]bool, len(s.types))}
	for _, w := range wanted {
		n := s.columns[w.Index]
		if secret := n.find(func(n *node) bool { return n.encrypted || s.types[0].encrypted }); secret != nil {
			return nil, s.name.Wrap(fmt.Errorf("column %s is encrypted, and marfil has no keys: leave it out with --columns", secret.path()))
		}
		t := era.Localise(s.header.Columns[w.Index].Type, w.Type)
		r.nodes, r.shapes, r.needed[0] = append(r.nodes, n), append(r.shapes, t), true
		r.need(n, t)
	}
	return r, nil
}

// reader gives the stripes that start in a split.
type reader struct {
	*source
	split  task.Split
	nodes  []*node
	shapes []*shape.Type
	// needed marks the columns whose streams are read, and zoned says that one depends on the writer's zone.
	needed []bool
	zoned  bool
	next   int
	// large is the stripe that is being handed out in portions, if any.
	large *piece
}

func (r *reader) need(n *node, t *shape.Type) {
	r.needed[n.id] = true
	r.zoned = r.zoned || (n.kind == kindTimestamp || n.kind == kindInstant) && t.Logical().Local
	for i, child := range n.children {
		r.need(child, n.partType(t, i))
	}
}

// partType returns the type of a part of the column, whose own type is t.
func (n *node) partType(t *shape.Type, i int) *shape.Type {
	switch t = t.Logical(); {
	case n.kind == kindUnion:
		return t.Fields[1+i].Type
	case t.Kind == shape.Struct:
		return t.Fields[i].Type
	case t.Kind == shape.Map && i == 0:
		return t.Key
	}
	return t.Elem
}

func (r *reader) Next() (format.Piece, error) {
	for r.large == nil && r.next < len(r.stripes) {
		i := r.next
		r.next++
		if at := int64(r.stripes[i].offset) - r.split.Start; at < 0 || at >= r.split.Length || r.stripes[i].rows == 0 {
			continue
		}
		st, err := r.readStripe(i, func(id int, kind streamKind) bool { return r.needed[id] && kind != indexStream })
		if err == nil && r.zoned {
			if st.zone, err = r.era.Zone(st.zoneName); err != nil {
				err = st.wrap(fmt.Errorf("the writer's zone: %w", err))
			}
		}
		if err != nil {
			return nil, r.name.Wrap(err)
		}
		if st.rows <= pieceRows && st.dataSize <= pieceBytes {
			return newPiece(r, st), nil
		}
		r.large, st.compression.ahead = newPiece(r, st), r.workers > 1
	}
	if r.large == nil {
		return nil, io.EOF
	}
	part, more := r.large.portion()
	if !more {
		r.large = nil
	}
	return part, nil
}
