package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

const magic = "PAR1"

// Limits bound what a file may claim. All must be positive.
type Limits struct {
	// Page is the size of a page, or of the footer, in bytes.
	Page int
	// Row is the size of a row in bytes.
	Row int
	// Depth is how deeply groups may nest.
	Depth int
}

// Reader reads a file's rows, holding one page of each column. It walks the
// pages itself, because parquet-go's reader allocates whatever sizes a damaged
// file claims, and without end for a bad LZ4 page.
type Reader struct {
	// Type is the struct of a row.
	Type *shape.Type
	// Metadata is the footer's keys and values.
	Metadata map[string]string

	src     io.ReadSeeker
	size    int64
	limits  Limits
	footer  format.FileMetaData
	root    *node
	columns []*column

	// group is the next row group, and left counts the rows of the current one.
	group int
	left  int64
	row   datum.Value
	// bytes backs the row's strings, and items counts its values.
	bytes []byte
	items int
}

// NewReader reads the footer of a file of the given size.
func NewReader(src io.ReadSeeker, size int64, limits Limits) (*Reader, error) {
	r := &Reader{src: src, size: size, limits: limits, Metadata: map[string]string{}}
	if err := r.readFooter(); err != nil {
		return nil, err
	}
	elements := []format.SchemaElement(r.footer.Schema)
	if len(elements) < 2 {
		return nil, errors.New("the Parquet file has no columns")
	}
	root, err := parseElement(&elements, limits.Depth)
	if err != nil {
		return nil, err
	}
	if r.root, err = r.structNode(root, levels{}); err != nil {
		return nil, err
	}
	r.Type = r.root.t
	for _, entry := range r.footer.KeyValueMetadata {
		r.Metadata[entry.Key] = entry.Value
	}
	for _, group := range r.footer.RowGroups {
		if len(group.Columns) != len(r.columns) || group.NumRows < 0 {
			return nil, errors.New("damaged Parquet footer: a row group does not match the schema")
		}
	}
	return r, nil
}

// readAt reads n bytes, or refuses a range that the file does not have.
func (r *Reader) readAt(offset, n int64) ([]byte, error) {
	if offset < 0 || n < 0 || n > r.size-offset {
		return nil, fmt.Errorf("%d bytes at offset %d lie outside the file", n, offset)
	}
	if _, err := r.src.Seek(offset, io.SeekStart); err != nil {
		return nil, err
	}
	data := make([]byte, n)
	_, err := io.ReadFull(r.src, data)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

func (r *Reader) readFooter() error {
	const tailSize = 8
	head, err := r.readAt(0, min(r.size, int64(len(magic))))
	switch {
	case err != nil:
		return err
	case string(head) == "PARE":
		return errors.New("the Parquet file is encrypted")
	case string(head) != magic:
		return errors.New("not a Parquet file: it does not start with PAR1")
	}
	tail, err := r.readAt(max(0, r.size-tailSize), min(r.size, tailSize))
	if err != nil {
		return err
	}
	if len(tail) < tailSize || string(tail[4:]) != magic {
		return errors.New("the Parquet file is cut short: it does not end with PAR1")
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	if length > int64(r.limits.Page) && length < r.size {
		return r.overLimit("the footer", length)
	}
	data, err := r.readAt(r.size-tailSize-length, length)
	if err == nil {
		_, err = unmarshal(data, &r.footer)
	}
	if err != nil {
		return fmt.Errorf("cannot read the Parquet footer: %s", err.Error())
	}
	return nil
}

func (r *Reader) overLimit(what string, size int64) error {
	return fmt.Errorf("%s claims %d bytes, over the limit of %v (raise it with --max-decompressed-size)", what, size, bytesize.Size(r.limits.Page))
}

// unmarshal decodes the Thrift struct that data starts with, and returns its size.
func unmarshal(data []byte, v any) (int, error) {
	// A first pass that keeps nothing proves the lengths that the second allocates.
	size, err := skipThrift(data)
	if err != nil {
		return 0, err
	}
	return size, survive(func() error { return thrift.Unmarshal(new(thrift.CompactProtocol), data[:size], v) })
}

// survive turns into an error the panic with which parquet-go meets some damage.
func survive(decode func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("damaged: %v", cause)
		}
	}()
	return decode()
}

// NeverNull reports whether a field of a row is one column whose statistics show no NULL.
func (r *Reader) NeverNull(field int) bool {
	n := r.root.children[field]
	if n.leaf == nil {
		return false
	}
	for _, group := range r.footer.RowGroups {
		// A missing count reads as 0, so trust it only beside other statistics.
		s := group.Columns[n.columns[0].index].MetaData.Statistics
		if s.NullCount != 0 || s.MaxValue == nil && s.Max == nil {
			return false
		}
	}
	return true
}

// Next returns the next row, which lasts until the next call, or nil at the end.
func (r *Reader) Next() (*datum.Value, error) {
	for r.left == 0 {
		for _, c := range r.columns {
			if more, err := c.more(); err != nil || more {
				return nil, c.blame(err, "it holds more values than its row group has rows")
			}
		}
		if r.group == len(r.footer.RowGroups) {
			return nil, nil
		}
		group := &r.footer.RowGroups[r.group]
		for i, c := range r.columns {
			if err := c.start(&group.Columns[i]); err != nil {
				return nil, c.blame(err, "")
			}
		}
		r.group, r.left = r.group+1, group.NumRows
	}
	r.left--
	r.bytes, r.items = r.bytes[:0], 0
	return &r.row, r.assemble(r.root, &r.row)
}

// assemble reads one value of a node from its columns.
func (r *Reader) assemble(n *node, v *datum.Value) error {
	// A value takes this much memory, however few bytes the file spends on it.
	const valueSize = 64
	if r.items++; r.items*valueSize+len(r.bytes) > r.limits.Row {
		return fmt.Errorf("the row is over the limit of %v (raise it with --max-record-size)", bytesize.Size(r.limits.Row))
	}
	first := n.columns[0]
	if more, err := first.more(); !more {
		return first.blame(err, "it ends before its row group does")
	}
	*v = datum.Value{Items: v.Items[:0]}
	switch definition := first.definition(); {
	case definition < n.levels.definition:
		v.Null = true
		return n.skip()
	case n.leaf != nil:
		if err := n.leaf(r, first.take(), v); err != nil {
			return first.blame(err, "")
		}
		return nil
	case n.repeated && definition == n.levels.definition:
		return n.skip()
	}
	for {
		for _, child := range n.children {
			// Growing into spare capacity reuses the items of earlier rows.
			if len(v.Items) == cap(v.Items) {
				v.Items = append(v.Items, datum.Value{})
			} else {
				v.Items = v.Items[:len(v.Items)+1]
			}
			if err := r.assemble(child, &v.Items[len(v.Items)-1]); err != nil {
				return err
			}
		}
		if !n.repeated {
			return nil
		}
		if more, err := first.more(); err != nil {
			return first.blame(err, "")
		} else if !more || first.repetition() <= n.levels.repetition {
			return nil
		}
	}
}

// skip passes the one entry that each column has for a null or an empty collection.
func (n *node) skip() error {
	for _, c := range n.columns {
		if more, err := c.more(); !more {
			return c.blame(err, "it ends before its row group does")
		}
		if c.definition() == c.levels.definition {
			return c.blame(nil, "it has a value where its neighbours have none")
		}
		c.next++
	}
	return nil
}

// keep takes over what was appended to r.bytes, and returns that part.
func (r *Reader) keep(grown []byte) []byte {
	start := len(r.bytes)
	r.bytes = grown
	return grown[start:len(grown):len(grown)]
}
