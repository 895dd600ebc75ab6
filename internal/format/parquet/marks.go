package parquet

import (
	"fmt"
	"strings"
	"sync"
	"time"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/types/shape"
)

// marks are what a footer shows of how its writer stored times.
type marks struct {
	// spark stores instants as INT96. Other Java programs store there the reading in
	// UTC of a wall-clock time in their zone, and Impala and the rest the reading itself.
	spark, java, hive bool
	// These say which values are counted as java.sql's classes do.
	legacyDates, legacyInt64, legacyInt96 bool
	// julianInt96 marks Hive 4, whose clocks are modern, but which numbers an INT96's day by the Julian calendar.
	julianInt96 bool
	// zone is asked for only once a value depends on it, since it may warn.
	zone func() (*time.Location, error)
}

func readMarks(f *footer, metadata map[string]string, settings era.Settings) *marks {
	has := func(key string) bool { _, ok := metadata[key]; return ok }
	m := &marks{
		spark: has("org.apache.spark.version") || has("org.apache.spark.sql.parquet.row.metadata"),
		java:  strings.HasPrefix(f.CreatedBy, "parquet-mr"),
	}
	zone := metadata["writer.time.zone"]
	m.hive = !m.spark && (zone != "" || m.java && f.Schema[0].Name == "hive_schema")
	switch {
	case m.spark:
		var major, minor int
		_, _ = fmt.Sscanf(metadata["org.apache.spark.version"], "%d.%d", &major, &minor) // the oldest name none
		m.legacyDates = major < 3 || has("org.apache.spark.legacyDateTime")
		m.legacyInt64, m.legacyInt96 = m.legacyDates, 100*major+minor < 301 || has("org.apache.spark.legacyINT96")
		zone = metadata["org.apache.spark.timeZone"]
	case m.hive:
		// The zone's mark came with Hive 3.1, and the other two later.
		old := zone == "" && settings.Hive.Legacy()
		m.legacyDates = metadata["writer.date.proleptic"] == "false" || old && !has("writer.date.proleptic")
		m.legacyInt96 = metadata["writer.zone.conversion.legacy"] == "true" || old && !has("writer.zone.conversion.legacy")
		m.julianInt96 = has("writer.date.proleptic") && !m.legacyInt96
	}
	m.zone = sync.OnceValues(func() (*time.Location, error) { return settings.Zone(zone) })
	return m
}

// timeShift corrects seconds since 1970 in place. It is for one goroutine.
type timeShift func(seconds []int64) error

// reading says whether a leaf gives wall-clock readings to a client that wants a
// type, and how its stored times come to be right.
func (m *marks) reading(leaf *node, wanted *shape.Type) (local bool, shift func() timeShift) {
	t, int96 := leaf.t.Logical(), leaf.element.Type.V == spec.Int96
	legacy := int96 && m.legacyInt96 || !int96 && m.legacyInt64
	switch {
	case t.Kind == shape.Date && m.legacyDates:
		return false, func() timeShift { return rebase }
	case t.Kind != shape.Timestamp:
	case int96 && !m.spark && (m.java || m.hive), !t.Local && wanted != nil && wanted.Local:
		return true, func() timeShift { return m.toWall(legacy, int96 && m.julianInt96) }
	case !t.Local && legacy:
		return false, func() timeShift { return m.modernise }
	}
	return t.Local, nil
}

func rebase(seconds []int64) error {
	for i, s := range seconds {
		seconds[i] = era.RebaseSeconds(s)
	}
	return nil
}

// toWall shows instants in the writer's zone.
func (m *marks) toWall(legacy, julianDays bool) timeShift {
	var clock *era.Clock
	return func(seconds []int64) error {
		if clock == nil {
			zone, err := m.zone()
			if err != nil {
				return err
			}
			clock = new(era.NewClock(zone, legacy))
		}
		for i, s := range seconds {
			if julianDays {
				s = era.RebaseSeconds(s)
			}
			seconds[i] = clock.Wall(s)
		}
		return nil
	}
}

// modernise moves early instants, as Spark does, to those that have the same
// reading in the writer's zone by today's calendar and tables.
func (m *marks) modernise(seconds []int64) error {
	const year1900 = -25567 * scaled.Day
	for i, s := range seconds {
		if s >= year1900 {
			continue
		}
		zone, err := m.zone()
		if err != nil {
			return err
		}
		clock := era.NewClock(zone, true)
		seconds[i] = time.Date(1970, 1, 1, 0, 0, int(clock.Wall(s)), 0, zone).Unix()
	}
	return nil
}
