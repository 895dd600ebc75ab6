package era

import (
	"math"
	"sync"
	"time"
)

const (
	day = 24 * 60 * 60
	// firstGregorianDay is 1582-10-15.
	firstGregorianDay = -141427
	// year1900 is where the tables of java.util.TimeZone begin.
	year1900 = -2208988800
	year2100 = 4102444800
)

// Clock shows instants as wall-clock readings. Both are seconds since 1970, a
// reading as if in UTC. A Clock remembers the last offset, so each goroutine needs
// a copy of its own. The zero Clock is a modern one in UTC.
type Clock struct {
	zone   *time.Location
	legacy bool
	period
	periods []period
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

// Instant returns when the clock shows a reading: the first time, if it shows it twice.
// A reading that the clock skips is taken with the offset before. It rebases nothing.
func (c *Clock) Instant(wall int64) int64 {
	before := c.Offset(wall - day)
	if change := c.end; wall-before >= change {
		if after := c.Offset(change); wall-after >= change {
			return wall - after
		}
	}
	return wall - before
}

// SkipGap moves a reading that the clock skips on by the length of the gap, as Java does.
func (c *Clock) SkipGap(wall int64) int64 {
	instant := c.Instant(wall)
	return instant + c.Offset(instant)
}

// period is a stretch of time with one offset.
type period struct{ start, end, offset int64 }

// periodsByZone has the periods from 1900 to 2100, which package time is slow to find.
var periodsByZone sync.Map

func periodAt(zone *time.Location, instant int64) period {
	t := time.Unix(instant, 0).In(zone)
	_, offset := t.Zone()
	p := period{math.MinInt64, math.MaxInt64, int64(offset)}
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		p.start = start.Unix()
	}
	if !end.IsZero() {
		if p.end = end.Unix(); p.end <= instant { // it can be a day short in a leap year
			p.end = (floorDiv(instant, day) + 1) * day
		}
	}
	return p
}

func periodsOf(zone *time.Location) (periods []period) {
	if known, ok := periodsByZone.Load(zone); ok {
		return known.([]period)
	}
	for start := int64(year1900); start < year2100; start = periods[len(periods)-1].end {
		p := periodAt(zone, start)
		if last := len(periods) - 1; last >= 0 && periods[last].offset == p.offset {
			periods[last].end = p.end
		} else {
			periods = append(periods, period{start, p.end, p.offset})
		}
	}
	periodsByZone.Store(zone, periods)
	return periods
}

func (c *Clock) look(instant int64) {
	switch {
	case c.zone == nil:
		c.period = period{math.MinInt64, math.MaxInt64, 0}
	case c.legacy && instant < year1900:
		const july = year2100 + 182*day
		c.period = period{math.MinInt64, year1900, min(periodAt(c.zone, year2100).offset, periodAt(c.zone, july).offset)}
	case instant < year1900 || instant >= year2100:
		if c.period = periodAt(c.zone, instant); c.legacy {
			c.start = max(c.start, year1900)
		}
	default:
		if c.periods == nil {
			c.periods = periodsOf(c.zone)
		}
		left := c.periods
		for len(left) > 1 {
			if half := len(left) / 2; instant >= left[half].start {
				left = left[half:]
			} else {
				left = left[:half]
			}
		}
		c.period = left[0]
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
