package serde

import (
	"bytes"
	"time"

	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/scalar"
)

const (
	day = 24 * 60 * 60
	// farthest is about as many seconds as a timestamp in microseconds reaches.
	farthest = 9e12
	// The Gregorian calendar left out the ten days from 1582-10-05.
	skippedFrom, skippedDays = -141437 * day, 10 * day
)

// civil is a date and time as it was spelled, which need not exist.
type civil struct {
	year, month, day, hour, minute, second int
	nanos                                  int32
}

func (c civil) seconds() (seconds int64, exists bool) {
	t := time.Date(c.year, time.Month(c.month), c.day, c.hour, c.minute, c.second, 0, time.UTC)
	year, month, date := t.Date()
	return t.Unix(), year == c.year && int(month) == c.month && date == c.day && uint(c.hour) < 24 && uint(c.minute) < 60 && uint(c.second) < 60
}

// spelling reads the parts of a time. After a failure, bad is set.
type spelling struct {
	rest []byte
	bad  bool
}

func (s *spelling) accept(c byte) bool {
	found := len(s.rest) > 0 && s.rest[0] == c
	if found {
		s.rest = s.rest[1:]
	}
	return found
}

func (s *spelling) expect(c byte) { s.bad = !s.accept(c) || s.bad }

func (s *spelling) number(least, most int) (n int) {
	width := countDigits(s.rest[:min(most, len(s.rest))])
	for _, c := range s.rest[:width] {
		n = 10*n + int(c-'0')
	}
	s.rest, s.bad = s.rest[width:], s.bad || width < least
	return n
}

func (s *spelling) fraction(most int) int32 {
	before := len(s.rest)
	n := s.number(1, most)
	for width := before - len(s.rest); width < 9; width++ {
		n *= 10
	}
	return int32(n)
}

func (s *spelling) date(legacy bool) (c civil) {
	if legacy {
		c.year = s.number(4, 4)
	} else if s.accept('-') {
		c.year = -s.number(1, 9)
	} else {
		c.year = s.number(1, 9)
	}
	s.expect('-')
	c.month = s.number(1, 2)
	s.expect('-')
	c.day = s.number(1, 2)
	s.bad = s.bad || legacy && (c.month < 1 || c.month > 12 || c.day < 1 || c.day > 31)
	return c
}

// clock reads hours, minutes and seconds, each with from least to most digits.
func (s *spelling) clock(c *civil, least, most int, needsSeconds bool) {
	c.hour = s.number(least, most)
	s.expect(':')
	if c.minute = s.number(least, most); !needsSeconds && len(s.rest) == 0 {
		return
	}
	s.expect(':')
	if c.second = s.number(least, most); s.accept('.') {
		c.nanos = s.fraction(9)
	}
}

// resolve gives the time that Hive makes of a spelling. Before release 4, one that
// does not exist runs over into the next month or day.
func (d *Decoder) resolve(c civil, lenient bool, cell []byte) (int64, bool) {
	seconds, exists := c.seconds()
	if !exists && !lenient || seconds > farthest || seconds < -farthest {
		return 0, false
	}
	if !exists {
		d.note(Altered, cell)
	}
	return seconds, true
}

// onLegacyCalendar moves a reading that java.sql's classes cannot hold: one of the
// days that 1582 lacks or, with clock, one of an hour that the zone skipped.
func (d *Decoder) onLegacyCalendar(seconds int64, clock bool, cell []byte) int64 {
	moved := seconds
	switch {
	case !d.settings.Hive.Legacy():
	case seconds >= skippedFrom && seconds < skippedFrom+skippedDays:
		moved += skippedDays
	case clock && d.settings.Zone != nil:
		moved = d.clock.SkipGap(seconds)
	}
	if moved != seconds {
		d.note(Altered, cell)
	}
	return moved
}

func (d *Decoder) parseDate(cell []byte, v *column.Vector) bool {
	var seconds int64
	var ok bool
	if len(cell) == len(time.DateOnly) {
		seconds, _, ok = scalar.ParseTime(cell)
	}
	if !ok {
		if seconds, ok = d.parseOddDate(cell); !ok {
			return false
		}
	}
	v.AppendTime(d.onLegacyCalendar(seconds, false, cell), 0)
	return true
}

