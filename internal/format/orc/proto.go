package orc

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

var errMessage = errors.New("it is not a protobuf message")

// field is one field of a protobuf message: a number, or bytes.
type field struct {
	id      protowire.Number
	number  uint64
	bytes   []byte
	isBytes bool
}

// messages walks ORC's metadata. The first fault sticks, and ends every walk.
type messages struct{ err error }

func (m *messages) fields(message []byte) func(yield func(field) bool) {
	return func(yield func(field) bool) {
		for len(message) > 0 && m.err == nil {
			id, kind, n := protowire.ConsumeTag(message)
			f, size := field{id: id, isBytes: kind == protowire.BytesType}, -1
			switch {
			case n < 0 || kind == protowire.StartGroupType:
			case kind == protowire.VarintType:
				f.number, size = protowire.ConsumeVarint(message[n:])
			case f.isBytes:
				f.bytes, size = protowire.ConsumeBytes(message[n:])
			default:
				size = protowire.ConsumeFieldValue(id, kind, message[n:])
			}
			if size < 0 {
				m.err = errMessage
			} else if message = message[n+size:]; !yield(f) {
				return
			}
		}
	}
}

// numbers stores the fields 1, 2 and so on of a message. A nil passes one over.
func (m *messages) numbers(message []byte, into ...*uint64) {
	for f := range m.fields(message) {
		if int(f.id) <= len(into) && into[f.id-1] != nil {
			*into[f.id-1] = f.number
		}
	}
}

// repeated appends the numbers of a field, which may be packed.
func (m *messages) repeated(list []uint64, f field) []uint64 {
	if !f.isBytes {
		return append(list, f.number)
	}
	for packed := f.bytes; len(packed) > 0; {
		number, n := protowire.ConsumeVarint(packed)
		if n < 0 {
			m.err = errMessage
			break
		}
		list, packed = append(list, number), packed[n:]
	}
	return list
}
