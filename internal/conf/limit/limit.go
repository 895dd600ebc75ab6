// Package limit names the default limits on input, which docs/limits.md lists.
package limit

const (
	// RecordSize is the largest record, line or row, in bytes.
	RecordSize = 256 << 20
	// DecompressedSize is the most that a value, block or page may decompress to.
	DecompressedSize = 256 << 20
	// Depth is how many levels a value may nest.
	Depth = 100
)
