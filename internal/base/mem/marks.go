package mem

import "encoding/binary"

// Marks says which of 64 bytes equal each of four. Bit 0 is the first byte.
type Marks [4]uint64

// markPlain is Mark without vector instructions.
func markPlain(marks []Marks, text []byte, wanted [4]byte) {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	for i := range marks {
		chunk := (*[64]byte)(text[64*i:])
		for j, c := range wanted {
			var found uint64
			for at := 0; at < 64; at += 8 {
				word := binary.LittleEndian.Uint64(chunk[at:]) ^ ones*uint64(c)
				found = found>>8 | ^(word&lows+lows|word|lows)*0x0002040810204081&(0xff<<56)
			}
			marks[i][j] = found
		}
	}
}
