package cli

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"

	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
)

// indexCheck follows a MapFile's index while its data is read.
type indexCheck struct {
	path        string
	data, index *seqfile.RawReader
	// compare is the keys' order, or nil if that is not known.
	compare func(a, b []byte) int
	last    []byte
	records int64
	end     int64 // of the last record

	entries  int64
	pending  bool // the entry below is yet to be met
	key      []byte
	position int64
}

func (a *App) openIndexCheck(ctx context.Context, dir string, data *seqfile.RawReader, options seqfile.ReaderOptions) (*indexCheck, error) {
	x := &indexCheck{path: storage.Join(dir, seqfile.MapIndex), data: data, end: data.Position()}
	var err error
	if x.index, err = a.openSeq(ctx, x.path, options); errors.Is(err, fs.ErrNotExist) {
		return nil, x.wrong("it is missing")
	} else if err != nil {
		return nil, err
	}
	if h := x.index.Header(); !seqclass.Same(h.KeyClass, data.Header().KeyClass) || !seqclass.Same(h.ValueClass, "long") {
		err = x.wrong("its classes are %s and %s, not the data's key and LongWritable", printable(h.KeyClass), printable(h.ValueClass))
	} else {
		err = x.advance()
	}
	if err != nil {
		_ = x.index.Close()
		return nil, err
	}
	return x, nil
}

func (x *indexCheck) wrong(format string, args ...any) error {
	return fmt.Errorf("%s: %s; 'marfil recover' rebuilds a MapFile's index", x.path, fmt.Sprintf(format, args...))
}

func (x *indexCheck) advance() error {
	key, value, err := x.index.Borrow()
	if x.pending = err == nil; !x.pending {
		return x.index.Err()
	}
	if x.entries++; len(value) != 8 {
		return x.wrong("entry %d has no position", x.entries)
	}
	x.key, x.position = key, int64(binary.BigEndian.Uint64(value))
	return nil
}

// see takes the key of each record of the data. An entry points at its record,
// at the sync entry before that, or at its block.
func (x *indexCheck) see(key []byte) error {
	offset := x.data.Offset()
	if x.records++; x.compare != nil {
		if x.records > 1 && x.compare(x.last, key) > 0 {
			return fmt.Errorf("%s: offset %d: the key of record %d sorts before the last, but a MapFile's keys must ascend",
				storage.Join(storage.Dir(x.path), seqfile.MapData), offset, x.records)
		}
		x.last = append(x.last[:0], key...)
	}
	start := min(x.end, offset)
	x.end = x.data.Position()
	switch {
	case !x.pending:
	case (x.position == start || x.position == offset) && bytes.Equal(x.key, key):
		return x.advance()
	case x.position < offset:
		return x.unmet()
	}
	return nil
}

func (x *indexCheck) unmet() error {
	return x.wrong("entry %d points to offset %d of the data, where its key is not", x.entries, x.position)
}

func (x *indexCheck) finish() error {
	switch {
	case x.pending:
		return x.unmet()
	case x.entries == 0 && x.records > 0:
		return x.wrong("it has no entries")
	}
	return nil
}
