package csv

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/types/scalar"
)

// Spelling reads the numbers and dates of one column. The zero value reads plain
// ones, and those that can mean only one thing.
type Spelling struct {
	decimal, dateOrder string
	// semicolons are how countries with a decimal comma save CSV, so 1.234 may be
	// a thousand there.
	semicolons bool
}

// Spelling returns how a column is spelled: as the Dialect says, or else as the
// column's cells in the file's first rows show, if they agree.
func (t *Table) Spelling(column int) Spelling {
	s := Spelling{t.dialect.Decimal, t.dialect.DateOrder, t.syntax.separator == ";"}
	if s.decimal == "" {
		s.decimal = t.evidence(column, decimalShownBy)
	}
	if s.dateOrder == "" {
		s.dateOrder = t.evidence(column, dateOrderShownBy)
	}
	return s
}

func (t *Table) evidence(column int, shownBy func(string) string) (agreed string) {
	for _, row := range t.sample {
		if column >= len(row.cells) {
			continue
		}
		switch shown := shownBy(row.cells[column].text); {
		case agreed == "":
			agreed = shown
		case shown != "" && shown != agreed:
			return ""
		}
	}
	return agreed
}

// numberForms match a number with each decimal mark, in groups of thousands or not.
var numberForms = sync.OnceValue(func() map[string]*regexp.Regexp {
	const exponent = `([eE][-+]?\d+)?$`
	return map[string]*regexp.Regexp{
		".": regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([, '’\x{a0}\x{202f}]\d{3})+)(\.\d*)?` + exponent),
		",": regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([. '’\x{a0}\x{202f}]\d{3})+)(,\d*)?` + exponent),
	}
})

// plainNumber respells a number that has the given decimal mark as Go does.
func plainNumber(text, decimal string) (string, bool) {
	if text = strings.Replace(text, "−", "-", 1); !numberForms()[decimal].MatchString(text) {
		return "", false
	}
	return strings.Map(func(c rune) rune {
		switch {
		case c == rune(decimal[0]):
			return '.'
		case c >= '0' && c <= '9' || c == '-' || c == '+' || c == 'e' || c == 'E':
			return c
		}
		return -1
	}, text), strings.ContainsAny(text, "0123456789")
}

// decimalShownBy returns the only decimal mark with which text is a number, if any.
func decimalShownBy(text string) string {
	if !strings.ContainsAny(text, ".,") {
		return ""
	}
	if whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), "."); isDigits(whole) && isDigits(fraction) && len(fraction) != 3 {
		return "." // the usual case, without the cost of the forms
	}
	_, point := plainNumber(text, ".")
	switch _, comma := plainNumber(text, ","); {
	case point == comma:
		return ""
	case point:
		return "."
	}
	return ","
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return c < '0' || c > '9' })
}

// PointIsDecimal reports whether what Go can parse is meant as Go takes it.
func (s Spelling) PointIsDecimal() bool { return s.decimal == "." || s.decimal == "" && !s.semicolons }

// plain respells any number as Go does. If whole, 1,234 need not be a fraction.
func (s Spelling) plain(text string, whole bool) (string, error) {
	text = strings.TrimSpace(text)
	asPoint, point := plainNumber(text, ".")
	asComma, comma := plainNumber(text, ",")
	switch {
	case text == "":
		return "", errors.New("it is empty, where a number is due")
	case !point && !comma:
		return "", fmt.Errorf("%.60q is not a number", text)
	case s.decimal == "." && !point || s.decimal == "," && !comma:
		return "", fmt.Errorf("%.60q is not a number with %q as the decimal mark, which the column has", text, s.decimal)
	case s.decimal == "," || !point:
		return asComma, nil
	case s.decimal == "." || !comma || asPoint == asComma || !s.semicolons && (whole || !strings.Contains(text, ",")):
		return asPoint, nil
	}
	return "", fmt.Errorf("%q may be %s or %s: name the decimal mark, as in -D %s=,", text, asPoint, asComma, property.CSVDecimal)
}

// swapComma is the quick way for a column of decimal commas. It returns nil for
// a number that has none, or has more marks.
func (s Spelling) swapComma(room []byte, text string) []byte {
	at := strings.IndexByte(text, ',')
	if s.decimal != "," || at < 0 || strings.IndexByte(text, '.') >= 0 {
		return nil
	}
	room = append(room, text...)
	room[at] = '.'
	return room
}

// Float reads a floating-point number of the given number of bits.
func (s Spelling) Float(text string, bits int) (float64, error) {
	var room [32]byte
	if plain := s.swapComma(room[:0], text); plain != nil {
		if f, ok := scalar.ParseFloat(plain, bits); ok {
			return f, nil
		}
	}
	f, err := strconv.ParseFloat(text, bits)
	if err == nil && !strings.Contains(text, "_") && (s.PointIsDecimal() || !strings.Contains(text, ".")) {
		return f, nil
	}
	plain, err := s.plain(text, false)
	if err != nil {
		return 0, err
	}
	f, err = strconv.ParseFloat(plain, bits)
	return f, explainNumber(err, text, "number", bits)
}

// Int reads a signed whole number of the given number of bits.
func (s Spelling) Int(text string, bits int) (int64, error) {
	return whole(s, text, bits, "whole number", strconv.ParseInt)
}

// Uint reads an unsigned whole number of the given number of bits.
func (s Spelling) Uint(text string, bits int) (uint64, error) {
	return whole(s, text, bits, "whole number without a sign", strconv.ParseUint)
}

func whole[N int64 | uint64](s Spelling, text string, bits int, what string, parse func(string, int, int) (N, error)) (N, error) {
	if n, err := parse(text, 10, bits); err == nil {
		return n, nil
	}
	plain, err := s.plain(text, true)
	if err != nil {
		return 0, err
	}
	mantissa, exponent, _ := strings.Cut(strings.ToLower(plain), "e")
	digits, fraction, _ := strings.Cut(mantissa, ".")
	shift, _ := strconv.Atoi(exponent) // 0 if there is none, and the nearest int if it is huge
	switch {
	case shift > len(fraction):
		// A spreadsheet saves a long ID as 1.23457E+11.
		return 0, fmt.Errorf("%.60q may be rounded: save the %s with all its digits", text, what)
	case shift >= 0 && strings.Trim(fraction[shift:], "0") == "":
		plain = digits + fraction[:shift]
	}
	n, err := parse(plain, 10, bits)
	return n, explainNumber(err, text, what, bits)
}

func explainNumber(err error, text, what string, bits int) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%.60q does not fit a %s of %d bits", text, what, bits)
	}
	return fmt.Errorf("%.60q is not a %s", text, what)
}

// Bool reads true, yes or 1 and their opposites, or their initials, in any letter case.
func (Spelling) Bool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "t", "yes", "y", "1":
		return true, nil
	case "false", "f", "no", "n", "0":
		return false, nil
	}
	return false, fmt.Errorf("%.60q is neither true nor false", text)
}

// Plain respells a number as Go does, and keeps all its digits.
func (s Spelling) Plain(text string) (string, error) {
	var room [32]byte
	if plain := s.swapComma(room[:0], text); scalar.IsDecimal(plain) {
		return string(plain), nil
	}
	return s.plain(text, false)
}
