//go:build !linux

package osfile

import "os"

const noPoll = 0

// StartWriteBack does nothing: only Linux can start a sync without waiting.
func StartWriteBack(*os.File) {}
