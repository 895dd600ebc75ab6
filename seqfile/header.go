package seqfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/conf/limit"
	"github.com/marfil/marfil/writable"
)

// Compression is one of the three layouts.
type Compression int

// The layouts.
const (
	// None stores records as they are.
	None Compression = iota
	// Record compresses each value by itself.
	Record
	// Block compresses many keys together, and their values likewise.
	Block
)

var compressionNames = []string{"none", "record", "block"}

// String returns "none", "record" or "block".
func (c Compression) String() string {
	if c < None || c > Block {
		return fmt.Sprintf("Compression(%d)", int(c))
	}
	return compressionNames[c]
}

// ParseCompression reads "none", "record" or "block", in any letter case.
func ParseCompression(name string) (Compression, error) {
	i := slices.Index(compressionNames, strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return None, fmt.Errorf("unknown compression %q: use none, record or block", name)
	}
	return Compression(i), nil
}

const (
	magic          = "SEQ"
	currentVersion = 6
	markerSize     = 16
	syncEscape     = "\xff\xff\xff\xff"
	syncSize       = len(syncEscape) + markerSize
	lengthsSize    = 8 // a record's two lengths
	defaultCodec   = "org.apache.hadoop.io.compress.DefaultCodec"
	// maxClassName is the longest name that a Java class file can hold.
	maxClassName = math.MaxUint16
	// metadataOverhead is about what a map spends on an entry.
	metadataOverhead = 64
)

// Header is the start of a SequenceFile.
type Header struct {
	// Version is the format's version, from 1 to 6.
	Version int
	// KeyClass and ValueClass are Java class names, or aliases such as "long".
	KeyClass, ValueClass string
	Compression          Compression
	// Codec is the codec's Java class, or empty without compression.
	Codec    string
	Metadata map[string]string
	// Marker is the 16 bytes that each sync entry repeats. Version 1 has none.
	Marker []byte
	// Length is the header's size, and so the offset of what follows.
	Length int64
}

// ReadHeader reads only a file's header, and so works with any codec. It may
// read a few KiB past it.
func ReadHeader(src io.Reader, options ReaderOptions) (Header, error) {
	r := newRawReader(src, options)
	err := r.readHeader()
	return r.header, err
}

func (h *Header) appendTo(dst []byte) []byte {
	dst = append(append(dst, magic...), currentVersion)
	dst = appendString(appendString(dst, h.KeyClass), h.ValueClass)
	switch h.Compression {
	case None:
		dst = append(dst, 0, 0)
	case Record:
		dst = appendString(append(dst, 1, 0), h.Codec)
	case Block:
		dst = appendString(append(dst, 1, 1), h.Codec)
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(h.Metadata)))
	for _, name := range slices.Sorted(maps.Keys(h.Metadata)) {
		dst = appendString(appendString(dst, name), h.Metadata[name])
	}
	return append(dst, h.Marker...)
}

func appendString(dst []byte, s string) []byte {
	return append(writable.AppendVLong(dst, int64(len(s))), s...)
}

func (r *RawReader) readHeader() error {
	h := &r.header
	h.Metadata = map[string]string{}
	steps := []struct {
		sinceVersion int
		read         func() error
	}{
		{0, r.readVersion},
		{1, func() error { return r.readClass(&h.KeyClass, "key class") }},
		{1, func() error { return r.readClass(&h.ValueClass, "value class") }},
		{3, func() error { return r.readFlag(Record, "compressed") }},
		{4, func() error { return r.readFlag(Block, "block-compressed") }},
		{3, r.readCodec},
		{6, r.readMetadata},
		{2, r.readMarker},
	}
	for _, step := range steps {
		if h.Version < step.sinceVersion {
			continue
		}
		r.offset = r.in.offset()
		if err := step.read(); err != nil {
			return r.errorAt(r.offset, err)
		}
		if h.KeyClass == rcFileKeyClass {
			return r.errorAt(0, &ForeignError{Kind: "RCFile"})
		}
	}
	h.Length = r.in.offset()
	return nil
}

