package hive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/hive/serde"
	"github.com/marfil/marfil/internal/format/orc"
	"github.com/marfil/marfil/internal/format/parquet"
	"github.com/marfil/marfil/internal/format/rcfile"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// source is a file of a table.
type source struct {
	reading
	file       format.File
	layout     *catalog.Layout
	properties map[string]string
	header     format.Header

	// stored is the file as its container, which is nil for text, gives it. It is
	// nil for a file without bytes.
	stored    format.Source
	container *format.Format
	// serDe is empty where the container has typed columns.
	serDe string
}

func open(ctx context.Context, env *task.Env, file format.File) (format.Source, error) {
	w, err := Load(ctx, env)
	if err != nil {
		return nil, err
	}
	t, layout, err := w.tableOf(env, file)
	if err != nil {
		return nil, err
	}
	s := &source{file: file, layout: layout, properties: properties(t, layout)}
	if s.reading, err = newReading(env, t); err != nil {
		return nil, err
	}
	if file.Size > 0 || file.Stream != nil {
		if err := s.openContainer(ctx); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	if len(t.Columns) == 0 && s.serDe != "" {
		return nil, errors.Join(file.Wrap(fmt.Errorf("neither it nor the definition of %s names any columns", t.FullName())), s.Close())
	} else if len(t.Columns) == 0 && s.stored != nil {
		return s.stored, nil
	}
	s.describe(w.columns(t, s.unit()))
	if splitter, ok := s.stored.(format.Splitter); ok {
		return splitSource{s, splitter}, nil
	}
	return s, nil
}

type splitSource struct {
	*source
	format.Splitter
}

// tableOf follows a file's Note or, if another lister found the file, its path.
func (w *Warehouse) tableOf(env *task.Env, file format.File) (*catalog.Table, *catalog.Layout, error) {
	if file.Note == nil {
		named, err := w.named(env.Conf)
		if err != nil {
			return nil, nil, err
		}
		_, matches, err := w.matchOne(&task.Env{Conf: env.Conf}, file.Path, []format.File{file}, named)
		if err != nil {
			return nil, nil, err
		}
		if file = matches[0].File; matches[0].Err != nil {
			return nil, nil, matches[0].Err
		}
	}
	t, layout, ok := w.readNote(file.Note)
	if !ok {
		return nil, nil, file.Wrap(fmt.Errorf("its table is no longer in %s", w.origin))
	}
	return t, layout, nil
}

func (s *source) unit() shape.Unit {
	if s.settings.Nanoseconds {
		return shape.SecondsNanos
	}
	return shape.Micros
}

func (s *source) describe(columns []shape.Field) {
	h := &s.header
	h.Columns, h.Facts = columns, []format.Fact{{Name: "table", Value: s.table.FullName()}}
	if s.stored == nil {
		return
	}
	stored, title := s.stored.Header(), "text"
	if h.Records, h.Splittable = stored.Records, stored.Splittable; s.container != nil {
		title = s.container.Title
	}
	if h.Facts = append(h.Facts, format.Fact{Name: "stored as", Value: title}); s.serDe != "" {
		h.Facts = append(h.Facts, format.Fact{Name: "serde", Value: s.serDe})
	}
	if stored.Codec != "" {
		h.Facts = append(h.Facts, format.Fact{Name: "codec", Value: stored.Codec})
	}
}

func (s *source) Header() *format.Header { return &s.header }

func (s *source) Close() error {
	if s.stored == nil {
		return nil
	}
	return s.stored.Close()
}

// readerFunc is a format.Reader.
type readerFunc func() (format.Piece, error)

func (f readerFunc) Next() (format.Piece, error) { return f() }

// wrapPieces returns a reader of what wrap makes of another's pieces.
func wrapPieces(reader format.Reader, wrap func(format.Piece) format.Piece) format.Reader {
	return readerFunc(func() (format.Piece, error) {
		piece, err := reader.Next()
		if err != nil {
			return nil, err
		}
		return wrap(piece), nil
	})
}

func (s *source) Read(split task.Split, wanted []format.Wanted) (format.Reader, error) {
	indexes := make([]int, len(wanted))
	for i, w := range wanted {
		indexes[i] = w.Index
	}
	sameColumn := func(a, b catalog.Column) bool { return a.Type.String() == b.Type.String() }
	switch {
	case s.stored == nil:
		return readerFunc(func() (format.Piece, error) { return nil, io.EOF }), nil
	case s.serDe == "":
		header := s.stored.Header()
		return s.convert(header.Columns, s.rules(header), indexes, func(wanted []format.Wanted) (format.Reader, error) { return s.stored.Read(split, wanted) })
	case s.layout == &s.table.Layout || slices.EqualFunc(s.layout.Columns, s.table.Columns, sameColumn):
		return s.decode(split, s.table.Columns, s.header.Columns, indexes)
	}
	// The partition has columns of its own, which Hive reads first.
	own := catalog.Shapes(s.layout.Columns, s.unit())
	return s.convert(own, rules{true, serde.Rules{ByPosition: true}}, indexes, func(wanted []format.Wanted) (format.Reader, error) {
		var indexes []int
		for _, w := range wanted {
			indexes = append(indexes, w.Index)
		}
		return s.decode(split, s.layout.Columns, own, indexes)
	})
}

// rules say how a file's columns become the table's.
type rules struct {
	byPosition bool
	nested     serde.Rules
}

func (s *source) rules(stored *format.Header) rules {
	isSet := func(name string) bool { return strings.EqualFold(s.properties[name], "true") }
	switch s.container {
	case orc.Format:
		return rules{stored.Unnamed || isSet("orc.force.positional.evolution"), serde.Rules{ShortFloats: true}}
	case parquet.Format:
		byIndex := isSet("parquet.column.index.access")
		return rules{byIndex, serde.Rules{ByPosition: byIndex}}
	}
	return rules{}
}

// readingOf returns the reading of some columns.
func (s *source) readingOf(columns []catalog.Column, indexes []int) (r reading) {
	r = s.reading
	for _, i := range indexes {
		r.names = append(r.names, columns[i].Name)
	}
	return r
}

// decode reads the rows of text, a SequenceFile or an RCFile through the SerDe.
func (s *source) decode(split task.Split, columns []catalog.Column, fields []shape.Field, indexes []int) (format.Reader, error) {
	plan := &decoding{reading: s.readingOf(columns, indexes), file: s.file}
	hasTimes := false
	for _, i := range indexes {
		plan.types, hasTimes = append(plan.types, fields[i].Type), hasTimes || columns[i].Type.Has(catalog.Timestamp)
	}
	var err error
	if hasTimes {
		err = s.settleZone(&plan.settings)
	}
	if err == nil {
		plan.serDe, err = serde.New(s.serDe, s.properties, columns, indexes, plan.settings)
	}
	if err != nil {
		return nil, s.file.Wrap(err)
	}
	var cells []format.Wanted
	if stored := s.stored.Header(); s.container == rcfile.Format {
		cells = plan.chooseCells(stored.Columns, indexes, len(columns))
	} else if s.container != nil {
		plan.class = stored.Classes[format.Value].Name
	}
	reader, err := s.stored.Read(split, cells)
	return wrapPieces(reader, plan.newPiece), err
}

// settleZone finds the zone that the binary SerDes' timestamps are instants in.
func (s *source) settleZone(settings *serde.Settings) (err error) {
	if !settings.Hive.Legacy() {
		return nil
	}
	if _, stated := s.env.Conf.Lookup(era.HiveVersion.Property); !stated && s.table.Properties["bucketing_version"] == "2" {
		s.env.Warnf("Hive 3 or later made %s, but its timestamps are read as Hive 2 would; --hive-version gives the release that wrote them", s.table.FullName())
	}
	if s.serDe == catalog.LazyBinary || s.serDe == catalog.LazyBinaryColumnar {
		settings.Zone, err = s.era.Zone("")
	}
	return err
}

// convert reads typed columns, and makes the table's of them.
func (s *source) convert(stored []shape.Field, rules rules, indexes []int, read func([]format.Wanted) (format.Reader, error)) (format.Reader, error) {
	plan := &converting{reading: s.readingOf(s.table.Columns, indexes), file: s.file, rules: rules.nested}
	sources, unused := serde.Pair(stored, s.table.Columns, rules.byPosition)
	var wanted []format.Wanted
	for _, i := range indexes {
		c, source := convertedColumn{Column: s.table.Columns[i], shape: s.header.Columns[i].Type, source: -1}, sources[i]
		if source >= 0 {
			if _, err := serde.NewConversion(stored[source].Type, c.Type, rules.nested); err != nil {
				return nil, s.file.Wrap(fmt.Errorf("column %s: %w", c.Name, err))
			}
			c.source, wanted = len(wanted), append(wanted, format.Wanted{Index: source, Type: era.Localise(stored[source].Type, c.shape)})
		}
		plan.columns = append(plan.columns, c)
	}
	for _, i := range unused {
		isKey := slices.ContainsFunc(s.table.Keys, func(key catalog.Column) bool { return strings.EqualFold(key.Name, stored[i].Name) })
		if !isKey && len(indexes) == len(s.table.Columns) && plan.dropped == nil {
			plan.dropped = []byte(stored[i].Name)
		}
	}
	reader, err := read(wanted)
	return wrapPieces(reader, plan.newPiece), err
}
