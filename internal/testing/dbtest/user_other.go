//go:build !unix

package dbtest

import (
	"os"
	"os/exec"
)

var quit = os.Kill

func dropRoot(*exec.Cmd, string) error { return nil }
