package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// The types of Thrift's compact protocol, as far as their sizes differ.
const (
	thriftStop   = 0
	thriftTrue   = 1
	thriftFalse  = 2
	thriftByte   = 3
	thriftI16    = 4
	thriftI32    = 5
	thriftI64    = 6
	thriftDouble = 7
	thriftBinary = 8
	thriftList   = 9
	thriftStruct = 12
)

// unmarshal decodes the Thrift struct that data starts with, and returns its size.
func unmarshal(data []byte, v any) (size int, err error) {
	// A first pass that keeps nothing proves the lengths that the second allocates.
	const deepest = 32
	s := skipper{rest: data}
	if s.value(thriftStruct, deepest); s.err != nil {
		return 0, s.err
	}
	defer func() {
		// The library meets some damage with a panic.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errThrift, cause)
		}
	}()
	size = len(data) - len(s.rest)
	return size, thrift.Unmarshal(new(thrift.CompactProtocol), data[:size], v)
}

func marshal(v any) ([]byte, error) { return thrift.Marshal(new(thrift.CompactProtocol), v) }

// skipper keeps its first error, and reads zeros after it.
type skipper struct {
	rest []byte
	err  error
}

var errThrift = errors.New("malformed Thrift data")

func (s *skipper) fail(err error) {
	if s.rest = nil; s.err == nil {
		s.err = err
	}
}

// skip passes n bytes, and returns the first.
func (s *skipper) skip(n uint64) (first byte) {
	if n > uint64(len(s.rest)) {
		s.fail(io.ErrUnexpectedEOF)
	} else if n > 0 {
		first, s.rest = s.rest[0], s.rest[n:]
	}
	return first
}

func (s *skipper) varint() uint64 {
	v, n := binary.Uvarint(s.rest)
	if n < 0 {
		s.fail(errThrift)
	}
	s.skip(uint64(max(n, 0)))
	if n == 0 {
		s.fail(io.ErrUnexpectedEOF)
	}
	return v
}

func (s *skipper) value(kind byte, depth int) {
	switch {
	case depth == 0:
		s.fail(errThrift)
	case kind == thriftTrue, kind == thriftFalse, kind == thriftByte:
		s.skip(1)
	case kind == thriftI16, kind == thriftI32, kind == thriftI64:
		s.varint()
	case kind == thriftDouble:
		s.skip(8)
	case kind == thriftBinary:
		s.skip(s.varint())
	case kind == thriftList:
		header := s.skip(1)
		n := uint64(header >> 4)
		if n == 15 {
			n = s.varint()
		}
		for ; n > 0 && s.err == nil; n-- {
			s.value(header&15, depth-1)
		}
	case kind == thriftStruct:
		for header := s.skip(1); header != thriftStop; header = s.skip(1) {
			if header>>4 == 0 {
				s.varint()
			}
			// A field's type is all there is to a bool.
			if kind := header & 15; kind != thriftTrue && kind != thriftFalse {
				s.value(kind, depth-1)
			}
		}
	default:
		s.fail(errThrift)
	}
}
