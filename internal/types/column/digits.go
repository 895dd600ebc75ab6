package column

// AppendScaled appends the Decimal that is an integer's digits over ten to the power of
// scale. It shows at least the column's scale, and more only for digits that are not zero.
func AppendScaled(dst, digits []byte, scale, columnScale int) []byte {
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	} else if digits[0] == '0' {
		scale = 0
	}
	for scale > columnScale && digits[len(digits)-1] == '0' {
		digits, scale = digits[:len(digits)-1], scale-1
	}
	whole := len(digits) - scale
	if whole <= 0 {
		dst = append(dst, '0')
	} else {
		dst = appendZeros(append(dst, digits[:min(whole, len(digits))]...), -scale)
	}
	if scale <= 0 && columnScale == 0 {
		return dst
	}
	if dst = append(dst, '.'); scale > 0 {
		dst = append(appendZeros(dst, -whole), digits[max(whole, 0):]...)
	}
	return appendZeros(dst, columnScale-max(scale, 0))
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}
