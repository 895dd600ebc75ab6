package mem

import "strings"

// FindSlack is how much of its positions FindAll may leave unused.
const FindSlack = 64 + 2

// findAllPlain is FindAll without vector instructions.
func findAllPlain(positions []uint32, text string, c byte) (found int) {
	for at := 0; found < len(positions); at++ {
		i := strings.IndexByte(text[at:], c)
		if i < 0 {
			break
		}
		at += i
		positions[found] = uint32(at)
		found++
	}
	return found
}
