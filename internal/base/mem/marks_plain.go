//go:build !amd64 || purego

package mem

// Mark fills marks from the first 64*len(marks) bytes of text.
func Mark(marks []Marks, text []byte, wanted [4]byte) { markPlain(marks, text, wanted) }
