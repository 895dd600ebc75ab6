package orc

import (
	"fmt"
	"time"
)

// The encodings of a column.
const (
	directV1 = iota
	dictionaryV1
	directV2
	dictionaryV2
)

// stripe holds the stored streams of the columns that are read.
type stripe struct {
	stripeInfo
	number      int
	compression compression
	columns     []stripeColumn
	zoneName    string
	zone        *time.Location
}

type stripeColumn struct {
	encoding, dictionarySize uint64
	streams                  [streamKinds]storedStream
}

type storedStream struct {
	exists       bool
	offset, size uint64
	bytes        []byte
}

func (st *stripe) wrap(err error) error {
	return fmt.Errorf("stripe %d at offset %d: %w", st.number, st.offset, err)
}

// readStripe reads a stripe's footer, and the streams that are wanted.
func (s *source) readStripe(i int, wanted func(column int, kind streamKind) bool) (*stripe, error) {
	st := &stripe{stripeInfo: s.stripes[i], number: i + 1, compression: s.compression, columns: make([]stripeColumn, len(s.types))}
	footer, err := s.readMessage(s.file, st.end()-st.footerSize, st.footerSize, s.limits)
	var streams []*storedStream
	if err == nil {
		streams, err = st.readFooter(footer, wanted)
	}
	if err != nil {
		return nil, st.wrap(fmt.Errorf("its footer: %w", err))
	}
	for len(streams) > 0 {
		n, start := 1, streams[0].offset
		const smallGap = 16 << 10 // cheaper to read than to pass over
		for n < len(streams) && streams[n].offset-streams[n-1].offset-streams[n-1].size <= smallGap {
			n++
		}
		data, err := s.file.read(start, streams[n-1].offset+streams[n-1].size-start)
		if err != nil {
			return nil, st.wrap(err)
		}
		for _, stream := range streams[:n] {
			stream.bytes = data[stream.offset-start:][:stream.size]
		}
		streams = streams[n:]
	}
	return st, nil
}

// readFooter returns the streams that are wanted, in the order of the file.
func (st *stripe) readFooter(footer []byte, wanted func(column int, kind streamKind) bool) (streams []*storedStream, err error) {
	var m messages
	offset, end, encodings := st.offset, st.end()-st.footerSize, 0
	for f := range m.fields(footer) {
		switch f.id {
		case 1:
			var kind, id, size uint64
			if m.numbers(f.bytes, &kind, &id, &size); size > end-offset {
				return nil, fmt.Errorf("a stream of %d bytes at offset %d runs past the stripe's end", size, offset)
			}
			if kind < uint64(streamKinds) && id < uint64(len(st.columns)) && wanted(int(id), streamKind(kind)) && size > 0 {
				stream := &st.columns[id].streams[kind]
				if stream.exists {
					return nil, fmt.Errorf("column number %d has two %s streams", id, streamNames[kind])
				}
				*stream = storedStream{exists: true, offset: offset, size: size}
				streams = append(streams, stream)
			}
			offset += size
		case 2:
			if encodings < len(st.columns) {
				c := &st.columns[encodings]
				if m.numbers(f.bytes, &c.encoding, &c.dictionarySize); c.encoding > dictionaryV2 {
					return nil, fmt.Errorf("column number %d has an unknown encoding, number %d", encodings, c.encoding)
				}
			}
			encodings++
		case 3:
			st.zoneName = string(f.bytes)
		}
	}
	if m.err == nil && encodings < len(st.columns) {
		return nil, fmt.Errorf("it has the encodings of %d columns, and the file has %d", encodings, len(st.columns))
	}
	return streams, m.err
}

// stream opens a column's stream. One that is missing is empty.
func (st *stripe) stream(n *node, kind streamKind) *stream {
	stored := st.columns[n.id].streams[kind]
	s := st.compression.open(stored.bytes)
	s.kind, s.offset = kind, stored.offset
	return s
}

func (st *stripe) numbers(n *node, kind streamKind, run func(*numbers, []byte, []int64) (int, int), signed bool) *numbers {
	return &numbers{stream: st.stream(n, kind), run: run, signed: signed}
}

func (st *stripe) integers(n *node, kind streamKind, signed bool) *numbers {
	if st.columns[n.id].encoding < directV2 {
		return st.numbers(n, kind, (*numbers).runV1, signed)
	}
	return st.numbers(n, kind, (*numbers).runV2, signed)
}

func (st *stripe) bits(n *node, kind streamKind) *bits {
	return &bits{numbers: *st.numbers(n, kind, (*numbers).byteRun, false)}
}
