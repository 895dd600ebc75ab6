package javatext

import (
	"errors"
	"fmt"
	"math"
	"unicode/utf16"
	"unicode/utf8"
)

// ErrBadUTF is the failure of bytes that Java's readUTF would refuse.
var ErrBadUTF = errors.New("the string is not Java's modified UTF-8")

// AppendUTF appends s as writeUTF does, 16-bit length included. With plainNUL,
// U+0000 takes one byte, as in Hadoop's legacy UTF8 class. It accepts the lone
// surrogates that AppendFromUTF passes on.
func AppendUTF(dst []byte, s string, plainNUL bool) ([]byte, error) {
	start := len(dst)
	dst = append(dst, 0, 0)
	for i := 0; i < len(s) && len(dst)-start-2 <= math.MaxUint16; {
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == utf8.RuneError && size == 1 {
			if r, size = NextUnit(s[i:]); !utf16.IsSurrogate(r) {
				return dst[:start], fmt.Errorf("a Java string cannot hold byte %#x at index %d, which is not UTF-8", s[i], i)
			}
		}
		switch {
		case r == 0 && !plainNUL:
			dst = append(dst, 0xc0, 0x80)
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			dst = AppendUnit(AppendUnit(dst, high), low)
		default:
			dst = AppendUnit(dst, r)
		}
		i += size
	}
	n := len(dst) - start - 2
	if n > math.MaxUint16 {
		return dst[:start], fmt.Errorf("a string of %d bytes does not fit writeUTF's 65535", len(s))
	}
	dst[start], dst[start+1] = byte(n>>8), byte(n)
	return dst, nil
}

// AppendUnit appends one UTF-16 unit in one to three bytes.
func AppendUnit(dst []byte, unit rune) []byte {
	if utf16.IsSurrogate(unit) {
		return append(dst, 0xed, 0x80|byte(unit>>6)&0x3f, 0x80|byte(unit)&0x3f)
	}
	return utf8.AppendRune(dst, unit)
}

// NextUnit decodes the UTF-16 unit that non-empty modified UTF-8 starts with.
// A malformed byte gives -1 and size 1.
func NextUnit[S string | []byte](b S) (unit rune, size int) {
	switch lead := rune(b[0]); {
	case lead < 0x80:
		return lead, 1
	case lead>>5 == 6 && len(b) > 1 && b[1]>>6 == 2:
		return lead&0x1f<<6 | rune(b[1]&0x3f), 2
	case lead>>4 == 14 && len(b) > 2 && b[1]>>6 == 2 && b[2]>>6 == 2:
		return lead&0x0f<<12 | rune(b[1]&0x3f)<<6 | rune(b[2]&0x3f), 3
	}
	return -1, 1
}

// ValidUTF reports whether readUTF accepts payload, which has no length prefix.
func ValidUTF(payload []byte) bool {
	for len(payload) > 0 {
		unit, size := NextUnit(payload)
		if unit < 0 {
			return false
		}
		payload = payload[size:]
	}
	return true
}

// AppendFromUTF appends payload, which has no length prefix, as ordinary UTF-8.
// Lone surrogates and malformed bytes pass unchanged, so that nothing is lost.
func AppendFromUTF(dst, payload []byte) []byte {
	for len(payload) > 0 {
		unit, size := NextUnit(payload)
		if utf16.IsSurrogate(unit) && len(payload) > size {
			low, lowSize := NextUnit(payload[size:])
			if r := utf16.DecodeRune(unit, low); r != utf8.RuneError {
				unit, size = r, size+lowSize
			}
		}
		if unit < 0 {
			dst = append(dst, payload[0])
		} else {
			dst = AppendUnit(dst, unit)
		}
		payload = payload[size:]
	}
	return dst
}
