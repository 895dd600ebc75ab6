package scalar

import (
	"encoding/binary"
	"math/bits"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	// The calendar repeats in eras of 400 years. Here years start in March, so that
	// a leap day is the last, and days count from 1 March of the year -400.
	daysPerEra = 146097
	epochDay   = 719468 + daysPerEra

	dateLength  = len(time.DateOnly)
	clockLength = len(time.TimeOnly)
	// These are time's layouts as words, with zeros for the digits.
	monthWord = 0x2d30302d30303030 // 0000-00-
	clockWord = 0x30303a30303a3030 // 00:00:00
)

var monthLengths = [13]uint32{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// HasFourDigitYear reports whether RFC 3339 can state a time, given in seconds since 1970.
func HasFourDigitYear(seconds int64) bool { return -62167219200 <= seconds && seconds < 253402300800 }

// pairs returns a word in which each byte is the number that its digit and the next make.
func pairs(digits uint64) uint64 { return digits*10 + digits>>8 }

func parseDate(text []byte) (days int64, ok bool) {
	word := binary.LittleEndian.Uint64(text) ^ monthWord
	tens, ones, both := text[8]-'0', text[9]-'0', pairs(word)
	year, month, day := uint32(byte(both))*100+uint32(byte(both>>16)), uint32(byte(both>>40)), uint32(tens)*10+uint32(ones)
	if !areDigits(word) || word&0xff0000ff00000000 != 0 || tens > 9 || ones > 9 || month > 12 {
		return 0, false
	}
	if day-1 >= monthLengths[month] && (month != 2 || day != 29 || year%4 != 0 || year%100 == 0 && year%400 != 0) {
		return 0, false
	}
	early := (month - 3) >> 31 // January or February
	year, month = year+400-early, month+12*early-3
	return int64(year*365+year/4-year/100+year/400+(153*month+2)/5+day-1) - epochDay, true
}

// ParseTime reads 2024-01-31, or that with T or a space and 13:45:00, which may
// have a fraction and a zone such as Z or +01:00. Without a zone it is in UTC.
func ParseTime(text []byte) (seconds int64, nanos int32, ok bool) {
	if len(text) < dateLength {
		return 0, 0, false
	}
	days, ok := parseDate(text)
	if text = text[dateLength:]; len(text) <= clockLength {
		return days * secondsPerDay, 0, ok && len(text) == 0
	}
	word := binary.LittleEndian.Uint64(text[1:]) ^ clockWord
	both := pairs(word)
	hour, minute, second := int64(byte(both)), int64(byte(both>>24)), int64(byte(both>>48))
	if !ok || text[0] != 'T' && text[0] != ' ' || !areDigits(word) || word&0x0000ff0000ff0000 != 0 || hour > 23 || minute > 59 || second > 59 {
		return 0, 0, false
	}
	seconds = days*secondsPerDay + hour*3600 + minute*60 + second
	if text = text[1+clockLength:]; len(text) == 0 {
		return seconds, 0, true
	}
	nanos, text = cutFraction(text)
	offset, ok := parseZone(text)
	return seconds - offset, nanos, ok
}

// cutFraction takes a point and up to nine digits.
func cutFraction(text []byte) (nanos int32, rest []byte) {
	n := 1
	for ; text[0] == '.' && n < min(len(text), 10) && text[n]-'0' <= 9; n++ {
		nanos = nanos*10 + int32(text[n]-'0')
	}
	if n == 1 {
		return 0, text
	}
	return nanos * int32(powersOfTen[10-n]), text[n:]
}

func parseZone(text []byte) (offset int64, ok bool) {
	if len(text) == 0 || string(text) == "Z" {
		return 0, true
	}
	var minutes uint64
	if ok = len(text) == 3; len(text) == 6 && text[3] == ':' {
		minutes, ok = parseDigits(text[4:])
	}
	if !ok || text[0] != '+' && text[0] != '-' {
		return 0, false
	}
	hours, ok := parseDigits(text[1:3])
	if offset = int64(hours*3600 + minutes*60); text[0] == '-' {
		offset = -offset
	}
	return offset, ok && hours <= 23 && minutes <= 59
}

// AppendDate appends the day of a time, in UTC.
func AppendDate(dst []byte, seconds int64) []byte {
	if !HasFourDigitYear(seconds) {
		return time.Unix(seconds, 0).UTC().AppendFormat(dst, time.DateOnly)
	}
	quarters := 4*uint32(uint64(seconds+epochDay*secondsPerDay)/secondsPerDay) + 3
	century, quarters := quarters/daysPerEra, quarters%daysPerEra|3
	year, dayOfYear := 100*century+quarters/1461, quarters%1461/4
	month := (5*dayOfYear + 2) / 153
	day, early := dayOfYear-(153*month+2)/5+1, month/10
	word := spreadDigits(uint64((year+early-400)*1e4 + (month+3-12*early)*100 + day))
	dst = appendWord(dst, word&0xffffffff|word>>32&0xffff<<40|monthWord, 8)
	return append(dst, byte(word>>48)|'0', byte(word>>56)|'0')
}

// AppendClock appends the time of day in UTC, with a fraction if there is one.
func AppendClock(dst []byte, seconds int64, nanos int32) []byte {
	s := uint32((seconds%secondsPerDay + secondsPerDay) % secondsPerDay)
	word := uint64(s/3600) | uint64(s/60%60)<<24 | uint64(s%60)<<48
	tens := word * 103 >> 10 & 0x000f00000f00000f
	if dst = appendWord(dst, tens|(word-10*tens)<<8|clockWord, 8); nanos == 0 {
		return dst
	}
	rest := spreadDigits(uint64(nanos % 1e8))
	return appendWord(append(dst, '.', byte(nanos/1e8)|'0'), rest|zeros, (bits.Len64(rest)+7)/8)
}
