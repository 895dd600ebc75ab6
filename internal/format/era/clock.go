package era

import (
	"math"
	"time"
)

const (
	day = 24 * 60 * 60
	// firstGregorianDay is 1582-10-15.
	firstGregorianDay = -141427
	// year1900 is where the tables of java.util.TimeZone begin.
	year1900 = -2208988800
)

// Clock shows instants as wall-clock readings. Both are seconds since 1970, a
// reading as if in UTC. A Clock remembers the last offset, so each goroutine needs
// a copy of its own. The zero Clock is a modern one in UTC.
type Clock struct {
	zone   *time.Location
	legacy bool
	// offset holds from start up to end.
	start, end, offset int64
}

// NewClock returns the clock of a zone. A modern one reads as java.time does. A
// legacy one reads as java.sql.Timestamp does: before 1900 it has the standard
// offset that the zone has today.
func NewClock(zone *time.Location, legacy bool) Clock { return Clock{zone: zone, legacy: legacy} }

// Offset returns the seconds by which the clock is ahead of UTC at an instant.
func (c *Clock) Offset(instant int64) int64 {
	if instant < c.start || instant >= c.end {
		c.look(instant)
	}
	return c.offset
}

// Wall returns the reading at an instant. A legacy clock's readings before
// 1582-10-15 keep their Julian spelling, as with RebaseSeconds.
func (c *Clock) Wall(instant int64) int64 {
	wall := instant + c.Offset(instant)
	if c.legacy {
		return RebaseSeconds(wall)
	}
	return wall
}

func (c *Clock) look(instant int64) {
	c.start, c.end = math.MinInt64, math.MaxInt64
	switch {
	case c.zone == nil:
	case c.legacy && instant < year1900:
		_, january := time.Date(2100, 1, 1, 0, 0, 0, 0, c.zone).Zone()
		_, july := time.Date(2100, 7, 1, 0, 0, 0, 0, c.zone).Zone()
		c.end, c.offset = year1900, int64(min(january, july))
	default:
		t := time.Unix(instant, 0).In(c.zone)
		_, offset := t.Zone()
		start, end := t.ZoneBounds()
		if c.offset = int64(offset); !start.IsZero() {
			c.start = start.Unix()
		}
		if !end.IsZero() {
			c.end = end.Unix()
		}
		if c.legacy {
			c.start = max(c.start, year1900)
		}
	}
}

// RebaseDays takes days since 1970 as a writer counted them whose calendar is
// Julian before 1582-10-15, and returns the proleptic Gregorian day of the same
// spelling. A February 29 that only the Julian calendar has becomes March 1.
func RebaseDays(days int64) int64 {
	if days >= firstGregorianDay {
		return days
	}
	// Count from March 1 of the year 0, so that a leap day ends its year.
	const julianEpoch, fourYears = 719470, 1461
	year := floorDiv(4*(days+julianEpoch)+3, fourYears)
	return days + 2 - floorDiv(year, 100) + floorDiv(year, 400)
}

// RebaseSeconds is RebaseDays for a wall-clock reading.
func RebaseSeconds(wall int64) int64 {
	if wall >= firstGregorianDay*day {
		return wall
	}
	days := floorDiv(wall, day)
	return wall + (RebaseDays(days)-days)*day
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
