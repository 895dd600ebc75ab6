package orc

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/marfil/marfil/internal/format"
)

const magic = "ORC"

// The values of a footer's calendar.
const (
	julianCalendar    = 1
	prolepticCalendar = 2
)

// tail is what the end of a file says of it: its postscript and its footer.
type tail struct {
	compression compression
	version     [2]uint64

	stripes  []stripeInfo
	types    []*node
	rows     uint64
	stride   uint64
	writer   uint64
	software string
	calendar uint64
	metadata map[string]string
}

type stripeInfo struct {
	offset, indexSize, dataSize, footerSize, rows uint64
	// firstRow counts the rows of the stripes before it.
	firstRow int64
}

// file is an open file of a known size.
type file struct {
	io.ReadSeekCloser
	size uint64
}

func (f file) holds(offset, size uint64) bool { return offset <= f.size && size <= f.size-offset }

func (f file) read(offset, size uint64) ([]byte, error) {
	if !f.holds(offset, size) {
		return nil, fmt.Errorf("%d bytes at offset %d lie outside the file", size, offset)
	}
	if _, err := f.Seek(int64(offset), io.SeekStart); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	_, err := io.ReadFull(f, data)
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

func readTail(f file, limits format.Limits) (*tail, error) {
	const usualTail = 16 << 10
	end, err := f.read(f.size-min(f.size, usualTail), min(f.size, usualTail))
	if err != nil {
		return nil, err
	}
	t := &tail{compression: compression{chunkSize: 256 << 10}, version: [2]uint64{0, 11}}
	start := len(end) - 1 - int(end[len(end)-1])
	footerSize, err := t.readPostscript(f, end, start)
	if err != nil {
		return nil, err
	}
	footerEnd := f.size - uint64(len(end)-start)
	if footerSize > footerEnd {
		return nil, fmt.Errorf("the postscript gives the footer %d bytes, and only %d lie before it", footerSize, footerEnd)
	}
	var footer []byte
	if footerSize <= uint64(start) {
		footer, err = t.compression.readAll(end[start-int(footerSize):start], limits.Decompressed)
	} else {
		footer, err = t.readMessage(f, footerEnd-footerSize, footerSize, limits)
	}
	if err == nil {
		err = t.readFooter(footer, f)
	}
	if err != nil {
		return nil, fmt.Errorf("the footer at offset %d: %w", footerEnd-footerSize, err)
	}
	return t, nil
}

// readMessage reads and decompresses a footer or an index.
func (t *tail) readMessage(f file, offset, size uint64, limits format.Limits) ([]byte, error) {
	if size > uint64(limits.Decompressed) {
		return nil, tooLarge(limits.Decompressed)
	}
	stored, err := f.read(offset, size)
	if err != nil {
		return nil, err
	}
	return t.compression.readAll(stored, limits.Decompressed)
}

func (t *tail) readPostscript(f file, end []byte, start int) (footerSize uint64, err error) {
	var m messages
	var codec uint64
	var version []uint64
	marked := false
	for f := range m.fields(end[max(start, 0) : len(end)-1]) {
		switch f.id {
		case 1:
			footerSize = f.number
		case 2:
			codec = f.number
		case 3:
			t.compression.chunkSize = int(min(f.number, largestChunk))
		case 4:
			version = m.repeated(version, f)
		case 8000:
			marked = string(f.bytes) == magic
		}
	}
	// The first release put the mark only at the front.
	if broken := start < 0 || m.err != nil || footerSize == 0; broken || !marked {
		if head, err := f.read(0, min(f.size, uint64(len(magic)))); err != nil {
			return 0, err
		} else if !bytes.Equal(head, []byte(magic)) {
			return 0, errors.New("it is not an ORC file")
		} else if broken {
			return 0, fmt.Errorf("the ORC file has no postscript at its end, offset %d: it was cut short, or is still being written", f.size)
		}
	}
	if copy(t.version[:], version); t.version[0] != 0 && t.version != unstableVersion {
		return 0, fmt.Errorf("ORC version %d.%d is not supported: 0.11 and 0.12 are", t.version[0], t.version[1])
	}
	if codec >= uint64(len(codecs)) {
		return 0, fmt.Errorf("the postscript names an unknown codec, number %d", codec)
	}
	t.compression.codec = codecs[codec]
	return footerSize, nil
}

// unstableVersion is the draft of version 2, which differs only in its short decimals.
var unstableVersion = [2]uint64{1, 9999}

func (t *tail) readFooter(footer []byte, in file) error {
	var m messages
	var statistics [][]byte
	var encryption []byte
	t.metadata = map[string]string{}
	for f := range m.fields(footer) {
		switch f.id {
		case 3:
			m.addStripe(t, f.bytes, in)
		case 4:
			if t.types = append(t.types, m.node(len(t.types), f.bytes)); len(t.types) > mostColumns {
				return fmt.Errorf("it has more than %d columns", mostColumns)
			}
		case 5:
			name, value := m.pair(f.bytes)
			t.metadata[name] = value
		case 6:
			t.rows = f.number
		case 7:
			if len(statistics) < mostColumns {
				statistics = append(statistics, f.bytes)
			}
		case 8:
			t.stride = f.number
		case 9:
			t.writer = f.number
		case 10:
			encryption = f.bytes
		case 11:
			t.calendar = f.number
		case 12:
			t.software = string(f.bytes)
		}
	}
	for i := range min(len(statistics), len(t.types)) {
		for f := range m.fields(statistics[i]) {
			if f.id == 10 {
				t.types[i].nullsKnown, t.types[i].hasNull = true, f.number != 0
			}
		}
	}
	m.markEncrypted(t.types, encryption)
	if rows := t.stripeRows(); m.err == nil && t.rows != 0 && uint64(rows) != t.rows {
		return fmt.Errorf("it counts %d rows, and its stripes %d", t.rows, rows)
	}
	t.rows = uint64(t.stripeRows()) // some writers leave the count out
	return m.err
}

func (t *tail) stripeRows() int64 {
	if len(t.stripes) == 0 {
		return 0
	}
	last := t.stripes[len(t.stripes)-1]
	return last.firstRow + int64(last.rows)
}

func (s stripeInfo) end() uint64 { return s.offset + s.indexSize + s.dataSize + s.footerSize }

func (m *messages) addStripe(t *tail, message []byte, in file) {
	s := stripeInfo{firstRow: t.stripeRows()}
	m.numbers(message, &s.offset, &s.indexSize, &s.dataSize, &s.footerSize, &s.rows)
	const mostRows = 1 << 32 // readers hold a stripe's counts in 32 bits
	switch number := len(t.stripes) + 1; {
	case m.err != nil:
	case max(s.offset, s.indexSize, s.dataSize, s.footerSize) > in.size || s.end() > in.size:
		m.err = fmt.Errorf("stripe %d at offset %d runs past the end of the file", number, s.offset)
	case s.footerSize == 0 || s.rows > mostRows:
		m.err = fmt.Errorf("stripe %d claims %d rows and a footer of %d bytes", number, s.rows, s.footerSize)
	case number > 1 && s.offset < t.stripes[number-2].end():
		m.err = fmt.Errorf("stripe %d at offset %d overlaps the one before it", number, s.offset)
	}
	t.stripes = append(t.stripes, s)
}

func (m *messages) pair(message []byte) (name, value string) {
	for f := range m.fields(message) {
		switch f.id {
		case 1:
			name = string(f.bytes)
		case 2:
			value = string(f.bytes)
		}
	}
	return name, value
}

func (m *messages) markEncrypted(types []*node, encryption []byte) {
	const variants = 3
	for f := range m.fields(encryption) {
		if f.id == variants {
			var root uint64
			if m.numbers(f.bytes, &root); root < uint64(len(types)) {
				types[root].encrypted = true
			}
		}
	}
}
