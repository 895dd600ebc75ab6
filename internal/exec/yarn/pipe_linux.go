package yarn

import "golang.org/x/sys/unix"

// enlargePipe lets a whole frame pass without a switch of process. A refusal
// costs only speed.
func enlargePipe(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 1<<20) }
