// Package seq is the format of SequenceFiles, which package seqfile reads and writes.
package seq

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/schemaflags"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
)

// Format is the registry's entry.
var Format = format.Register(format.Format{
	Name: "seq", Title: "SequenceFile", Extensions: []string{".seq", ".sequencefile"}, KeepsMetadata: true,
	Magic: func(head []byte) bool {
		// Old RCFiles have the same magic, and name a key class of their own.
		return len(head) > 3 && string(head[:3]) == "SEQ" && head[3] < ' ' && !bytes.Contains(head, []byte(".RCFile$KeyBuffer"))
	},
	Reading: []*option.Option{era.SourceZone},
	Writing: []*option.Option{format.Compression, format.Codec, format.NoSchema, syncInterval, blockSize, dropMetadata},
	Open:    open, NewSink: newSink,
})

// ReaderOptions returns the settings for reading under a job's properties.
func ReaderOptions(env *task.Env) (seqfile.ReaderOptions, error) {
	limits, err := format.ReadLimits(env.Conf)
	return seqfile.ReaderOptions{FS: env.FS, Workers: max(env.Workers, 1), MaxRecordSize: limits.Record, MaxDecompressedSize: limits.Decompressed}, err
}

// OpenRaw opens a file or a pipe.
func OpenRaw(ctx context.Context, env *task.Env, file format.File) (*seqfile.RawReader, error) {
	options, err := ReaderOptions(env)
	if options.Name = file.Name(); err != nil {
		return nil, err
	}
	if file.Stream != nil {
		return seqfile.NewRawReader(file.Stream, options)
	}
	return seqfile.OpenRaw(ctx, file.Path, options)
}

// Source is an open SequenceFile.
type Source struct {
	*seqfile.RawReader
	file   format.File
	header format.Header
	// renames make the stored values those of the classes that the user has named.
	renames [2]datum.Converter

	// from is the offset before which records are passed over.
	from int64
	// count is how many records have been read from the file's start, or negative.
	count int64
	ended bool
}

func open(ctx context.Context, env *task.Env, file format.File) (format.Source, error) {
	flags, err := classes.Read(ctx, env)
	if err != nil {
		return nil, err
	}
	reader, err := OpenRaw(ctx, env, file)
	if err != nil {
		return nil, err
	}
	h := reader.Header()
	s := &Source{RawReader: reader, file: file, header: format.Header{
		Metadata: h.Metadata, Compression: h.Compression.String(), Codec: h.Codec, Records: -1, Splittable: h.Marker != nil,
	}}
	for side, name := range [2]string{h.KeyClass, h.ValueClass} {
		if err := s.findClass(env, flags, side, name); err != nil {
			return nil, errors.Join(file.Wrap(err), reader.Close())
		}
	}
	return s, nil
}

func (s *Source) findClass(env *task.Env, flags classes.Flags, side int, name string) error {
	class, err := flags.Resolve(side, name, s.header.Metadata[format.SchemaMetadata[side]])
	if err != nil {
		return err
	}
	if flag := schemaflags.Options[side]; !class.Known() && env.Conf.String(flag.Property, "") != "" {
		return fmt.Errorf("--%s %s has no layout for class %s", flag.Flag, env.Conf.String(flag.Property, ""), name)
	}
	if s.header.Classes[side] = class; flags.Names[side] != "" && flags.Names[side] != name {
		s.header.Classes[side], s.renames[side], err = rename(class, flags.Names[side])
	}
	return column.Blame(format.SideNames[side], err)
}

// rename gives a class another name. Values become those of a built-in class, if they safely can.
func rename(from *datum.Class, name string) (*datum.Class, datum.Converter, error) {
	to, err := datum.Resolve(name, "", nil)
	if err == nil && !to.Known() {
		to, err = datum.Resolve(name, datum.ForType(name, from.Type).Stored(), nil)
	}
	if err != nil {
		return nil, nil, err
	}
	to.Limits = from.Limits
	convert, err := datum.Merge(from, to)
	return to, convert, err
}

