//go:build !linux && !darwin

package mem

// Alloc returns n zero bytes, which on this system come from the Go heap.
func Alloc(n int) ([]byte, error) { return make([]byte, n), nil }

// Free leaves the block to the garbage collector.
func Free([]byte) {}
