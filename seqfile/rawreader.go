package seqfile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/writable"
)

// RawReader reads serialised records of any class. Values come decompressed.
// After an error it repeats that error, until it is moved.
type RawReader struct {
	in      window
	options ReaderOptions
	header  Header
	file    io.Closer // what Close closes, if the reader opened it
	err     error
	// errAtClose lets Err be checked after Close.
	errAtClose error

	codec       *compress.Codec
	codecOffset int64
	sync        []byte // a whole sync entry; nil in version 1
	end         int64  // a sync entry from here on ends the reading

	offset      int64 // of the last record or block
	syncSeen    bool
	syncs       int64
	lastSyncEnd int64
	unverified  bool // a seek could not prove that a record starts here

	value  []byte // the last decompressed value
	blocks blockQueue

	keys, values frozen
	arena        writable.Arena
	trace        func(offset int64, data []byte, meaning string)
}

// NewRawReader reads the header of the file that starts at src's position. Only
// moving backwards needs src to be an [io.Seeker].
func NewRawReader(src io.Reader, options ReaderOptions) (*RawReader, error) {
	r := newRawReader(src, options)
	if err := r.start(); err != nil {
		return nil, err
	}
	return r, nil
}

// OpenRaw opens the file at a path or URI.
func OpenRaw(ctx context.Context, path string, options ReaderOptions) (*RawReader, error) {
	file, err := orDefaultFS(options.FS).Open(ctx, path)
	if err != nil {
		return nil, err
	}
	options.Name = cmp.Or(options.Name, path)
	r, err := NewRawReader(file, options)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	r.file = file
	return r, nil
}

func newRawReader(src io.Reader, options ReaderOptions) *RawReader {
	return &RawReader{in: newWindow(src), options: options.withDefaults(), end: math.MaxInt64}
}

func (r *RawReader) start() (err error) {
	if err := r.readHeader(); err != nil {
		return err
	}
	if r.header.Compression == None {
		return nil
	}
	if r.codec, err = compress.ByName(r.header.Codec); err != nil {
		return r.errorAt(r.codecOffset, err)
	}
	if r.header.Compression == Block {
		r.in.maxRead = blockModeRead
	}
	return nil
}

// Header returns the file's header, whose map and slice must not be changed.
func (r *RawReader) Header() Header { return r.header }

// Read returns the next record, which is safe to keep, or [io.EOF].
func (r *RawReader) Read() (key, value writable.Raw, err error) {
	k, v, err := r.Borrow()
	switch {
	case err != nil:
		return "", "", err
	case r.header.Compression == None:
		n := len(k) + len(v)
		both := r.values.cut(r.in.buf, r.in.base, r.in.pos-n, n)
		return both[:len(k)], both[len(k):], nil
	case r.header.Compression == Block:
		b := r.blocks.current
		return r.keys.cut(b.keys, 0, b.keyAt-len(k), len(k)), r.values.cut(b.values, 0, b.valueAt-len(v), len(v)), nil
	}
	return writable.Raw(r.arena.String(k)), writable.Raw(r.arena.String(v)), nil
}

// Borrow is Read without the copy: the slices are valid only until the reader
// is next read, moved or closed, and must not be changed.
func (r *RawReader) Borrow() (key, value []byte, err error) {
	if b := r.blocks.current; b != nil && b.left > 0 {
		r.syncSeen = false
		key, value = b.next()
		return key, value, nil
	}
	if data := r.in.buf[r.in.pos:]; len(data) >= lengthsSize && r.codec == nil && r.err == nil && !r.unverified {
		total, keyLength := int64(binary.BigEndian.Uint32(data)), int64(binary.BigEndian.Uint32(data[4:]))
		if keyLength <= total && total <= int64(min(len(data)-lengthsSize, r.options.MaxRecordSize)) {
			r.offset, r.syncSeen = r.in.offset(), false
			r.in.pos += lengthsSize + int(total)
			data = data[lengthsSize:]
			return data[:keyLength:keyLength], data[keyLength:total:total], nil
		}
	}
	return r.advance()
}

// advance is all of Borrow that is not the next record of a buffer.
func (r *RawReader) advance() (key, value []byte, err error) {
	if r.err != nil {
		return nil, nil, r.err
	}
	if r.header.Compression == Block {
		if err = r.nextBlock(); err == nil {
			key, value = r.blocks.current.next()
		}
	} else {
		key, value, err = r.nextRecord()
	}
	if r.unverified && err == nil {
		err = r.checkLanding(key, value)
	}
	r.unverified = false
	if err != nil {
		if r.err = err; unlessEOF(err) != nil {
			r.err = r.errorAt(r.offset, err)
		}
		return nil, nil, r.err
	}
	return key, value, nil
}

// All iterates over the remaining records, as Read returns them. Check Err
// afterwards.
func (r *RawReader) All() iter.Seq2[writable.Raw, writable.Raw] {
	return func(yield func(key, value writable.Raw) bool) {
		for {
			key, value, err := r.Read()
			if err != nil || !yield(key, value) {
				return
			}
		}
	}
}

// Err returns what stopped the reader, or nil if that was the end of the file.
func (r *RawReader) Err() error {
	if errors.Is(r.err, errClosed) {
		return r.errAtClose
	}
	return unlessEOF(r.err)
}

