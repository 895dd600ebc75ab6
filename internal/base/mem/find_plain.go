//go:build !amd64 || purego

package mem

// FindAll stores the first places of c in a text of under 4 GiB, and returns how
// many. It finds them all, or at least len(positions)-FindSlack.
func FindAll(positions []uint32, text string, c byte) int {
	return findAllPlain(positions[:len(positions)-FindSlack], text, c)
}
