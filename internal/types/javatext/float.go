// Package javatext holds Java's ways with text: how it prints floats, repairs
// bad UTF-8 and stores strings with writeUTF.
package javatext

import (
	"bytes"
	"math"
	"strconv"
)

// AppendFloat appends v as Float.toString (bits 32) or Double.toString (bits
// 64) does from JDK 19 on: with the fewest digits that identify it.
func AppendFloat(dst []byte, v float64, bits int) []byte {
	switch abs := math.Abs(v); {
	case math.IsNaN(v):
		return append(dst, "NaN"...)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	case v == 0 || abs >= 1e-3 && abs < 1e7:
		start := len(dst)
		dst = strconv.AppendFloat(dst, v, 'f', -1, bits)
		if bytes.IndexByte(dst[start:], '.') < 0 {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var buf [32]byte
	text := strconv.AppendFloat(buf[:0], v, 'e', -1, bits)
	if bytes.IndexByte(text, '.') < 0 {
		// Java always prints two digits, and takes the nearest pair: 4.9E-324.
		text = strconv.AppendFloat(buf[:0], v, 'e', 1, bits)
	}
	e := bytes.IndexByte(text, 'e')
	dst = append(append(dst, text[:e]...), 'E')
	if text[e+1] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(text[e+2:], "0")...)
}
