package javatext

import "unicode/utf8"

// AppendRepaired appends text with each broken UTF-8 sequence replaced by one
// U+FFFD, as Java's decoder does.
func AppendRepaired(dst, text []byte) []byte {
	if utf8.Valid(text) {
		return append(dst, text...)
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			size = brokenLength(text)
		}
		dst = utf8.AppendRune(dst, r)
		text = text[size:]
	}
	return dst
}

// brokenLength measures the broken sequence that text starts with: a lead byte
// and the continuation bytes that suit it. Unlike Unicode's recommendation, an
// encoded surrogate is one sequence.
func brokenLength(text []byte) int {
	lead, full := text[0], 3
	low, high := byte(0x80), byte(0xbf)
	switch {
	case lead < 0xe0 || lead > 0xf4:
		return 1
	case lead == 0xe0:
		low = 0xa0
	case lead == 0xf0:
		low, full = 0x90, 4
	case lead == 0xf4:
		high, full = 0x8f, 4
	case lead > 0xf0:
		full = 4
	}
	n := 1
	for n < full && n < len(text) && low <= text[n] && text[n] <= high {
		n, low, high = n+1, 0x80, 0xbf
	}
	return n
}
