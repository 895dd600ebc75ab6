package engine

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// keyHasher spreads serialised keys over tables and buckets. Its seeds are random.
type keyHasher struct {
	seed  maphash.Seed
	words [2]uint64
}

func newKeyHasher() keyHasher {
	return keyHasher{maphash.MakeSeed(), [2]uint64{rand.Uint64(), rand.Uint64() | 1}}
}

// of reads an int or a long as it was just written, since a wider load would wait for that write.
func (h *keyHasher) of(key []byte) uint64 {
	var word uint64
	switch len(key) {
	case 4:
		word = uint64(binary.LittleEndian.Uint32(key))
	case 8:
		word = binary.LittleEndian.Uint64(key)
	default:
		return maphash.Bytes(h.seed, key)
	}
	upper, lower := bits.Mul64(word^h.words[0], h.words[1])
	upper, lower = bits.Mul64(upper^lower, 0x9e3779b97f4a7c15)
	return upper ^ lower
}
