package parquet

import (
	"os"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/testing/storagetest"
)

// written is what each program was given, in New York, for its sample in testdata.
const written = `{"day":"0001-01-02","at":"0001-01-02T00:00:00"}
{"day":"1000-06-01","at":"1000-06-01T23:30:00"}
{"day":"1582-10-04","at":"1582-10-04T22:00:00"}
{"day":"1850-01-01","at":"1850-01-01T12:00:00"}
{"day":"1890-01-01","at":"1890-01-01T12:00:00"}
{"day":"1969-12-31","at":"1969-12-31T23:59:59.123456789"}
{"day":"2024-07-01","at":"2024-07-01T00:00:00"}
{"day":"9999-12-31","at":"9999-12-31T01:00:00"}
`

func sample(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/" + name + ".parquet")
	storagetest.Must(t, err)
	return data
}

func TestWallClocksAreWhatWasWritten(t *testing.T) {
	// Only the zone of a file without a mark may count.
	for name, zone := range map[string]string{
		"hive-2.3": "America/New_York", "hive-3.1": "Asia/Tokyo", "hive-4.0": "Asia/Tokyo", "hive-4.0-legacy": "Asia/Tokyo",
		"spark-int96": "America/New_York", "spark-int96-legacy": "Asia/Tokyo", "spark-micros-legacy": "Asia/Tokyo",
	} {
		reading, want := table(era.SourceZone.Property, zone), written
		if strings.HasPrefix(name, "spark") {
			reading.Wanted, want = "day:date,at:timestamp(us,local)", strings.Replace(want, "456789", "456", 1)
		}
		if name == "hive-4.0" {
			// In UTC this falls on a day that its calendar lacks, so Hive stored the next that it has.
			want = strings.Replace(want, "1582-10-04T", "1582-10-14T", 1)
		}
		if got, err := reading.Read(sample(t, name)); got != want || err != nil || reading.Warnings != nil {
			t.Errorf("%s: %v %v\n%s", name, err, reading.Warnings, got)
		}
	}
}

func TestSparksInstantsAgreeInEveryCalendar(t *testing.T) {
	want, err := table().Read(sample(t, "spark-int96"))
	if err != nil || !strings.Contains(want, `"2024-07-01T04:00:00Z"`) || !strings.Contains(want, `"0001-01-02T04:56:02Z"`) {
		t.Fatalf("%v\n%s", err, want)
	}
	for _, name := range []string{"spark-int96-legacy", "spark-micros-legacy"} {
		if got, err := table().Read(sample(t, name)); got != want || err != nil {
			t.Errorf("%s: %v\n%s", name, err, got)
		}
	}
}

func TestAnUnknownZoneWarnsOnlyWhereItCounts(t *testing.T) {
	for wanted, warnings := range map[string]int{"day:date": 0, "at:timestamp(us,local)": 1} {
		reading := table()
		reading.Wanted = wanted
		if _, err := reading.Read(sample(t, "hive-2.3")); err != nil || len(reading.Warnings) != warnings {
			t.Errorf("%s: %v %q", wanted, err, reading.Warnings)
		}
	}
}

func TestNoDigitIsDroppedWithoutAWord(t *testing.T) {
	for _, c := range []struct{ schema, zone, value, want, warning string }{
		{"timestamp(sqoop)", "UTC", "2024-01-01T00:00:00.000001999Z", "00.000001Z", "1 timestamps are cut to microseconds"},
		{"timestamp(us)", "UTC", "1969-12-31T23:59:59.9999999Z", "59.999999Z", "1 timestamps are cut to microseconds"},
		{"date", "", "2024-01-14T23:00:00Z", "2024-01-15", "--source-zone"},
		{"date", "Pacific/Auckland", "2024-01-14T11:00:00Z", "2024-01-15", ""},
	} {
		writing := table()
		if c.zone != "" {
			writing = table(era.SourceZone.Property, c.zone)
		}
		file, err := writing.Write("x:"+c.schema, `{"x":"`+c.value+`"}`)
		storagetest.Must(t, err)
		got, _ := table().Read(file)
		if said := strings.Join(writing.Warnings, ""); !strings.Contains(got, c.want) || !strings.Contains(said, c.warning) || (said == "") != (c.warning == "") {
			t.Errorf("%+v: %s %s", c, got, said)
		}
	}
}
