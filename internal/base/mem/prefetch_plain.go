//go:build !(amd64 || arm64) || purego

package mem

// Prefetch does nothing in this build.
func Prefetch([]uintptr) {}
