package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/task"
)

// source is a file whose footer has been read.
type source struct {
	file   format.File
	src    io.ReadSeekCloser
	limits format.Limits
	footer footer
	marks  *marks
	root   *node
	header format.Header
}

func open(ctx context.Context, env *task.Env, file format.File) (format.Source, error) {
	limits, err := format.ReadLimits(env.Conf)
	settings, eraErr := era.Read(env)
	if err := errors.Join(err, eraErr); err != nil {
		return nil, err
	}
	s := &source{file: file, limits: limits}
	if s.src, err = file.OpenSeekable(ctx, env, "Parquet"); err != nil {
		return nil, err
	}
	if err = s.readFooter(); err == nil {
		err = s.describe(settings)
	}
	if err != nil {
		return nil, errors.Join(file.Wrap(err), s.Close())
	}
	return s, nil
}

func (s *source) Header() *format.Header { return &s.header }

func (s *source) Close() error { return s.src.Close() }

// readAt reads n bytes into a buffer of the pool, or refuses a range that the file does not have.
func (s *source) readAt(offset, n int64) ([]byte, error) {
	if offset < 0 || n < 0 || n > s.file.Size-offset {
		return nil, fmt.Errorf("%d bytes at offset %d lie outside the file", n, offset)
	}
	if _, err := s.src.Seek(offset, io.SeekStart); err != nil {
		return nil, err
	}
	data := bytePool.get(int(n))
	_, err := io.ReadFull(s.src, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the file has become shorter than %d bytes: %w", offset+n, io.ErrUnexpectedEOF)
	}
	return data, err
}

func (s *source) readFooter() error {
	// One read of the file's end mostly brings the footer too.
	const tailSize, guess = 8, 64 << 10
	size := s.file.Size
	end, err := s.readAt(max(0, size-guess), min(size, guess))
	if err != nil {
		return err
	}
	defer bytePool.put(end)
	if size < int64(len(magic))+tailSize || string(end[len(end)-len(magic):]) != magic {
		return s.explainEnd()
	}
	length := int64(le.Uint32(end[len(end)-tailSize:]))
	if length > int64(s.limits.Decompressed) && length < size {
		return overLimit("the footer", length, s.limits)
	}
	data := end[max(0, int64(len(end))-tailSize-length) : len(end)-tailSize]
	if int64(len(data)) < length {
		data, err = s.readAt(size-tailSize-length, length)
	}
	if err == nil {
		// The library's strings point into what it is given.
		_, err = unmarshal(slices.Clone(data), &s.footer)
	}
	if err != nil {
		return fmt.Errorf("cannot read the Parquet footer: %s", err.Error())
	}
	return nil
}

// explainEnd says why a file does not end as Parquet does.
func (s *source) explainEnd() error {
	head, err := s.readAt(0, min(s.file.Size, int64(len(magic))))
	switch {
	case err != nil:
		return err
	case string(head) == encryptedMagic:
		return errors.New("the Parquet file is encrypted")
	case string(head) != magic:
		return errors.New("not a Parquet file: it does not start with PAR1")
	}
	return errors.New("the Parquet file is cut short: it does not end with PAR1")
}

func overLimit(what string, size int64, limits format.Limits) error {
	return fmt.Errorf("%s claims %d bytes, over the limit of %v (raise it with --max-decompressed-size)", what, size, bytesize.Size(limits.Decompressed))
}

// describe makes the tree and the header from the footer.
func (s *source) describe(settings era.Settings) error {
	elements := s.footer.Schema
	if len(elements) < 2 || elements[0].NumChildren.V <= 0 {
		return errors.New("the Parquet file has no columns")
	}
	if len(elements) > maxElements {
		return fmt.Errorf("the Parquet schema has more than %d columns and groups", maxElements)
	}
	root, err := parseElement(&elements, s.limits.Depth)
	if err != nil {
		return err
	}
	s.header = format.Header{Metadata: map[string]string{}, NeverNull: s.neverNull, Splittable: true}
	for _, entry := range s.footer.Metadata {
		s.header.Metadata[entry.Key] = entry.Value.V
	}
	s.marks = readMarks(&s.footer, s.header.Metadata, settings)
	builder := treeBuilder{marks: s.marks}
	if s.root, err = builder.group(root, node{repeated: []byte{0}}); err != nil {
		return err
	}
	s.header.Columns = s.root.t.Fields
	codecs := map[string]bool{}
	for _, group := range s.footer.Groups {
		if len(group.Chunks) != builder.leaves || group.Rows < 0 || group.Rows > group.Chunks[0].Meta.Entries {
			return errors.New("damaged Parquet footer: a row group does not match the schema")
		}
		s.header.Records += group.Rows
		codecs[strings.ToLower(group.Chunks[0].Meta.Codec.String())] = true
	}
	s.header.Codec = strings.Join(slices.Sorted(maps.Keys(codecs)), ", ")
	s.header.Facts = []format.Fact{{Name: "row groups", Value: len(s.footer.Groups)}, {Name: "created by", Value: s.footer.CreatedBy}}
	return nil
}

// neverNull reports whether a field is one column whose statistics show no NULL.
func (s *source) neverNull(field int) bool {
	n := s.root.children[field]
	return n.children == nil && !slices.ContainsFunc(s.footer.Groups, func(group rowGroup) bool {
		// Some writers give a count of 0 for none, so trust it only beside other statistics.
		stats := group.Chunks[n.index].Meta.Statistics.V
		return !stats.Nulls.Valid || stats.Nulls.V != 0 || !stats.Max.Valid && !stats.OldMax.Valid
	})
}
