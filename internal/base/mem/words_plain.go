//go:build !amd64 || purego || race

package mem

// CanLoadWords reports whether LoadWords may be used on a string.
func CanLoadWords(string) bool { return true }

// LoadWords is Words for a string.
func LoadWords(s string) (low, high uint64) { return Words(Bytes(s)) }
