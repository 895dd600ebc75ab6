package streaming

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/marfil/marfil/internal/base/lazy"
)

// A keySpec is one -k option: a span of a key, and how to compare it. Fields
// and characters count from 1. An end of 0 is the key's, or the field's.
type keySpec struct {
	firstField, firstChar int
	lastField, lastChar   int
	numeric, reverse      bool
}

// keyFields is what KeyFieldBasedPartitioner and KeyFieldBasedComparator share.
type keyFields struct {
	separator string
	specs     []keySpec
}

var keySpecSyntax = lazy.Regexp(`^([1-9]\d{0,8})(?:\.([1-9]\d{0,8}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?$`)

// parseKeySpecs reads options in the manner of sort(1), such as "-k2,2nr -k1".
func parseKeySpecs(options string) ([]keySpec, error) {
	var specs []keySpec
	whole := keySpec{firstField: 1, firstChar: 1}
	words := strings.Fields(options)
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "-k" && i+1 < len(words) {
			i++
			word += words[i]
		}
		position, isKey := strings.CutPrefix(word, "-k")
		match := keySpecSyntax().FindStringSubmatch(position)
		switch {
		case word == "-n" || word == "-r" || word == "-nr":
			whole.setOrder(word)
		case isKey && match != nil:
			number := func(group int) int { n, _ := strconv.Atoi(match[group]); return n }
			spec := keySpec{firstField: number(1), firstChar: max(1, number(2)), lastField: number(4), lastChar: number(5)}
			spec.setOrder(match[3] + match[6])
			specs = append(specs, spec)
		default:
			return nil, fmt.Errorf("%q is not -n, -r, -nr or -kFIELD[.CHAR][nr][,FIELD[.CHAR][nr]]", word)
		}
	}
	for i, spec := range specs {
		if !spec.numeric && !spec.reverse {
			specs[i].numeric, specs[i].reverse = whole.numeric, whole.reverse
		}
	}
	if len(specs) == 0 && len(words) > 0 {
		specs = append(specs, whole)
	}
	return specs, nil
}

func (s *keySpec) setOrder(letters string) {
	s.numeric = s.numeric || strings.Contains(letters, "n")
	s.reverse = s.reverse || strings.Contains(letters, "r")
}

// fieldStart returns where field n of key starts, or -1 if it has fewer fields.
func fieldStart(key, separator string, n int) int {
	start := 0
	for ; n > 1; n-- {
		i := strings.Index(key[start:], separator)
		if i < 0 {
			return -1
		}
		start += i + len(separator)
	}
	return start
}

// span returns the part of key that a spec selects, if the key reaches it.
func (f keyFields) span(key string, spec keySpec) (string, bool) {
	field := fieldStart(key, f.separator, spec.firstField)
	start, end := field+spec.firstChar-1, len(key)
	if field < 0 || start >= len(key) {
		return "", false
	}
	if spec.lastField > 0 {
		if field = fieldStart(key, f.separator, spec.lastField); field >= 0 && spec.lastChar > 0 {
			end = min(end, field+spec.lastChar)
		} else if i := strings.Index(key[max(0, field):], f.separator); field >= 0 && i >= 0 {
			end = field + i
		}
	}
	return key[start:max(start, end)], true
}

// partition is KeyFieldBasedPartitioner's choice, made with Java's arithmetic.
func (f keyFields) partition(key string, partitions int) int {
	var hash int32
	if len(f.specs) == 0 {
		for _, unit := range utf16.Encode([]rune(key)) {
			hash = 31*hash + int32(unit)
		}
	}
	for _, spec := range f.specs {
		span, _ := f.span(key, spec)
		for i := range len(span) {
			hash = 31*hash + int32(int8(span[i]))
		}
	}
	return int(hash&math.MaxInt32) % partitions
}

// compare is KeyFieldBasedComparator's order. A missing span comes first.
func (f keyFields) compare(a, b string) int {
	if len(f.specs) == 0 {
		return strings.Compare(a, b)
	}
	for _, spec := range f.specs {
		x, inA := f.span(a, spec)
		y, inB := f.span(b, spec)
		order := 0
		switch {
		case inA && !inB:
			order = 1
		case inB && !inA:
			order = -1
		case spec.numeric:
			order = parseDecimal(x).compare(parseDecimal(y))
		default:
			order = strings.Compare(x, y)
		}
		if spec.reverse {
			order = -order
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// A decimal is the number at the start of a text, of any length, and without
// idle zeros. A text that starts with no number counts as zero.
type decimal struct {
	sign            int
	whole, fraction string
}

func parseDecimal(text string) decimal {
	text, negative := strings.CutPrefix(text, "-")
	whole := leadingDigits(text)
	d := decimal{whole: strings.TrimLeft(whole, "0")}
	if rest, ok := strings.CutPrefix(text[len(whole):], "."); ok {
		d.fraction = strings.TrimRight(leadingDigits(rest), "0")
	}
	switch {
	case d.whole == "" && d.fraction == "":
	case negative:
		d.sign = -1
	default:
		d.sign = 1
	}
	return d
}

func leadingDigits(text string) string {
	n := 0
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return text[:n]
}

func (d decimal) compare(e decimal) int {
	if d.sign != e.sign {
		return cmp.Compare(d.sign, e.sign)
	}
	return d.sign * cmp.Or(cmp.Compare(len(d.whole), len(e.whole)), strings.Compare(d.whole, e.whole), strings.Compare(d.fraction, e.fraction))
}
