//go:build !purego

package mem

// FindAll stores the first places of c in a text of under 4 GiB, and returns how
// many. It finds them all, or at least len(positions)-FindSlack.
//
// One call for many lines spares each a call, and a mispredicted branch.
func FindAll(positions []uint32, text string, c byte) int {
	wanted := len(positions) - FindSlack
	found, scanned := findInBlocks(positions[:wanted], text, c)
	if found < wanted {
		more := positions[found : found+findAllPlain(positions[found:], text[scanned:], c)]
		for i := range more {
			more[i] += uint32(scanned)
		}
		found += len(more)
	}
	return found
}

// findInBlocks scans whole blocks of 64 bytes until positions is full. It writes
// up to FindSlack elements past that.
//
//go:noescape
func findInBlocks(positions []uint32, text string, c byte) (found, scanned int)
