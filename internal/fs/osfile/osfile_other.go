//go:build !linux

package osfile

import (
	"io"
	"os"
)

const noPoll = 0

// Open is os.Open.
func Open(name string) (*os.File, error) { return os.Open(name) }

// Bulk returns the file: only Linux has a quicker way to write one.
func Bulk(file *os.File) io.WriteCloser { return file }
