package scaled

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Day is the seconds of a day.
const Day = 24 * 60 * 60

// Nanoseconds is the option that chooses nanoseconds where a type leaves the choice.
var Nanoseconds = option.Declare(option.Option{
	Flag: "nanoseconds", Property: "marfil.output.nanoseconds", Switch: true, Jobs: true,
	Help: "keep timestamps' nanoseconds in Parquet and Arrow, which then hold only the years 1678 to 2261",
})

// SplitTicks turns the counts of a unit that were appended to v.Ints into rows.
func SplitTicks(v *column.Vector, unit shape.Unit) {
	ticks := v.Ints[len(v.Nanos):]
	v.Nanos = slices.Grow(v.Nanos, len(ticks))[:len(v.Ints)]
	nanos := v.Nanos[len(v.Nanos)-len(ticks):]
	// Each case is compiled with its constant, which saves a division for each row.
	switch unit {
	case shape.Millis:
		split(ticks, nanos, 1e3)
	case shape.Micros:
		split(ticks, nanos, 1e6)
	case shape.Nanos:
		split(ticks, nanos, 1e9)
	case shape.Days:
		for i := range ticks {
			ticks[i] *= Day
		}
		fallthrough
	default:
		clear(nanos)
	}
}

func split(ticks []int64, nanos []int32, rate int64) {
	for i, n := range ticks {
		seconds := n / rate
		rest := n - seconds*rate
		ticks[i], nanos[i] = seconds+rest>>63, int32((rest+rate&(rest>>63))*(1e9/rate))
	}
}

// Losses counts the times that were stored only nearly.
type Losses struct {
	// Cut timestamps lost their nanoseconds, and OffMidnight dates their time of day.
	Cut, OffMidnight int64
}

// Warn tells of the losses.
func (l Losses) Warn(env *task.Env) {
	if l.Cut > 0 {
		env.Warnf("%d timestamps are cut to microseconds; --nanoseconds keeps them whole", l.Cut)
	}
	if l.OffMidnight > 0 {
		env.Warnf("%d dates are not midnights in UTC, and get the day of the nearest one; --source-zone gives the writer's time zone", l.OffMidnight)
	}
}

// Counter stores times as counts. Each goroutine needs a copy of its own.
type Counter struct {
	Losses
	nanoseconds, zoned bool
	clock              era.Clock
}

// NewCounter reads the settings of a Counter.
func NewCounter(env *task.Env) (Counter, error) {
	nanoseconds, err := env.Conf.Bool(Nanoseconds.Property, false)
	source, sourceErr := era.Read(env)
	return Counter{nanoseconds: nanoseconds, zoned: source.Stated != nil, clock: era.NewClock(source.Stated, true)}, errors.Join(err, sourceErr)
}

// Unit returns what the values of a type are counted in: Days, Millis, Micros or Nanos.
func (c *Counter) Unit(t *shape.Type) shape.Unit {
	switch {
	case t.Kind == shape.Date:
		return shape.Days
	case t.Unit == shape.Millis || t.Unit == shape.Seconds:
		return shape.Millis
	case t.Unit == shape.Nanos || c.nanoseconds && t.Kind == shape.Timestamp:
		return shape.Nanos
	}
	return shape.Micros
}

// Append appends the counts of the rows from start up to end. It stops at one that it refuses.
func (c *Counter) Append(dst []int64, v *column.Vector, start, end int) ([]int64, error) {
	t := v.Type.Logical()
	unit, before := c.Unit(t), len(dst)
	seconds, nanos := v.Ints[start:end], v.Nanos[start:end]
	if unit == shape.Days {
		return c.appendDays(dst, seconds, nanos)
	}
	if t.Kind == shape.Time {
		seconds = roundTheClock(seconds, nanos)
	}
	dst = slices.Grow(dst, len(seconds))[:before+len(seconds)]
	for i := 0; i < len(seconds); i++ {
		counts := dst[before+i:]
		switch unit {
		case shape.Millis:
			i += join(counts, seconds[i:], nanos[i:], 1e3)
		case shape.Micros:
			i += join(counts, seconds[i:], nanos[i:], 1e6)
		default:
			i += join(counts, seconds[i:], nanos[i:], 1e9)
		}
		if i < len(seconds) {
			var err error
			if dst[before+i], err = c.count(t.Kind, unit, seconds[i], int64(nanos[i])); err != nil {
				return dst[:before+i], err
			}
		}
	}
	return dst, nil
}

// join counts times until one needs care, and returns how many it did.
func join(counts, seconds []int64, nanos []int32, rate int64) int {
	for i, s := range seconds {
		ticks := int64(nanos[i]) / (1e9 / rate)
		if ticks*(1e9/rate) != int64(nanos[i]) || s >= math.MaxInt64/rate || s <= math.MinInt64/rate {
			return i
		}
		counts[i] = s*rate + ticks
	}
	return len(seconds)
}

var tickOf = [...]time.Duration{shape.Millis: time.Millisecond, shape.Micros: time.Microsecond, shape.Nanos: time.Nanosecond}

func (c *Counter) count(kind shape.Kind, unit shape.Unit, seconds, nanos int64) (int64, error) {
	tick := int64(tickOf[unit])
	rate := 1e9 / tick
	// The sum may wrap and come back for the earliest instants, so judge it by undoing it.
	ticks := seconds*rate + nanos/tick
	switch {
	case floorDiv(ticks, rate) != seconds:
		return 0, fmt.Errorf("%s is out of range for a count of %v", spell(seconds, nanos), tickOf[unit])
	case nanos%tick == 0:
	case unit == shape.Micros && kind == shape.Timestamp:
		c.Cut++
	default:
		return 0, fmt.Errorf("%s is finer than its column's unit of %v; give it the type %v(us) or %[3]v(ns)", spell(seconds, nanos), tickOf[unit], kind)
	}
	return ticks, nil
}

func spell(seconds, nanos int64) string {
	return time.Unix(seconds, nanos).UTC().Format(time.RFC3339Nano)
}

// roundTheClock brings times into the first day, since Sqoop counts from its own zone's midnight.
func roundTheClock(seconds []int64, nanos []int32) []int64 {
	seconds = slices.Clone(seconds)
	for i, s := range seconds {
		if s != Day || nanos[i] != 0 {
			seconds[i] = s - floorDiv(s, Day)*Day
		}
	}
	return seconds
}

func (c *Counter) appendDays(dst, seconds []int64, nanos []int32) ([]int64, error) {
	for i, s := range seconds {
		days := s / Day
		switch {
		case days*Day == s && nanos[i] == 0:
		case c.zoned:
			days = floorDiv(c.clock.Wall(s), Day)
		default:
			days = floorDiv(s+Day/2, Day)
			c.OffMidnight++
		}
		if days != int64(int32(days)) {
			return dst, fmt.Errorf("day %d is out of range for a date", days)
		}
		dst = append(dst, days)
	}
	return dst, nil
}

func floorDiv(a, b int64) int64 { return a/b + a%b>>63 }
