package scalar

// AppendShort is append for text that is mostly short. A copy of a fixed size
// spares it a call, and a branch on its length. It may load the bytes after text,
// and change 32 bytes of dst's capacity.
func AppendShort(dst, text []byte) []byte {
	if n := len(dst); len(text) <= 32 && cap(text) >= 32 && cap(dst)-n >= 32 {
		fixed := [32]byte(text[:32])
		*(*[32]byte)(dst[n : n+32]) = fixed
		return dst[:n+len(text)]
	}
	return append(dst, text...)
}

// ParseBool reads true, True, TRUE or 1, and their opposites.
func ParseBool(text []byte) (value, ok bool) {
	switch string(text) {
	case "true", "True", "TRUE", "1":
		return true, true
	case "false", "False", "FALSE", "0":
		return false, true
	}
	return false, false
}
