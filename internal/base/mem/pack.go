package mem

import (
	"encoding/binary"
	"unsafe"
)

// PackedField is a string, or an integer of 4 or 8 bytes, in a struct.
type PackedField struct {
	Offset uintptr
	// Size is 0 for a string.
	Size int
}

const (
	// PackRoom is the most that Pack serialises.
	PackRoom = 31
	// PackSlack is how far past that it may write.
	PackSlack = 17
)

// Pack serialises a struct's fields over what dst points to, which must hold no pointer
// there. Zeros follow, and after PackRoom bytes the size plus one. It gives up, with
// -1, on a string that is not short.
func Pack[T, D any](dst *D, v *T, fields []PackedField) (size int) {
	return pack((*[PackRoom + PackSlack]byte)(unsafe.Pointer(dst)), unsafe.Pointer(v), fields)
}

func pack(dst *[PackRoom + PackSlack]byte, v unsafe.Pointer, fields []PackedField) (size int) {
	clear(dst[:PackRoom+1])
	for _, field := range fields {
		room, from := (*[PackSlack]byte)(dst[size&PackRoom:]), unsafe.Add(v, field.Offset)
		switch size += field.Size; field.Size {
		case 0:
			s := *(*string)(from)
			if size += 1 + len(s); len(s) > 15 {
				return -1
			}
			room[0] = byte(len(s))
			if CanLoadWords(s) {
				low, high := LoadWords(s)
				binary.LittleEndian.PutUint64(room[1:], low)
				binary.LittleEndian.PutUint64(room[9:], high)
			} else if len(s) > 0 {
				return -1
			}
		case 4:
			binary.BigEndian.PutUint32(room[:], *(*uint32)(from))
		default:
			binary.BigEndian.PutUint64(room[:], *(*uint64)(from))
		}
		if size > PackRoom {
			return -1
		}
	}
	dst[PackRoom] = byte(size + 1)
	return size
}
