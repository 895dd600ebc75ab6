package shuffle

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
)

// Width decides how long a key a Table holds within a slot, where finding it
// costs no second cache miss.
type Width interface{ Narrow | Wide }

type (
	// Narrow slots hold up to 15 bytes: a word or a number.
	Narrow = [1]uint64
	// Wide slots hold up to 31 bytes: a small struct.
	Wide = [3]uint64
)

const (
	narrowRoom = 15
	wideSize   = 32
	// longKey marks, in the top byte of slot.high, a key held in a page.
	longKey    = 0xff << 56
	sizeShift  = 40
	maxKeySize = 1<<14 - 1
)

// slot holds a short key in low and high, with its length plus one in the top
// byte. For a longer key, low[0] is its hash and high its size and position.
type slot[W Width, V any] struct {
	low   W
	high  uint64
	value V
}

// keyMasks[n] keeps the first n bytes of four words.
var keyMasks = func() (masks [wideSize][4]uint64) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

func (s *slot[W, V]) room() int { return 8*len(s.low) + 7 }

// setKey takes a key that fits, and whose capacity is at least wideSize.
func (s *slot[W, V]) setKey(key []byte) {
	padded, masks, last := (*[wideSize]byte)(key[:wideSize]), &keyMasks[len(key)%wideSize], len(s.low)
	for i := range last {
		s.low[i] = binary.LittleEndian.Uint64(padded[8*i:]) & masks[i]
	}
	s.high = binary.LittleEndian.Uint64(padded[8*last:])&masks[last] | uint64(len(key)+1)<<56
}

// key returns a short key, which it writes to buffer.
func (s *slot[W, V]) key(buffer *[wideSize]byte) []byte {
	for i := range len(s.low) {
		binary.LittleEndian.PutUint64(buffer[8*i:], s.low[i])
	}
	binary.LittleEndian.PutUint64(buffer[8*len(s.low):], s.high)
	return buffer[:s.high>>56-1]
}

func (s *slot[W, V]) sameLow(other *slot[W, V]) bool {
	last := len(s.low) - 1
	return (s.low[0]^other.low[0])|(s.low[last/2]^other.low[last/2])|(s.low[last]^other.low[last]) == 0
}

// hasher turns a key into the index of its slot. Random seeds keep an input from
// being built to collide.
type hasher struct {
	seeds [4]uint64
	shift uint8
}

func newHasher() hasher {
	return hasher{seeds: [4]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()}}
}

func mix(a, b uint64) uint64 {
	upper, lower := bits.Mul64(a, b)
	return upper ^ lower
}
