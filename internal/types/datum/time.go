package datum

import (
	"strings"
	"time"

	"github.com/marfil/marfil/internal/types/scalar"
	"github.com/marfil/marfil/internal/types/shape"
)

const nanosPerSecond = int64(time.Second)

func ticksPerSecond(u shape.Unit) int64 {
	switch u {
	case shape.Millis, shape.Sqoop:
		return 1e3
	case shape.Micros:
		return 1e6
	case shape.Nanos:
		return 1e9
	}
	return 1
}

func hasNanosField(u shape.Unit) bool { return u == shape.Sqoop || u == shape.SecondsNanos }

func (c *Coder) readTime(u shape.Unit, v *Value) {
	if u == shape.Days {
		v.Int = c.readInt(shape.I32) * secondsPerDay
		return
	}
	seconds, ticks := floorDiv(c.readInt(shape.I64), ticksPerSecond(u))
	nanos := ticks * (nanosPerSecond / ticksPerSecond(u))
	if hasNanosField(u) {
		if nanos = c.readInt(shape.I32); nanos < 0 || nanos >= nanosPerSecond {
			c.failAt(c.pos-4, "%d is not a number of nanoseconds within a second", nanos)
		}
	}
	v.Int, v.nanos = seconds, int32(nanos)
}

func (c *Coder) writeTime(u shape.Unit, v *Value) {
	if u == shape.Days {
		if !isMidnight(v) {
			c.failf("%s has a time of day, which a date(days) cannot hold", v.Time().Format(time.RFC3339Nano))
		}
		c.writeInt(shape.I32, v.Days())
		return
	}
	rate := ticksPerSecond(u)
	tick := nanosPerSecond / rate
	if int64(v.nanos)%tick != 0 && !hasNanosField(u) {
		c.failf("%s is finer than the field's unit of %v", v.Time().Format(time.RFC3339Nano), time.Duration(tick))
	}
	// The sum may wrap and come back for the earliest instants, so judge it by undoing it.
	ticks := v.Int*rate + int64(v.nanos)/tick
	if seconds, _ := floorDiv(ticks, rate); seconds != v.Int {
		c.failf("%s is out of range for a count of %v", v.Time().Format(time.RFC3339Nano), time.Duration(tick))
	}
	if c.writeInt(shape.I64, ticks); hasNanosField(u) {
		c.writeInt(shape.I32, int64(v.nanos))
	}
}

func isMidnight(v *Value) bool { return v.Int%secondsPerDay == 0 && v.nanos == 0 }

// AppendTime appends a value of the logical type t: a Timestamp, or a Date or Time,
// which is written in full if the short form would lose something. Only an instant has a zone.
func AppendTime(dst []byte, t *shape.Type, seconds int64, nanos int32) []byte {
	switch {
	case t.Kind == shape.Date && seconds%secondsPerDay == 0 && nanos == 0:
		return scalar.AppendDate(dst, seconds)
	case t.Kind == shape.Time && 0 <= seconds && seconds < secondsPerDay:
		return scalar.AppendClock(dst, seconds, nanos)
	}
	if dst = scalar.AppendClock(append(scalar.AppendDate(dst, seconds), 'T'), seconds, nanos); t.Local {
		return dst
	}
	return append(dst, 'Z')
}

// timeLayouts are the spellings that can mean only one instant. One without a
// zone is in UTC.
var timeLayouts = func() []string {
	layouts := []string{time.RFC3339Nano}
	for _, day := range []string{"2006-1-2", "2006/1/2", "2 Jan 2006", "Jan 2, 2006"} {
		layouts = append(layouts, day)
		for _, clock := range []string{" 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM"} {
			for _, zone := range []string{"", "Z07:00", "Z07", "Z0700", " Z07:00", " Z0700", " UTC"} {
				layouts = append(layouts, day+clock+zone)
			}
		}
	}
	return layouts
}()

func (c *Coder) parseTime(k shape.Kind, text string, v *Value) {
	upper := strings.ToUpper(text)
	if k == shape.Time {
		for _, layout := range []string{time.TimeOnly, "15:04", "3:04:05 PM", "3:04 PM"} {
			if t, err := time.Parse(layout, upper); err == nil {
				v.SetTime(t.AddDate(1970, 0, 0))
				return
			}
		}
	}
	// A column keeps to one spelling, so begin with the last one that fitted.
	for i := range timeLayouts {
		at := (c.timeLayout + i) % len(timeLayouts)
		if t, err := time.Parse(timeLayouts[at], upper); err == nil {
			c.timeLayout = at
			v.SetTime(t)
			return
		}
	}
	example := map[shape.Kind]string{shape.Date: "2024-01-31", shape.Time: "13:45:00", shape.Timestamp: "2024-01-31T13:45:00Z"}
	c.failf("%s is not a %s in a form that has one meaning: write it like %s", excerpt([]byte(text)), k, example[k])
}
