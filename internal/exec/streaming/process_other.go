//go:build !unix

package streaming

import (
	"os"
	"syscall"
)

func newFamily() *syscall.SysProcAttr { return nil }

// killFamily reaches only the script itself on this platform.
func killFamily(leader *os.Process) { _ = leader.Kill() }
