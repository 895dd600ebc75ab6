package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/seqfile"
)

type seqSource struct {
	reader *seqfile.RawReader
	held   contents
	// stored are the file's own classes. They are checked against the records
	// if the user has described them, and converted if the user has named others.
	stored     [2]*datum.Class
	checked    [2]bool
	converters [2]datum.Converter
}

func (s *Settings) openSeq(ctx context.Context, in Input, to Format) (source, error) {
	options := s.Reading
	options.FS, options.Name, options.Workers = s.FS, in.name(), s.Workers
	src := new(seqSource)
	var err error
	if in.Path == Stream {
		src.reader, err = seqfile.NewRawReader(s.Stdin, options)
	} else {
		src.reader, err = seqfile.OpenRaw(ctx, in.Path, options)
	}
	if errors.As(err, new(*seqfile.ForeignError)) && s.From == "" {
		return nil, fmt.Errorf("%w (for JSON Lines, CSV, TSV or Parquet without its extension, pass --input-format)", err)
	}
	if err != nil {
		return nil, err
	}
	src.held = contents{name: in.name(), header: src.reader.Header()}
	if err := s.findClasses(src, to); err != nil {
		src.close()
		return nil, nameError(in.name(), err)
	}
	return src, nil
}

func (s *Settings) findClasses(src *seqSource, to Format) (err error) {
	header := src.held.header
	if src.stored[0], src.stored[1], err = s.Resolve(header.KeyClass, header.ValueClass, header.Metadata); err != nil {
		return err
	}
	for side, flags := range [2]Class{s.Key, s.Value} {
		class := src.stored[side]
		// Other formats decode every record anyway.
		src.checked[side] = to == Seq && (flags.Schema != nil || flags.Name != "")
		if flags.Name != "" && fullName(flags.Name) != class.Name {
			if class, src.converters[side], err = s.rename(class, fullName(flags.Name)); err != nil {
				return sideError(side, err)
			}
			if !src.stored[side].Known() {
				src.stored[side] = class
			}
		}
		if !class.Known() && to != Seq && (side == 1 || !s.ValuesOnly) {
			s.warnf("class %s has no schema, so it stays raw bytes; give it one with --%s-schema, or try marfil guess", class.Name, sideNames[side])
		}
		src.held.classes[side] = class
	}
	return nil
}

// rename gives a class another name. Values become those of a built-in class, if they safely can.
func (s *Settings) rename(from *datum.Class, name string) (*datum.Class, datum.Converter, error) {
	to, err := datum.Resolve(name, "", nil)
	if err == nil && !to.Known() {
		to, err = datum.Resolve(name, datum.ForType(name, from.Type).Stored(), nil)
	}
	if err != nil {
		return nil, nil, err
	}
	to.Limits = s.Limits
	convert, err := datum.Merge(from, to)
	return to, convert, err
}

func (src *seqSource) contents() contents { return src.held }

func (src *seqSource) read(b *batch) error {
	for !b.full() {
		key, value, err := src.reader.Borrow()
		if err != nil {
			return err
		}
		b.add(key, value, src.reader.Offset())
	}
	return nil
}

func (src *seqSource) newStep() step {
	var steps []step
	for side, class := range src.stored {
		if !src.checked[side] {
			continue
		}
		coder := class.NewCoder()
		steps = append(steps, func(_ int64, key, value []byte) ([]byte, []byte, error) {
			if _, err := coder.Decode([2][]byte{key, value}[side]); err != nil && !errors.Is(err, datum.ErrUnknownClass) {
				return nil, nil, sideError(side, err)
			}
			return key, value, nil
		})
	}
	if steps == nil {
		return convertStep(src.converters)
	}
	return chain(append(steps, convertStep(src.converters))...)
}

func (src *seqSource) place(number, offset int64) string {
	return fmt.Sprintf("%s: record %d at offset %d", src.held.name, number, offset)
}

func (src *seqSource) close() { _ = src.reader.Close() }

type seqSink struct{ writer *seqfile.RawWriter }

func (s *Settings) newSeqSink(dst io.Writer, c contents) (sink, error) {
	options := seqfile.WriterOptions{
		Metadata: map[string]string{}, SyncInterval: s.SyncInterval, BlockSize: s.BlockSize, Workers: s.Workers,
	}
	if err := s.chooseCompression(&options, c); err != nil {
		return nil, err
	}
	maps.Copy(options.Metadata, c.header.Metadata)
	for side, name := range schemaMetadata {
		if delete(options.Metadata, name); !s.NoSchema && c.classes[side].Stored() != "" {
			options.Metadata[name] = c.classes[side].Stored()
		}
	}
	for _, name := range s.DropMetadata {
		delete(options.Metadata, name)
	}
	maps.Copy(options.Metadata, s.Metadata)
	writer, err := seqfile.NewRawWriter(dst, c.classes[0].Name, c.classes[1].Name, options)
	return seqSink{writer}, err
}

// chooseCompression keeps of the first input's what the flags leave open.
func (s *Settings) chooseCompression(options *seqfile.WriterOptions, c contents) (err error) {
	options.Compression = c.header.Compression
	if s.Compression != "" {
		options.Compression, err = seqfile.ParseCompression(s.Compression)
	} else if s.Codec != "" && options.Compression == seqfile.None {
		options.Compression = seqfile.Block
	}
	if options.Compression == seqfile.None {
		return err
	}
	if options.Codec = cmp.Or(s.Codec, c.header.Codec); s.Codec == "" && options.Codec != "" && CheckWritable(options.Codec) != nil {
		s.warnf("%s can only be read, so the output has the default codec; --codec chooses another", options.Codec)
		options.Codec = ""
	}
	return err
}

// CheckWritable refuses a codec that is unknown, or can only be read.
func CheckWritable(name string) error {
	codec, err := compress.ByName(name)
	if err == nil {
		_, err = codec.Compress(nil, nil)
	}
	return err
}

func (s seqSink) newEncoder() encoder { return &seqEncoder{writer: s.writer} }

func (s seqSink) finish() error { return s.writer.Close() }

type seqEncoder struct {
	writer *seqfile.RawWriter
	batch  []byte
}

func (e *seqEncoder) add(key, value []byte) (err error) {
	e.batch, err = e.writer.AppendRecord(e.batch, key, value)
	return err
}

func (e *seqEncoder) flush() error {
	defer func() { e.batch = e.batch[:0] }()
	return e.writer.WriteBatch(e.batch)
}
