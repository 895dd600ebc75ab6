package column

import "unicode/utf8"

// BrokenText returns the first of the rows from start up to end that is not UTF-8, or -1.
func (v *Vector) BrokenText(start, end int) int {
	// Rows are sound if they are so together, and none starts inside a character.
	last := v.Offsets[end]
	sound := utf8.Valid(v.Data[v.Offsets[start]:last])
	for _, offset := range v.Offsets[start:end] {
		if offset < last && !utf8.RuneStart(v.Data[offset]) {
			sound = false
		}
	}
	for row := start; row < end && !sound; row++ {
		if !utf8.Valid(v.Bytes(row)) {
			return row
		}
	}
	return -1
}
