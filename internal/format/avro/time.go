package avro

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/types/shape"
)

// What Hive and Spark say of their times in a file's metadata.
const (
	hiveZone       = "writer.time.zone"
	hiveProleptic  = "writer.proleptic"
	hiveLegacyZone = "writer.zone.conversion.legacy"
	sparkVersion   = "org.apache.spark.version"
	sparkLegacy    = "org.apache.spark.legacyDateTime"
	sparkZone      = "org.apache.spark.timeZone"
)

const (
	day = 24 * 60 * 60
	// Zones and calendars agree from 1900 on.
	year1900 = -2208988800
)

// timing is how a step reads a time.
type timing struct {
	kind shape.Kind
	// perSecond is the count of a second, unless the kind is Date.
	perSecond int64
	// instant says that one is stored, and toWall that a wall-clock reading is wanted for it.
	instant, toWall bool
}

func newTiming(stored shape.Type, wanted *shape.Type) timing {
	instant := stored.Kind == shape.Timestamp && !stored.Local
	perSecond := map[shape.Unit]int64{shape.Millis: 1e3, shape.Micros: 1e6, shape.Nanos: 1e9}[stored.Unit]
	return timing{stored.Kind, perSecond, instant, instant && wanted.Local}
}

// clocks are the writer's ways with time. The zero value is Avro's own, in UTC.
type clocks struct {
	julian         bool
	writer, modern era.Clock
}

// newClocks goes by the file's marks, and then by the settings. Zoned says that
// the zone matters to every instant, and not only to old ones.
func newClocks(metadata map[string]string, settings era.Settings, byHive, zoned bool) (c clocks, err error) {
	_, legacySpark := metadata[sparkLegacy]
	switch proleptic, version := metadata[hiveProleptic], metadata[sparkVersion]; {
	case proleptic != "":
		c.julian = !strings.EqualFold(proleptic, "true")
	case version != "":
		c.julian = legacySpark || strings.HasPrefix(version, "2.")
	case metadata[hiveZone] == "": // Hive has named its zone only since it left the Julian calendar
		c.julian = byHive && settings.Hive.Legacy()
	}
	legacyZone := c.julian && metadata[hiveZone] == "" || strings.EqualFold(metadata[hiveLegacyZone], "true")
	zone := cmp.Or(settings.Stated, time.UTC)
	if mark := cmp.Or(metadata[hiveZone], metadata[sparkZone]); zoned || c.julian && mark != "" {
		zone, err = settings.Zone(mark)
	}
	c.writer, c.modern = era.NewClock(zone, legacyZone), era.NewClock(zone, false)
	return c, err
}

func (c *cursor) time(t *timing) (seconds int64, nanos int32) {
	if t.kind == shape.Date {
		days := c.int()
		if days < 0 && c.clocks.julian {
			days = era.RebaseDays(days)
		}
		return days * day, 0
	}
	count := c.long()
	seconds, rest := count/t.perSecond, count%t.perSecond
	if rest < 0 {
		seconds, rest = seconds-1, rest+t.perSecond
	}
	switch {
	case t.kind == shape.Time && (seconds < 0 || seconds > day):
		c.fail(errors.New("a time lies outside the day"))
	case t.toWall:
		seconds = c.clocks.wall(seconds)
	case t.instant && seconds < year1900 && c.clocks.julian:
		// This is the instant at which a modern clock reads as the writer's did.
		seconds = c.clocks.modern.Instant(c.clocks.wall(seconds))
	}
	return seconds, int32(rest * (1e9 / t.perSecond))
}

func (c *clocks) wall(instant int64) int64 {
	wall := instant + c.writer.Offset(instant)
	if c.julian {
		return era.RebaseSeconds(wall)
	}
	return wall
}
