package csv

import (
	"fmt"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/types/scalar"
)

const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

// Years have four digits: 01/02/03 has three readings.
var (
	clearDates = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006"}
	orderedDates = map[string][]string{dayFirst: {"2/1/2006", "2-1-2006"}, monthFirst: {"1/2/2006", "1-2-2006"}}
	// A fraction of a second is read wherever there are seconds.
	clocks = []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM"}
	zones  = []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC"}
)

// parseTime reads a date in one of the layouts, and the time of day if one follows.
func parseTime(text string, dates []string) (time.Time, bool) {
	date, clock := text, ""
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		cut := strings.LastIndexAny(text[:colon], "T ")
		if cut < 0 {
			return time.Time{}, false
		}
		date, clock = strings.TrimRight(text[:cut], ", "), text[cut+1:]
	}
	for _, layout := range dates {
		day, err := time.Parse(layout, date)
		if err != nil {
			continue
		}
		if clock == "" {
			return day, true
		}
		return addClock(day, strings.ToUpper(clock))
	}
	return time.Time{}, false
}

func addClock(day time.Time, clock string) (time.Time, bool) {
	for _, layout := range clocks {
		for _, zone := range zones {
			if t, err := time.ParseInLocation(layout+zone, clock, time.UTC); err == nil {
				midnight := time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)
				return day.Add(t.Sub(midnight)), true
			}
		}
	}
	return time.Time{}, false
}

// dateOrderShownBy returns the only order in which text is a date, if any.
func dateOrderShownBy(text string) string {
	if i := strings.IndexAny(text, "/-"); i < 1 || i > 2 {
		return ""
	}
	_, day := parseTime(text, orderedDates[dayFirst])
	switch _, month := parseTime(text, orderedDates[monthFirst]); {
	case day == month:
		return ""
	case day:
		return dayFirst
	}
	return monthFirst
}

// yearFirst is the quick way for a date such as 31.01.2024 whose order is known. It
// respells that as 2024-01-31, and returns nil for any other.
func (s Spelling) yearFirst(room []byte, text string) []byte {
	if len(text) < len(time.DateOnly) || text[2] != text[5] {
		return nil
	}
	day, month := text[:2], text[3:5]
	switch sign := text[2]; {
	case sign == '.':
	case sign != '/' && sign != '-' || s.dateOrder == "":
		return nil
	case s.dateOrder == monthFirst:
		day, month = month, day
	}
	room = append(append(append(room, text[6:10]...), '-'), month...)
	return append(append(append(room, '-'), day...), text[10:]...)
}

// Time reads a date, with or without a time of day, as an instant in UTC. One
// that names no zone is taken to be in UTC.
func (s Spelling) Time(text string) (time.Time, error) {
	var room [48]byte
	if seconds, nanos, ok := scalar.ParseTime(s.yearFirst(room[:0], text)); ok {
		return time.Unix(seconds, int64(nanos)).UTC(), nil
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t.UTC(), nil
	}
	text = strings.TrimSpace(text)
	if t, ok := parseTime(text, clearDates); ok {
		return t, nil
	}
	asDay, day := parseTime(text, orderedDates[dayFirst])
	asMonth, month := parseTime(text, orderedDates[monthFirst])
	switch {
	case !day && !month:
		return time.Time{}, fmt.Errorf("%.60q is not a date such as 2024-01-31 or 2024-01-31 23:59:00", text)
	case s.dateOrder == dayFirst && !day || s.dateOrder == monthFirst && !month:
		return time.Time{}, fmt.Errorf("%q is not a date in the order %s, which the column has", text, s.dateOrder)
	case s.dateOrder == monthFirst || !day:
		return asMonth, nil
	case s.dateOrder == dayFirst || !month || asDay.Equal(asMonth):
		return asDay, nil
	}
	return time.Time{}, fmt.Errorf("%q may have the day or the month first: say which with -D %s=dmy or =mdy", text, property.CSVDateOrder)
}
