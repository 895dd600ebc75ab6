package hive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/avro"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/orc"
	"github.com/marfil/marfil/internal/format/parquet"
	"github.com/marfil/marfil/internal/format/rcfile"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/internal/types/shape"
)

// openContainer opens the file as what its first bytes show, since a partition keeps
// its format when its table's changes. It picks the SerDe, where the format needs one.
func (s *source) openContainer(ctx context.Context) error {
	head, err := s.readHead(ctx)
	if err != nil {
		return err
	}
	declaredText := s.layout.InputFormat == catalog.TextInput
	_, compressed := compress.ByExtension(s.file.Path)
	mayBeText := declaredText || len(s.table.Keys) > 0 && (compressed || looksLikeText(head))
	if s.container = format.ByMagic(head); s.container != nil {
		// A line of text may start with ORC or PAR1.
		if s.stored, err = s.openStored(ctx); err == nil {
			return s.pickSerDe(ctx)
		} else if !mayBeText || !isSurelyText(head) {
			return err
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte("\x89LZO\x00")):
		return s.file.Wrap(errors.New("it is compressed by lzop, which marfil does not read"))
	case bytes.HasPrefix(head, []byte("PARE\x15")):
		return s.file.Wrap(errors.New("it is an encrypted Parquet file"))
	case !mayBeText:
		return s.file.Wrap(fmt.Errorf("it does not start as a file of %s should, whose input format is %s", s.table.FullName(), s.layout.InputFormat))
	}
	if s.container, s.serDe = nil, s.layout.SerDe; !readsText(s.serDe) {
		s.serDe = catalog.LazySimple
	}
	s.stored, err = openLines(ctx, s.env, s.file, s.properties)
	return err
}

func readsText(serDe string) bool {
	return serDe != "" && serDe != catalog.LazyBinary && !isColumnar(serDe) && !describesItself(serDe)
}

func (s *source) readHead(ctx context.Context) ([]byte, error) {
	file, err := s.file.OpenSeekable(ctx, s.env, "a Hive table")
	if err != nil {
		return nil, err
	}
	head, err := io.ReadAll(io.LimitReader(file, format.HeadSize))
	return head, s.file.Wrap(errors.Join(err, file.Close()))
}

// looksLikeText allows Hive's separators and an encoding other than UTF-8.
func looksLikeText(head []byte) bool {
	odd := 0
	for _, r := range string(head) {
		if r == utf8.RuneError {
			odd++
		}
	}
	return odd <= len(head)/8 && !bytes.Contains(head, []byte{0}) && !bytes.Contains(head, []byte(shape.IO))
}

// isSurelyText keeps a damaged file of another format from being read as lines.
func isSurelyText(head []byte) bool {
	isControl := func(r rune) bool { return r > '\r' && r < ' ' }
	return looksLikeText(head) && !bytes.ContainsFunc(head, isControl) && !bytes.Contains(head, []byte("avro."))
}

func (s *source) openStored(ctx context.Context) (format.Source, error) {
	switch s.container {
	case avro.Format:
		schema := s.properties[avroSchema]
		if schema == "none" || s.table.SerDe != catalog.Avro {
			schema = ""
		}
		return avro.OpenForHive(ctx, s.env, s.file, schema)
	case seq.Format, rcfile.Format, orc.Format, parquet.Format:
		return s.container.Open(ctx, s.env, s.file)
	}
	return nil, s.file.Wrap(fmt.Errorf("it is %s, which is no format of Hive's", s.container.Title))
}

func (s *source) pickSerDe(ctx context.Context) (err error) {
	switch declared := s.layout.SerDe; s.container {
	case seq.Format:
		class := s.stored.Header().Classes[format.Value].Name
		switch {
		case class != textClass && class != bytesClass:
			return s.file.Wrap(fmt.Errorf("its values are %s, and Hive reads only Text and BytesWritable", class))
		case readsText(declared) && (class == textClass || s.layout.InputFormat == catalog.SequenceInput):
			s.serDe = declared
		case class == bytesClass:
			s.serDe = catalog.LazyBinary
		default:
			s.serDe = catalog.LazySimple
		}
	case rcfile.Format:
		if s.serDe = declared; !isColumnar(declared) {
			s.serDe, err = s.guessColumnar(ctx)
		}
	}
	return err
}
