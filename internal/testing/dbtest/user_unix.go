//go:build unix

package dbtest

import (
	"os"
	"os/exec"
	"syscall"
)

// quit is PostgreSQL's immediate shutdown.
var quit os.Signal = syscall.SIGQUIT

// dropRoot has a server run as nobody if the test is root, which servers refuse to be.
func dropRoot(cmd *exec.Cmd, dir string) error {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return os.Chown(dir, nobody, nobody)
}
