package scaled

// Pad takes text that ends with a decimal of some scale, not negative, and gives
// that its column's scale. It drops only zeros, so the result may have more.
func Pad(text []byte, scale, columnScale int) []byte {
	for ; scale > columnScale && text[len(text)-1] == '0'; scale-- {
		if text = text[:len(text)-1]; scale == 1 {
			text = text[:len(text)-1]
		}
	}
	for ; scale < columnScale; scale++ {
		if scale == 0 {
			text = append(text, '.')
		}
		text = append(text, '0')
	}
	return text
}
