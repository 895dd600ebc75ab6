package datum

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/types/javatext"
)

// Java's modified UTF-8 differs from UTF-8 in two ways: NUL is c0 80, and a
// character beyond U+FFFF is two surrogates of three bytes each. Bytes that are
// valid in neither pass through both directions unchanged.

func needsTranscoding(modified []byte) bool {
	return bytes.IndexByte(modified, 0xc0) >= 0 || bytes.IndexByte(modified, 0xed) >= 0
}

// appendModified writes NUL as one byte if plainNUL is set, as Hadoop's UTF8 class does.
func appendModified(dst, src []byte, plainNUL bool) []byte {
	for len(src) > 0 {
		r, n := utf8.DecodeRune(src)
		switch {
		case r == 0 && !plainNUL:
			dst = append(dst, 0xc0, 0x80)
		case n == 4:
			high, low := utf16.EncodeRune(r)
			dst = javatext.AppendUnit(javatext.AppendUnit(dst, high), low)
		default:
			dst = append(dst, src[:n]...)
		}
		src = src[n:]
	}
	return dst
}
