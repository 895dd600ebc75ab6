//go:build unix

package yarn

import (
	"os"
	"os/exec"
	"syscall"
)

// ignoreTerminal keeps Ctrl-C from the JVM, which is needed to kill the job.
func ignoreTerminal(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return nil
}

// inherited opens one of a task's descriptors, and hides it from the job's children.
func inherited(fd int) *os.File {
	syscall.CloseOnExec(fd)
	enlargePipe(fd)
	return os.NewFile(uintptr(fd), "link")
}