// Header implements format.Source.
func (s *Source) Header() *format.Header { return &s.header }

// StartAt passes over the records and blocks that start before an offset. It is
// for reading the whole file.
func (s *Source) StartAt(offset int64) error {
	if s.from, s.count = offset, -1; s.file.Stream != nil {
		return nil
	}
	if offset > s.file.Size {
		return fmt.Errorf("%s: --from %d is beyond the file's %d bytes", s.file.Path, offset, s.file.Size)
	}
	for back := int64(0); ; back = max(4*back, 128<<10) {
		if err := s.Sync(max(offset-back, 0)); err != nil || s.Position() <= offset || back >= offset {
			return err
		}
	}
}

// Read implements format.Source.
func (s *Source) Read(split task.Split, _ []format.Wanted) (format.Reader, error) {
	if split.Start > 0 {
		s.count = -1
	}
	if split.Length == s.file.Size {
		return s, nil
	}
	return s, s.SetRange(split.Start, split.Start+split.Length)
}

// pieceBytes keeps a piece, and what is made of it, within a core's cache.
const pieceBytes = 256 << 10

var spareBatches = sync.Pool{New: func() any { return new(format.Batch) }}

// Next implements format.Reader.
func (s *Source) Next() (format.Piece, error) {
	if s.ended {
		return nil, io.EOF
	}
	b := spareBatches.Get().(*format.Batch)
	p := &piece{batch: b, first: s.count, path: s.file.Name(), renames: s.renames, err: io.EOF}
	for b.Reset(); len(b.Data) < pieceBytes && b.Len() < format.BatchRecords; {
		key, value, err := s.Borrow()
		if s.ended = err != nil; s.ended {
			p.err = err
			break
		}
		if s.Offset() >= s.from {
			b.AddRow(key, value, s.Offset())
		}
	}
	if p.offsets = slices.Clone(b.Offsets); s.count >= 0 {
		s.count += int64(b.Len())
	}
	return p, nil
}

// piece is records that have been read, and the error that follows them.
type piece struct {
	batch   *format.Batch
	offsets []int64
	err     error
	path    string
	renames [2]datum.Converter
	// first is the first record's number in the file, or negative. The last batch
	// began at the record start, and the next will at next.
	first       int64
	start, next int
}

func (p *piece) Read(b *format.Batch) error {
	b.Reset()
	switch {
	case p.batch == nil:
		return io.EOF
	case p.renames[format.Key] == nil && p.renames[format.Value] == nil:
		*b, *p.batch = *p.batch, *b
	default:
		if err := p.readRenamed(b); err != nil {
			return err
		}
	}
	spareBatches.Put(p.batch)
	p.batch = nil
	return p.err
}

func (p *piece) readRenamed(b *format.Batch) (err error) {
	var buffers [2][]byte
	for p.start = p.next; p.next < p.batch.Len(); {
		key, value := p.batch.Row(p.next)
		sides, offset := [2][]byte{key, value}, p.offsets[p.next]
		p.next++
		for side, convert := range p.renames {
			if convert == nil {
				continue
			}
			if buffers[side], err = convert(buffers[side][:0], sides[side]); err != nil {
				return &task.BadRecord{Path: p.path, Offset: offset, Content: fmt.Sprintf("%x\t%x", key, value), Err: column.Blame(format.SideNames[side], err)}
			}
			sides[side] = buffers[side]
		}
		b.AddRow(sides[format.Key], sides[format.Value], offset)
	}
	return nil
}

func (p *piece) Place(row int) string {
	if row += p.start; p.first >= 0 {
		return fmt.Sprintf("record %d at offset %d", p.first+int64(row)+1, p.offsets[row])
	}
	return fmt.Sprint("record at offset ", p.offsets[row])
}
