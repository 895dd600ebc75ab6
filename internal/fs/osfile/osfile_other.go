//go:build !linux

package osfile

import "os"

const noPoll = 0

// Open is os.Open.
func Open(name string) (*os.File, error) { return os.Open(name) }

// StartWriteBack does nothing: only Linux can start a sync without waiting.
func StartWriteBack(*os.File) {}
