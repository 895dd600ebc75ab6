package mem

import "golang.org/x/sys/unix"

func adviseHugePages([]byte) {}

// Available returns the machine's memory.
func Available() int64 {
	size, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return assumedMemory
	}
	return int64(size)
}
