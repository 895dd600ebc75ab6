//go:build !linux && !darwin

package mem

func adviseHugePages([]byte) {}

// Available returns a cautious guess at the machine's memory.
func Available() int64 { return assumedMemory }