// Close closes the file, if the reader opened it.
func (r *RawReader) Close() error {
	r.blocks = blockQueue{}
	r.errAtClose, r.err = r.Err(), errClosed
	file := r.file
	if r.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

func (r *RawReader) nextRecord() (key, value []byte, err error) {
	r.syncSeen = false
	for {
		r.offset = r.in.offset()
		data, err := r.in.peek(len(syncEscape))
		if len(data) == 0 || unlessEOF(err) != nil {
			return nil, nil, err
		}
		if r.sync == nil || !bytes.HasPrefix(data, []byte(syncEscape)) {
			break
		}
		if err := r.readSync(); err != nil {
			return nil, nil, err
		}
		r.syncSeen, r.lastSyncEnd = true, r.in.offset()
		r.syncs++
	}
	total, keyLength, err := r.readLengths()
	if err != nil {
		return nil, nil, err
	}
	data, err := r.in.take(total, "the record")
	if err != nil {
		return nil, nil, err
	}
	key, value = data[:keyLength:keyLength], data[keyLength:]
	if r.codec != nil {
		value, err = r.decompressValue(value, len(key))
	}
	return key, value, err
}

// readSync passes a sync entry, or gives io.EOF if it belongs to the next split.
func (r *RawReader) readSync() error {
	data, err := r.in.peek(syncSize)
	switch {
	case err != nil && bytes.HasPrefix(r.sync, data) || unlessEOF(err) != nil:
		return shortRead(err, "the sync entry", syncSize, len(data))
	case !bytes.HasPrefix(data, r.sync):
		return corruptf("wrong sync marker: found %x, expected %x", data[:min(len(data), syncSize)], r.sync)
	case r.in.offset() >= r.end:
		return io.EOF
	}
	r.in.pos += syncSize
	r.traceTaken(syncSize, "sync entry")
	return nil
}

func (r *RawReader) readLengths() (total, keyLength int, err error) {
	data, err := r.in.take(lengthsSize, "the pair of record lengths")
	if err != nil {
		return 0, 0, err
	}
	total, keyLength = int(int32(binary.BigEndian.Uint32(data))), int(int32(binary.BigEndian.Uint32(data[4:])))
	if r.trace != nil {
		r.trace(r.offset, data[:4], fmt.Sprintf("record length %d", total))
		r.trace(r.offset+4, data[4:], fmt.Sprintf("key length %d", keyLength))
	}
	switch {
	case total < 0:
		return 0, 0, corruptf("absurd length: the record claims %d bytes", total)
	case keyLength < 0 || keyLength > total:
		return 0, 0, corruptf("absurd length: a record of %d bytes claims a key of %d", total, keyLength)
	case total > r.options.MaxRecordSize:
		return 0, 0, r.overLimit("the record", total, r.recordLimit())
	}
	return total, keyLength, nil
}

// overLimit reports a stored length past a limit. Raising the limit is only
// advised when the file may hold that much.
func (r *RawReader) overLimit(what string, length int, limit string) error {
	if size, ok := r.in.size(); ok && size-r.in.offset() < int64(length) {
		return corruptf("absurd length: %s claims %d bytes, but the file has only %d more", what, length, size-r.in.offset())
	}
	return tooLargef("%s claims %d bytes, over %s", what, length, limit)
}

func (r *RawReader) recordLimit() string {
	return fmt.Sprintf("the limit of %v (raise it with --max-record-size)", bytesize.Size(r.options.MaxRecordSize))
}

func (r *RawReader) decompressedLimit() string {
	return fmt.Sprintf("the limit of %v (raise it with --max-decompressed-size)", bytesize.Size(r.options.MaxDecompressedSize))
}

func (r *RawReader) decompressValue(stored []byte, keyLength int) (value []byte, err error) {
	r.value, err = r.codec.Decompress(r.value[:0], stored, r.options.MaxDecompressedSize)
	switch {
	case errors.Is(err, compress.ErrTooLarge):
		return nil, tooLargef("the value decompresses to more than %s", r.decompressedLimit())
	case err != nil:
		return nil, corruptf("the value does not decompress: %w", err)
	case keyLength+len(r.value) > r.options.MaxRecordSize:
		return nil, tooLargef("the record has %d bytes, over %s", keyLength+len(r.value), r.recordLimit())
	}
	return r.value[:len(r.value):len(r.value)], nil
}

func (r *RawReader) errorAt(offset int64, err error) error {
	return &Error{Name: r.options.Name, Offset: offset, Err: err}
}

// traceTaken describes the n bytes just consumed to a dump, if there is one.
func (r *RawReader) traceTaken(n int, format string, args ...any) {
	if r.trace != nil {
		r.trace(r.in.offset()-int64(n), r.in.buf[r.in.pos-n:r.in.pos], fmt.Sprintf(format, args...))
	}
}

// frozenSize bounds the memory that one kept record pins.
const frozenSize = 64 << 10

// frozen is an immutable copy of a stretch of a buffer, so that many records
// share one allocation and one copy.
type frozen struct {
	text writable.Raw
	at   int64
}

// cut returns buf[start:start+n] as a string. Base is the position of buf[0] in
// a space where bytes never change.
func (f *frozen) cut(buf []byte, base int64, start, n int) writable.Raw {
	from := base + int64(start) - f.at
	if from < 0 || from+int64(n) > int64(len(f.text)) {
		f.text = writable.Raw(buf[start:min(len(buf), start+max(n, frozenSize))])
		f.at, from = base+int64(start), 0
	}
	return f.text[from : from+int64(n)]
}
