//go:build !purego && !race

package mem

import "unsafe"

var wordMasks = func() (masks [16][2]uint64) {
	ones := []byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff")
	for n := range masks {
		masks[n][0], masks[n][1] = Words(ones[:n])
	}
	return masks
}()

// CanLoadWords reports whether LoadWords may be used on s.
func CanLoadWords(s string) bool {
	return uintptr(unsafe.Pointer(unsafe.StringData(s)))&4095 <= 4096-16 && len(s) > 0
}

// LoadWords is Words for a string that CanLoadWords allows.
//
// Branching on the length would be mispredicted for every other word of a text.
// So it loads 16 bytes and masks them, which cannot fault within a memory page.
func LoadWords(s string) (low, high uint64) {
	words, masks := (*[2]uint64)(unsafe.Pointer(unsafe.StringData(s))), &wordMasks[len(s)&15]
	return words[0] & masks[0], words[1] & masks[1]
}
