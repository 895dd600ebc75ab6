// Package jsonscan walks through JSON in one pass. Its functions take the index at
// which something starts and return the index after it, or Failed. They fail on
// all that is not JSON, and on a little that is, so encoding/json has the last word.
package jsonscan

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// Failed is returned in place of an index. Given as one, it fails again.
	Failed = -1
	// MaxDepth is how deeply values are followed.
	MaxDepth = 200
)

// At returns the byte at an index, or 0.
func At(text []byte, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

// Space passes over any white space.
func Space(text []byte, at int) int {
	for uint(at) < uint(len(text)) && text[at] <= ' ' && 1<<text[at]&uint64(1<<' '|1<<'\t'|1<<'\n'|1<<'\r') != 0 {
		at++
	}
	return at
}

// Word passes over a given text.
func Word(text []byte, at int, word string) int {
	if end := at + len(word); at >= 0 && end <= len(text) && string(text[at:end]) == word {
		return end
	}
	return Failed
}

// plainPrefix returns how many of eight bytes come before a quote, a backslash or a control character.
func plainPrefix(b []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	word := binary.LittleEndian.Uint64(b)
	return bits.TrailingZeros64((((word^ones*2)-ones*0x21)|((word^ones*'\\')-ones))&^word&highs) >> 3
}

// String passes over a string, and reports whether it has an escape.
func String(text []byte, at int) (end int, escaped bool) {
	if At(text, at) != '"' {
		return Failed, false
	}
	for at++; at < len(text); {
		if at+16 <= cap(text) { // two words at once halve the branches that cannot be predicted
			words := (*[16]byte)(text[at : at+16])
			n := plainPrefix(words[:8])
			n += n >> 3 * plainPrefix(words[8:])
			if at += n; n == 16 {
				continue
			}
		}
		switch c := At(text, at); {
		case c == '"':
			return at + 1, escaped
		case c < ' ':
			return Failed, false
		case c != '\\':
			at++
		case strings.IndexByte(`"\/bfnrt`, At(text, at+1)) >= 0:
			at, escaped = at+2, true
		case unit(text[at:]) >= 0:
			at, escaped = at+6, true
		default:
			return Failed, false
		}
	}
	return Failed, false
}

// unit returns the UTF-16 unit whose escape text starts with, or -1.
func unit(text []byte) rune {
	if len(text) >= 6 && text[0] == '\\' && text[1] == 'u' {
		if n, err := strconv.ParseUint(string(text[2:6]), 16, 16); err == nil {
			return rune(n)
		}
	}
	return -1
}

// AppendUnescaped appends what is between the quotes of a valid string. It says
// false to half a surrogate pair.
func AppendUnescaped(dst, text []byte) ([]byte, bool) {
	for at := 0; at < len(text); at++ {
		if text[at] != '\\' {
			dst = append(dst, text[at])
			continue
		}
		r := unit(text[at:])
		if r < 0 {
			at++
			dst = append(dst, "\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, text[at])])
			continue
		}
		if at += 5; utf16.IsSurrogate(r) {
			if r, at = utf16.DecodeRune(r, unit(text[at+1:])), at+6; r == utf8.RuneError {
				return dst, false
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, true
}

// digits passes over one or more digits.
func digits(text []byte, start int) int {
	at := start
	for at+8 <= cap(text) {
		word := binary.LittleEndian.Uint64(text[at:at+8]) ^ 0x3030303030303030
		if others := (word | (word + 0x7676767676767676)) & 0x8080808080808080; others != 0 || at >= len(text) {
			if at = min(at+bits.TrailingZeros64(others)/8, len(text)); at <= start {
				return Failed
			}
			return at
		}
		at += 8
	}
	for at = min(at, len(text)); At(text, at)-'0' <= 9; {
		at++
	}
	if at <= start {
		return Failed
	}
	return at
}

// ShortDigits is the quick way past a whole number of up to seven digits that a
// comma or a closing bracket follows. It returns their number, or 0, and their
// values as the highest bytes of a word.
func ShortDigits(text []byte, at int) (word uint64, n int) {
	if at < 0 || at+8 > cap(text) {
		return 0, 0
	}
	word = binary.LittleEndian.Uint64(text[at:at+8]) ^ 0x3030303030303030
	size := uint(bits.TrailingZeros64((word|(word+0x7676767676767676))&0x8080808080808080)) &^ 7
	if after := byte(word>>size) ^ '0'; after != ',' && after|0x20 != '}' || byte(word) == 0 && size > 8 || at+int(size/8) >= len(text) {
		return 0, 0
	}
	return word << (64 - size), int(size / 8)
}

// Number passes over a number.
func Number(text []byte, at int) int {
	if _, n := ShortDigits(text, at); n > 0 {
		return at + n
	} else if at < 0 {
		return Failed
	} else if At(text, at) == '-' {
		at++
	}
	end := digits(text, at)
	if At(text, at) == '0' && end > at+1 {
		return Failed
	}
	if At(text, end) == '.' {
		end = digits(text, end+1)
	}
	if At(text, end)|0x20 == 'e' {
		if c := At(text, end+1); c == '+' || c == '-' {
			end++
		}
		end = digits(text, end+1)
	}
	return end
}

// Value passes over any value, which is inside depth others.
func Value(text []byte, at, depth int) int {
	switch At(text, at) {
	case '"':
		end, _ := String(text, at)
		return end
	case '{':
		return items(text, at, depth, '}')
	case '[':
		return items(text, at, depth, ']')
	case 't':
		return Word(text, at, "true")
	case 'f':
		return Word(text, at, "false")
	case 'n':
		return Word(text, at, "null")
	}
	return Number(text, at)
}

func items(text []byte, at, depth int, closing byte) int {
	if at = Space(text, at+1); depth >= MaxDepth {
		return Failed
	} else if At(text, at) == closing {
		return at + 1
	}
	for {
		if closing == '}' {
			at, _ = String(text, at)
			at = Space(text, Word(text, Space(text, at), ":"))
		}
		switch at = Space(text, Value(text, at, depth+1)); At(text, at) {
		case closing:
			return at + 1
		case ',':
			at = Space(text, at+1)
		default:
			return Failed
		}
	}
}

// Valid reports whether text is surely one JSON value.
func Valid(text []byte) bool { return Space(text, Value(text, Space(text, 0), 0)) == len(text) }
