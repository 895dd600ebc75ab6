package serde

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/format/era"
)

// timeFormat is a pattern of the property timestamp.formats. One without parts
// is "millis": milliseconds since 1970.
type timeFormat []formatPart

// formatPart is a run of one of the pattern's letters or, if width is 0, a byte that stands for itself.
type formatPart struct {
	letter byte
	width  int
}

func parseTimeFormats(property string) (formats []timeFormat, err error) {
	const comma = "\x00"
	for pattern := range strings.SplitSeq(strings.ReplaceAll(property, `\,`, comma), ",") {
		if strings.EqualFold(pattern, "millis") {
			formats = append(formats, nil)
		} else if pattern != "" {
			format, err := parseTimeFormat(strings.ReplaceAll(pattern, comma, ","))
			if err != nil {
				return nil, err
			}
			formats = append(formats, format)
		}
	}
	return formats, nil
}

func parseTimeFormat(pattern string) (format timeFormat, err error) {
	quoted := false
	for rest := pattern; rest != ""; {
		c, width := rest[0], 1
		switch {
		case strings.HasPrefix(rest, "''"):
			format, width = append(format, formatPart{c, 0}), 2
		case c == '\'':
			quoted = !quoted
		case quoted || (c|0x20)-'a' > 25:
			format = append(format, formatPart{c, 0})
		case strings.IndexByte("yYuMdHhmsSaEZX", c) < 0:
			return nil, fmt.Errorf("the letter %c of its timestamp.formats %q is not one that marfil reads", c, pattern)
		default:
			width = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			format = append(format, formatPart{c, width})
		}
		rest = rest[width:]
	}
	return format, nil
}

func (p formatPart) isNumber() bool {
	return p.width > 0 && strings.IndexByte("aEZX", p.letter) < 0 && (p.letter != 'M' || p.width < 3)
}

// parse keeps milliseconds, as Hive does.
func (f timeFormat) parse(cell []byte, d *Decoder) (seconds int64, nanos int32, ok bool) {
	if f == nil {
		whole, fraction, _ := bytes.Cut(cell, []byte("."))
		millis, err := strconv.ParseInt(string(whole), 10, 53)
		t := time.UnixMilli(millis)
		return d.shown(t.Unix()), int32(t.Nanosecond()), err == nil && countDigits(fraction) == len(fraction)
	}
	r := formatReader{spelling: spelling{rest: cell}, civil: civil{year: 1970, month: 1, day: 1}}
	for i, part := range f {
		r.read(part, i+1 < len(f) && f[i+1].isNumber())
	}
	if r.afternoon {
		r.hour += 12
	}
	seconds, exists := r.seconds()
	if r.bad || len(r.rest) > 0 || !exists {
		return 0, 0, false
	}
	// Hive 2.3 takes a time without a zone to be in UTC, and shows it in its own.
	shown := d.shown(seconds - r.offset)
	if r.nanos%1e6 != 0 || shown != seconds && !r.zoned {
		d.note(Altered, cell)
	}
	return shown, r.nanos - r.nanos%1e6, true
}

// shown returns the reading of an instant: in the writer's zone or, from Hive 3.1 on, in UTC.
func (d *Decoder) shown(instant int64) int64 {
	if d.settings.Hive.Legacy() {
		return d.clock.Wall(instant)
	}
	return instant
}

type formatReader struct {
	spelling
	civil
	afternoon, zoned bool
	offset           int64
}

// read takes one part. If a number follows, this one has only its own width.
func (r *formatReader) read(part formatPart, packed bool) {
	number := func(most int) int {
		if packed {
			most = min(part.width, 5)
		}
		return r.number(1, most)
	}
	switch {
	case part.width == 0:
		r.expect(part.letter)
	case part.letter == 'M' && part.width >= 3:
		r.month = 1 + r.name(12, func(i int) string { return time.Month(i + 1).String() })
	case part.letter == 'E':
		r.name(7, func(i int) string { return time.Weekday(i).String() })
	case part.letter == 'a':
		r.afternoon = r.name(2, func(i int) string { return []string{"AM", "PM"}[i] }) == 1
	case part.letter == 'Z', part.letter == 'X':
		r.zone()
	case part.letter == 'S':
		r.nanos = r.fraction(min(part.width, 9))
	case part.letter == 'h':
		r.hour = number(2) % 12
	case part.letter|0x20 == 'y' || part.letter == 'u':
		if r.year = number(4); part.width == 2 && r.year < 100 {
			r.year = 1950 + (r.year+50)%100
		}
	default:
		*[]*int{&r.month, &r.day, &r.hour, &r.minute, &r.second}[strings.IndexByte("MdHms", part.letter)] = number(2)
	}
}

// name takes one of some names, or its first three letters, and returns its place.
func (r *formatReader) name(count int, name func(int) string) int {
	for i := range count {
		for _, word := range []string{name(i), name(i)[:min(3, len(name(i)))]} {
			if len(r.rest) >= len(word) && equalsWord(r.rest[:len(word)], strings.ToLower(word)) {
				r.rest = r.rest[len(word):]
				return i
			}
		}
	}
	r.bad = true
	return 0
}

func (r *formatReader) zone() {
	if r.zoned = true; r.accept('Z') {
		return
	}
	n := len(r.rest) - len(bytes.TrimLeft(r.rest, "+-:0123456789"))
	zone, err := era.LoadZone(string(r.rest[:n]))
	if r.rest, r.bad = r.rest[n:], r.bad || err != nil; err == nil {
		_, offset := time.Unix(0, 0).In(zone).Zone()
		r.offset = int64(offset)
	}
}
