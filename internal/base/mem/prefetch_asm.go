//go:build (amd64 || arm64) && !purego

package mem

// Prefetch starts loading the given addresses, so that cache misses overlap.
// An address need not be valid.
//
//go:noescape
func Prefetch(addresses []uintptr)
