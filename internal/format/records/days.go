package records

import (
	"sync"
	"time"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

const secondsPerDay = 24 * 60 * 60

// dayRule turns Sqoop's dates and times of day, which are instants in the writer's
// zone, into the days and clock readings that they stand for.
type dayRule struct {
	// zone is nil if the user has named none.
	zone *time.Location
	warn func()
}

func isZoned(t *shape.Type) bool {
	return (t.Kind == shape.Date || t.Kind == shape.Time) && t.Unit == shape.Millis
}

func newDayRule(env *task.Env, s *format.Schema) (*dayRule, error) {
	if !s.Classes[format.Key].Type.Contains(isZoned) && !s.Classes[format.Value].Type.Contains(isZoned) {
		return nil, nil
	}
	settings, err := era.Read(env)
	return &dayRule{settings.Stated, sync.OnceFunc(func() {
		env.Warnf("dates or times were written in another time zone than UTC, so a date is taken for its nearest midnight " +
			"and a time of day is left in UTC; name the writer's zone with --source-zone")
	})}, err
}

// adjuster returns what changes a vector in place, for one goroutine, or nil.
func (r *dayRule) adjuster() func(*column.Vector) {
	if r == nil {
		return nil
	}
	var clock era.Clock
	if r.zone != nil {
		clock = era.NewClock(r.zone, true)
	}
	var adjust func(v *column.Vector)
	adjust = func(v *column.Vector) {
		for _, child := range v.Children {
			adjust(child)
		}
		if t := v.Type.Logical(); isZoned(t) {
			for row, instant := range v.Ints {
				if t.Kind == shape.Date {
					v.Ints[row], v.Nanos[row] = r.day(&clock, instant), 0
				} else {
					v.Ints[row] = r.timeOfDay(&clock, instant)
				}
			}
		}
	}
	return adjust
}

func sinceMidnight(seconds int64) int64 {
	return (seconds%secondsPerDay + secondsPerDay) % secondsPerDay
}

func (r *dayRule) day(clock *era.Clock, instant int64) int64 {
	if instant = clock.Wall(instant); r.zone == nil && sinceMidnight(instant) != 0 {
		r.warn()
		instant += secondsPerDay / 2
	}
	return instant - sinceMidnight(instant)
}

func (r *dayRule) timeOfDay(clock *era.Clock, instant int64) int64 {
	if r.zone == nil && 0 <= instant && instant <= secondsPerDay {
		return instant
	} else if r.zone == nil {
		r.warn()
	}
	return sinceMidnight(instant + clock.Offset(instant))
}