// shortestTime is the length below which Hive does not try to read a date.
const shortestTime = 8

func (d *Decoder) parseOddDate(cell []byte) (int64, bool) {
	hive, s := d.settings.Hive, spelling{rest: cell}
	if !hive.Legacy() {
		s.rest = trim(cell)
	}
	c := s.date(hive.Legacy())
	if s.bad || len(cell) < shortestTime || hive >= era.Hive4 && c.year > 9999 {
		return 0, false
	}
	// Later releases pass over what follows a date.
	if len(s.rest) > 0 && (hive.Legacy() || isDigit(s.rest[0]) || hive < era.Hive4 && s.rest[0] != ' ') {
		return 0, false
	}
	seconds, ok := d.resolve(c, hive < era.Hive4, cell)
	if ok && len(bytes.Trim(s.rest, " T0:.")) > 0 {
		d.note(Altered, cell)
	}
	return seconds, ok
}

func (d *Decoder) parseTimestamp(cell []byte, v *column.Vector) bool {
	for _, format := range d.formats {
		if seconds, nanos, ok := format.parse(cell, d); ok {
			d.putTime(seconds, nanos, v)
			return true
		}
	}
	const plain = len(time.DateTime)
	var seconds int64
	var nanos int32
	var ok bool
	if n := len(cell); n >= plain && n <= plain+10 && cell[10] == ' ' && (n == plain || cell[plain] == '.' && countDigits(cell[plain+1:]) == n-plain-1) {
		seconds, nanos, ok = scalar.ParseTime(cell)
	}
	if !ok {
		if seconds, nanos, ok = d.parseOddTimestamp(cell); !ok {
			return false
		}
	}
	d.putTime(d.onLegacyCalendar(seconds, true, cell), nanos, v)
	return true
}

func (d *Decoder) parseOddTimestamp(cell []byte) (seconds int64, nanos int32, ok bool) {
	hive, s := d.settings.Hive, spelling{rest: trim(cell)}
	whole := len(s.rest)
	c, lenient := s.date(hive.Legacy()), hive < era.Hive4
	switch {
	case hive.Legacy():
		s.expect(' ')
		s.clock(&c, 1, 9, true)
	case whole-len(s.rest) == len(time.DateOnly) && (s.accept('T') || s.accept('t')):
		s.clock(&c, 2, 2, false)
		lenient = false
	default:
		s.expect(' ')
		s.clock(&c, 1, 2, true)
	}
	if s.bad || len(s.rest) > 0 {
		return 0, 0, false
	}
	seconds, ok = d.resolve(c, lenient, cell)
	return seconds, c.nanos, ok
}

// parseInstant reads a date, perhaps a time, and perhaps a zone.
func (d *Decoder) parseInstant(cell []byte, v *column.Vector) bool {
	s, zone := spelling{rest: trim(cell)}, d.settings.Zone
	c := s.date(false)
	if len(s.rest) > 1 && isDigit(s.rest[1]) && (s.accept(' ') || s.accept('T')) {
		s.clock(&c, 1, 2, true)
	}
	seconds, exists := c.seconds()
	if s.bad || !exists || c.year > 9999 || c.year < 0 {
		return false
	}
	if len(s.rest) > 0 {
		var err error
		if zone, err = era.LoadZone(string(s.rest)); err != nil {
			return false
		}
	}
	if zone != nil {
		clock := era.NewClock(zone, false)
		seconds = clock.Instant(seconds)
	}
	d.putTime(seconds, c.nanos, v)
	return true
}

func (d *Decoder) putTime(seconds int64, nanos int32, v *column.Vector) {
	if nanos%1000 != 0 && !d.settings.Nanoseconds {
		nanos = d.shorten(seconds, nanos)
	}
	v.AppendTime(seconds, nanos)
}

func (d *Decoder) shorten(seconds int64, nanos int32) int32 {
	d.digits = appendTimestamp(d.digits[:0], seconds, nanos)
	d.note(Shortened, d.digits)
	return nanos - nanos%1000
}

func appendTimestamp(dst []byte, seconds int64, nanos int32) []byte {
	return scalar.AppendClock(append(scalar.AppendDate(dst, seconds), ' '), seconds, nanos)
}
