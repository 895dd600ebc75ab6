//go:build !linux && !darwin

package mem

// On this system, blocks come from the Go heap.
func mapBlock(n int) ([]byte, error) { return make([]byte, n), nil }

func unmapBlock([]byte) {}
