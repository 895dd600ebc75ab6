//go:build unix

package streaming

import (
	"os"
	"syscall"
)

// newFamily gives a script a process group, so that whatever it starts can be
// ended with it.
func newFamily() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func killFamily(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
