// Package avro reads Avro container files, and single values in Avro's binary encoding.
package avro

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

var readerSchema = option.Declare(option.Option{
	Flag: "avro-schema", Property: "marfil.avro.schema", Parse: loadSchema, Jobs: true,
	Help: "read Avro files with this `schema`, as JSON or a local .avsc file, rather than each with its own",
})

// Format is the registry's entry.
var Format = format.Register(format.Format{
	Name: "avro", Title: "Avro", Extensions: []string{".avro"},
	Magic:   isAvro,
	Reading: slices.Concat([]*option.Option{readerSchema}, era.Options, format.LimitOptions),
	Open: func(ctx context.Context, env *task.Env, file format.File) (format.Source, error) {
		_, byHive := env.Conf.Lookup(era.HiveVersion.Property)
		return open(ctx, env, file, env.Conf.String(readerSchema.Property, ""), byHive)
	},
})

// isAvro also asks for the start of an entry, as a row of Hive's text may start with "Obj" and 0x01.
func isAvro(head []byte) bool {
	rest, ok := strings.CutPrefix(string(head), magic)
	return ok && (strings.Contains(rest, "avro.") || rest != "" && rest[0] > 1 && rest[0] < ' ' && rest[0] != '\n')
}

// OpenForHive opens a file of a Hive table, whose schema's JSON may be empty. A
// file with no mark of its calendar is taken to be Hive's.
func OpenForHive(ctx context.Context, env *task.Env, file format.File, schema string) (format.Source, error) {
	return open(ctx, env, file, schema, true)
}

func loadSchema(text string) (string, error) {
	if !strings.ContainsAny(text, `{["`) {
		content, err := os.ReadFile(text)
		if err != nil {
			return "", err
		}
		text = strings.TrimPrefix(string(content), "\ufeff")
	}
	_, err := parseSchema(text)
	return text, err
}

type source struct {
	container
	file format.File
	// seeker is nil for a pipe.
	seeker io.ReadSeekCloser
	limits format.Limits
	era    era.Settings
	byHive bool

	decompress    decompressor
	written, read *node
	header        format.Header
}

func open(ctx context.Context, env *task.Env, file format.File, schema string, byHive bool) (format.Source, error) {
	limits, limitsErr := format.ReadLimits(env.Conf)
	settings, eraErr := era.Read(env)
	if err := errors.Join(limitsErr, eraErr); err != nil {
		return nil, err
	}
	s, in := &source{file: file, limits: limits, era: settings, byHive: byHive}, file.Stream
	if in == nil {
		var err error
		if s.seeker, err = env.FS.Open(ctx, file.Path); err != nil {
			return nil, err
		}
		in = s.seeker
	}
	s.in, s.limit, s.header.Splittable = bufio.NewReaderSize(in, 32<<10), limits.Decompressed, s.seeker != nil
	_, err := s.in.Peek(1)
	if err == io.EOF { // Hive leaves an empty file for an empty bucket
		return s, nil
	}
	if err == nil {
		err = s.readHeader()
	}
	if err == nil {
		err = s.describe(schema)
	}
	if err != nil {
		return nil, errors.Join(file.Wrap(err), s.Close())
	}
	return s, nil
}

func (s *source) describe(schema string) (err error) {
	written, codec := s.metadata["avro.schema"], s.metadata["avro.codec"]
	if s.decompress, err = findCodec(codec); err != nil {
		return err
	}
	if s.written, err = parseSchema(written); err != nil {
		return fmt.Errorf("the schema in its header: %w", err)
	}
	if s.read = s.written; schema != "" {
		if s.read, err = parseSchema(schema); err != nil {
			return fmt.Errorf("the schema to read it with: %w", err)
		}
	}
	// Only Hive names its zone, and its timestamps are wall-clock readings.
	h, t := &s.header, shapeOf(s.read, s.metadata[hiveZone] != "")
	if h.Columns = t.Fields; s.read.kind != kindRecord {
		h.Columns, h.Keyless = []shape.Field{{Name: "value", Type: t}}, true
	}
	h.Records, h.Codec, h.Metadata = -1, cmp.Or(codec, "null"), maps.Clone(s.metadata)
	maps.DeleteFunc(h.Metadata, func(name, _ string) bool { return name == "avro.schema" || name == "avro.codec" })
	h.Facts = []format.Fact{{Name: "avro schema", Value: written}}
	return nil
}

func (s *source) Header() *format.Header { return &s.header }

func (s *source) Close() error {
	if s.seeker == nil {
		return nil
	}
	return s.seeker.Close()
}

func (s *source) Read(split task.Split, wanted []format.Wanted) (format.Reader, error) {
	r := &reader{source: s, end: math.MaxInt64}
	if s.written == nil {
		r.err = io.EOF
		return r, nil
	}
	err := r.plan(wanted)
	if s.seeker != nil && err == nil {
		r.end = split.Start + min(split.Length, math.MaxInt64-split.Start)
		err = r.seek(split.Start)
	}
	if err != nil {
		return nil, s.file.Wrap(err)
	}
	return r, nil
}

// reader gives the blocks that follow the sync markers that start in a split.
type reader struct {
	*source
	end    int64
	row    *step
	shapes []*shape.Type
	clocks clocks
	// err is for the next call, when the blocks before it have been given.
	err error
}

func (r *reader) plan(wanted []format.Wanted) (err error) {
	var targets []target
	for _, w := range wanted {
		t := era.Localise(r.header.Columns[w.Index].Type, w.Type)
		r.shapes, targets = append(r.shapes, t), append(targets, target{w.Index, t})
	}
	p, writer, reader := newPlanner(), r.written, r.read
	if reader.kind != kindRecord {
		writer, reader = asRecord(writer), asRecord(reader)
	} else if writer.kind != kindRecord {
		return mismatch(writer, reader)
	}
	r.row = &step{written: writer}
	if err := p.planRecord(r.row, reader, targets); err != nil {
		return err
	}
	r.clocks, err = newClocks(r.metadata, r.era, r.byHive, p.zoned)
	return err
}

func (r *reader) seek(start int64) error {
	if start <= r.offset-syncSize {
		return nil
	}
	if _, err := r.seeker.Seek(start, io.SeekStart); err != nil {
		return err
	}
	r.in.Reset(r.seeker)
	r.offset = start
	found, err := r.passSync(r.end)
	if !found {
		r.err = io.EOF
	}
	return err
}

func (r *reader) Next() (format.Piece, error) {
	const pieceSize, pieceBlocks = 256 << 10, 4096
	p := &piece{reader: r, cursor: cursor{limits: r.limits, clocks: r.clocks}}
	if r.err == nil { // with room for the block that ends the piece, if it is of the usual size
		p.stored = make([]byte, 0, min(pieceSize+80<<10, max(r.file.Size, 0)))
	}
	for r.err == nil && len(p.stored) < pieceSize && len(p.blocks) < pieceBlocks {
		var b block
		if r.offset-syncSize >= r.end {
			r.err = io.EOF
		} else if p.stored, b, r.err = r.readBlock(p.stored); r.err == nil {
			p.blocks = append(p.blocks, b)
		}
	}
	if len(p.blocks) > 0 {
		return p, nil
	} else if r.err == io.EOF {
		return nil, io.EOF
	}
	return nil, r.file.Wrap(r.err)
}
