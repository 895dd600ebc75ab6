package mem

import "encoding/binary"

// Words returns up to 15 bytes as two little-endian words, padded with zeros.
func Words(b []byte) (low, high uint64) {
	var padded [16]byte
	copy(padded[:], b)
	return binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])
}
