//go:build !purego

package mem

import "golang.org/x/sys/cpu"

// Mark fills marks from the first 64*len(marks) bytes of text.
func Mark(marks []Marks, text []byte, wanted [4]byte) {
	if cpu.X86.HasAVX2 && len(marks) > 0 {
		markAVX2(&marks[0], len(marks), &text[:64*len(marks)][0], &wanted)
	} else {
		markPlain(marks, text, wanted)
	}
}

//go:noescape
func markAVX2(marks *Marks, n int, text *byte, wanted *[4]byte)
