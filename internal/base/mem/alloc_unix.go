//go:build linux || darwin

package mem

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

func mapBlock(n int) ([]byte, error) {
	size, slack := uintptr(n), uintptr(0)
	if n >= hugePage {
		// Older kernels do not align a mapping to a huge page by themselves.
		size, slack = (size+hugePage-1)&^(hugePage-1), hugePage
	}
	start, err := unix.MmapPtr(-1, 0, nil, size+slack, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("allocating %d bytes (try a smaller memory budget): %w", n, err)
	}
	if slack == 0 {
		return unsafe.Slice((*byte)(start), size), nil
	}
	head := -uintptr(start) & (hugePage - 1)
	if head > 0 {
		_ = unix.MunmapPtr(start, head) // A failed trim only wastes address space.
	}
	_ = unix.MunmapPtr(unsafe.Add(start, head+size), slack-head)
	block := unsafe.Slice((*byte)(unsafe.Add(start, head)), size)
	adviseHugePages(block[:n&^(hugePage-1)])
	return block[:n], nil
}

func unmapBlock(block []byte) {
	_ = unix.MunmapPtr(unsafe.Pointer(unsafe.SliceData(block)), uintptr(cap(block))) // Fails only for a foreign block.
}
