package lines

import "unsafe"

// freeze turns bytes that nothing will write to again into a string, without a copy.
func freeze(chunk []byte) string { return unsafe.String(unsafe.SliceData(chunk), len(chunk)) }