func (r *RawReader) readVersion() error {
	start, err := r.in.peek(len(magic) + 1)
	if unlessEOF(err) != nil {
		return err
	}
	if len(start) > 0 && strings.HasPrefix(magic, string(start)) {
		return truncatedf("the file ends inside its header, after %d bytes", len(start))
	}
	if !bytes.HasPrefix(start, []byte(magic)) || start[3] < 1 || start[3] > currentVersion {
		if start, err = r.in.peek(sniffSize); unlessEOF(err) != nil {
			return err
		}
		if kind := foreignKind(start); kind != "unknown" || !bytes.HasPrefix(start, []byte(magic)) {
			return &ForeignError{Kind: kind}
		}
		return fmt.Errorf("unknown SequenceFile version %d: versions 1 to %d exist", start[3], currentVersion)
	}
	r.header.Version = int(start[3])
	r.in.pos += len(magic) + 1
	r.traceTaken(len(magic)+1, "magic SEQ, version %d", r.header.Version)
	return nil
}

func (r *RawReader) readClass(name *string, what string) (err error) {
	if *name, err = r.readString(what, maxClassName); err == nil && *name == "" {
		return corruptf("the header's %s has no name", what)
	}
	return err
}

func (r *RawReader) readString(what string, limit int) (string, error) {
	var length int
	if r.header.Version < 4 {
		data, err := r.in.take(2, "the length of the header's "+what)
		if err != nil {
			return "", err
		}
		length = int(binary.BigEndian.Uint16(data))
		r.traceTaken(2, "%s: length %d", what, length)
	} else {
		var size int
		var err error
		if length, size, err = r.readVInt("the length of the header's " + what); err != nil {
			return "", err
		}
		r.traceTaken(size, "%s: length %d", what, length)
	}
	if length > limit {
		return "", corruptf("absurd length: the header's %s claims %d bytes", what, length)
	}
	data, err := r.in.take(length, "the header's "+what)
	if err == nil && length > 0 {
		r.traceTaken(length, "%s: %s", what, excerpt(data))
	}
	return string(data), err
}

// readVInt reads a length or count, and also says how many bytes it took.
func (r *RawReader) readVInt(what string) (value, size int, err error) {
	for want := 1; ; want++ {
		data, err := r.in.peek(want)
		if unlessEOF(err) != nil {
			return 0, 0, err
		}
		if err != nil {
			return 0, 0, truncatedf("the file ends before the end of %s", what)
		}
		v, n, err := writable.ReadVLong(data)
		if err != nil {
			continue
		}
		if v < 0 || v > math.MaxInt32 {
			return 0, 0, corruptf("absurd length: %s is %d", what, v)
		}
		r.in.pos += n
		return int(v), n, nil
	}
}

func (r *RawReader) readFlag(meaning Compression, what string) error {
	data, err := r.in.take(1, "the header's "+what+" flag")
	if err != nil {
		return err
	}
	set := data[0] != 0
	r.traceTaken(1, "%s: %t", what, set)
	if set && meaning == Block && r.header.Compression == None {
		return corruptf("the header has blocks but no compression")
	}
	if set {
		r.header.Compression = meaning
	}
	return nil
}

func (r *RawReader) readCodec() error {
	if r.header.Compression == None {
		return nil
	}
	r.codecOffset = r.in.offset()
	if r.header.Version < 5 {
		r.header.Codec = defaultCodec
		return nil
	}
	return r.readClass(&r.header.Codec, "codec class")
}

func (r *RawReader) readMetadata() error {
	data, err := r.in.take(4, "the header's metadata count")
	if err != nil {
		return err
	}
	count := int32(binary.BigEndian.Uint32(data))
	r.traceTaken(4, "metadata entries: %d", count)
	// Hadoop does not limit the metadata, so a low record limit must not either.
	room := max(r.options.MaxRecordSize, limit.RecordSize)
	if count < 0 || int(count) > room/metadataOverhead {
		return corruptf("absurd length: the header claims %d metadata entries", count)
	}
	for range count {
		r.offset = r.in.offset()
		name, err := r.readString("metadata name", room)
		if err != nil {
			return err
		}
		value, err := r.readString("metadata value", room-len(name))
		if err != nil {
			return err
		}
		r.header.Metadata[name] = value
		room -= len(name) + len(value)
	}
	return nil
}

func (r *RawReader) readMarker() error {
	data, err := r.in.take(markerSize, "the header's sync marker")
	if err != nil {
		return err
	}
	r.traceTaken(markerSize, "sync marker")
	r.header.Marker = bytes.Clone(data)
	r.sync = append([]byte(syncEscape), data...)
	return nil
}
