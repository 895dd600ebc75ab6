//go:build !unix

package yarn

import (
	"errors"
	"os"
	"os/exec"
)

func ignoreTerminal(*exec.Cmd) error {
	return errors.New("jobs can be submitted to a cluster from Linux and macOS only")
}

func inherited(int) *os.File { return nil }
