package era

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/marfil/marfil/task"
)

func TestRebaseKeepsTheSpelling(t *testing.T) {
	year, month, date := 1582, time.October, 4
	for days := int64(firstGregorianDay - 1); year > -500; days-- {
		if got, want := RebaseDays(days)*day, time.Date(year, month, date, 0, 0, 0, 0, time.UTC); got != want.Unix() {
			t.Fatalf("day %d is %v, want %v", days, time.Unix(got, 0).UTC(), want)
		}
		if date--; date == 0 {
			if month--; month == 0 {
				year, month = year-1, time.December
			}
			date = time.Date(2000+year&3, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
		}
	}
}

func TestClocks(t *testing.T) {
	zone, err := LoadZone("america/new york")
	if err != nil {
		t.Fatal(err)
	}
	modern, legacy := NewClock(zone, false), NewClock(zone, true)
	random := rand.New(rand.NewPCG(1, 2))
	for instant := int64(-5e9); instant < 5e9; instant += random.Int64N(1e6) {
		_, want := time.Unix(instant, 0).In(zone).Zone()
		if got := modern.Wall(instant) - instant; got != int64(want) {
			t.Fatalf("the modern offset at %d is %d, want %d", instant, got, want)
		}
		if instant < year1900 {
			want = -5 * 3600
		}
		if got := legacy.Wall(instant) - instant; got != int64(want) {
			t.Fatalf("the legacy offset at %d is %d, want %d", instant, got, want)
		}
	}
	for written, want := range map[string]string{
		"2021-03-14 02:30:00": "2021-03-14 07:30:00", "2021-03-14 03:00:00": "2021-03-14 07:00:00",
		"2021-11-07 01:30:00": "2021-11-07 05:30:00", "2021-11-07 02:00:00": "2021-11-07 07:00:00",
	} {
		wall, _ := time.Parse(time.DateTime, written)
		if got := time.Unix(modern.Instant(wall.Unix()), 0).UTC().Format(time.DateTime); got != want {
			t.Errorf("%s is at %s, want %s", written, got, want)
		}
	}
	// java.sql.Timestamp.valueOf("0001-01-01 00:00:00") in New York.
	if got := time.Unix(legacy.Wall(-62135751600), 0).UTC().Format(time.DateTime); got != "0001-01-01 00:00:00" {
		t.Errorf("got %s", got)
	}
}

func TestSettings(t *testing.T) {
	for _, c := range []struct {
		stated, mark     string
		offset, warnings int
	}{{"", "", 0, 1}, {"JST", "", 9 * 3600, 0}, {"JST", "GMT-03:30", -12600, 0}, {"+8", "", 8 * 3600, 0}, {"utc", "", 0, 0}} {
		properties, warnings := map[string]string{HiveVersion.Property: "3.1.3"}, 0
		if c.stated != "" {
			properties[SourceZone.Property] = c.stated
		}
		s, err := Read(&task.Env{Conf: task.NewConf(properties), OnWarning: func(string) { warnings++ }})
		if err != nil || s.Hive != Hive31 {
			t.Fatal(s, err)
		}
		zone, err := s.Zone(c.mark)
		if err != nil {
			t.Fatal(err)
		}
		if _, offset := time.Unix(0, 0).In(zone).Zone(); offset != c.offset || warnings != c.warnings {
			t.Errorf("%+v: offset %d, %d warnings", c, offset, warnings)
		}
	}
	if _, err := LoadZone("Mars/Olympus"); err == nil {
		t.Error("an unknown zone is taken")
	}
}
