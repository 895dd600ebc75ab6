package orc

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/testing/tabletest"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// july is the seconds from the start of 2015 to noon on July 1, in New York or in UTC+1.
const july = (181*24 + 11) * 60 * 60

func timeFile(k kind, zone string, second, fraction int64, footer ...any) testFile {
	return testFile{types: [][]byte{typeOf(k)}, rows: 1, zone: zone, footer: footer,
		streams: []testStream{{1, dataStream, signed(second)}, {1, secondaryStream, unsigned(fraction)}}}
}

func dateFile(footer ...any) testFile {
	days := time.Date(1500, 1, 10, 0, 0, 0, 0, time.UTC).Unix() / 86400
	return testFile{types: [][]byte{typeOf(kindDate)}, rows: 1, footer: footer, streams: []testStream{{1, dataStream, signed(days)}}}
}

func decimalFile(fields ...any) testFile {
	digits := slices.Concat(binary.AppendVarint(nil, -1250), binary.AppendVarint(nil, 7), binary.AppendVarint(nil, -1<<63), []byte{0})
	return testFile{types: [][]byte{typeOf(kindDecimal, fields...)}, rows: 4,
		streams: []testStream{{1, dataStream, digits}, {1, secondaryStream, signed(3, -2, 0, -1)}}}
}

func mapFile(present byte, keys ...int64) testFile {
	return testFile{types: [][]byte{typeOf(kindMap, 2, 2, 2, 3), typeOf(kindInt), typeOf(kindInt)}, rows: 1, streams: []testStream{
		{1, lengthStream, unsigned(2)}, {2, presentStream, []byte{0xff, present}}, {2, dataStream, signed(keys...)}, {3, dataStream, signed(5, 6)}}}
}

func listFile(length int64) testFile {
	return testFile{types: [][]byte{typeOf(kindList, 2, 2), typeOf(kindStruct)}, rows: 1, streams: []testStream{{1, lengthStream, unsigned(length)}}}
}

func withColumn(k kind, rows int, streams ...testStream) testFile {
	return testFile{types: [][]byte{typeOf(k)}, rows: rows, streams: streams}
}

var newYork = map[string]string{era.SourceZone.Property: "America/New_York"}

var cases = []struct {
	name       string
	file       testFile
	properties map[string]string
	wanted     string
	// values are those of the column a, and refusal is part of the error.
	values, refusal string
	warnings        int
}{
	{name: "the file's zone wins", file: timeFile(kindTimestamp, "Asia/Tokyo", july, 0), properties: newYork, values: `"2015-07-01T11:00:00"`},
	{name: "the stated zone", file: timeFile(kindTimestamp, "", july, 1<<3|7), properties: newYork, values: `"2015-07-01T12:00:00.1"`},
	{name: "no zone", file: timeFile(kindTimestamp, "", july, 0), values: `"2015-07-01T11:00:00"`, warnings: 1},
	{name: "an unknown zone", file: timeFile(kindTimestamp, "Mars/Olympus", 0, 0), refusal: `the writer's zone: "Mars/Olympus"`},
	{name: "an instant", file: timeFile(kindInstant, "", july, 0), values: `"2015-07-01T11:00:00Z"`},
	{name: "an instant as a reading", file: timeFile(kindInstant, "PST", july, 0), wanted: "a:timestamp(us,local)", values: `"2015-07-01T04:00:00"`},
	{name: "a negative fraction", file: timeFile(kindInstant, "", 0, -5<<3|7), values: `"2014-12-31T23:59:59.5Z"`},
	{name: "Hive 2's calendar", file: dateFile(), values: `"1500-01-01"`},
	{name: "Hive 3's calendar", file: dateFile(), properties: map[string]string{era.HiveVersion.Property: "3.1"}, values: `"1500-01-10"`},
	{name: "the calendar of C++", file: dateFile(9, 1), values: `"1500-01-10"`},
	{name: "the marked calendar", file: dateFile(11, prolepticCalendar), values: `"1500-01-10"`},
	{name: "decimals of 0.11", file: decimalFile(), values: `"-1.25" "700" "-9223372036854775808" "0"`},
	{name: "decimals", file: decimalFile(5, 30, 6, 2), values: `"-1.25" "700.00" "-9223372036854775808.00" "0.00"`},
	{name: "a null key", file: mapFile(0x40, 1), values: `[[null,5],[1,6]]`},
	{name: "no null key", file: mapFile(0xc0, 1, 2), values: `[[1,5],[2,6]]`},
	{name: "a null key at the end", file: mapFile(0x80, 1), values: `[[1,5],[null,6]]`},
	{name: "empty structs", file: listFile(2), values: `[{},{}]`},
	{name: "a char", file: withColumn(kindChar, 2, testStream{1, dataStream, []byte(" a  b ")}, testStream{1, lengthStream, unsigned(3, 3)}), values: `" a" " b"`},
	{name: "a null row", file: withColumn(kindInt, 2, testStream{0, presentStream, []byte{0xff, 0x40}}, testStream{1, dataStream, signed(4)}), values: `null 4`},
	{name: "Spark's wall clock", values: `"1969-12-31T23:59:59.999999"`, file: testFile{rows: 1, streams: []testStream{{1, dataStream, signed(-1)}},
		types: [][]byte{typeOf(kindLong, 7, message(1, "spark.sql.catalyst.type", 2, "timestamp_ntz"))}}},

	{name: "too few values", file: withColumn(kindInt, 2, testStream{1, dataStream, signed(4)}),
		refusal: "in: stripe 1 at offset 3: from row 1: column a: its DATA stream at offset 3: it ends before its last value"},
	{name: "no stream", file: withColumn(kindDouble, 1), refusal: "column a: its DATA stream is missing"},
	{name: "a wide number", file: withColumn(kindShort, 1, testStream{1, dataStream, signed(1 << 15)}), refusal: "32768 does not fit"},
	{name: "a huge list", file: listFile(1<<31 - 1), refusal: "row 1 is larger than the limit of 256MiB (--max-record-size)"},
	{name: "deep types", file: listFile(0), properties: map[string]string{property.MaxDepth: "1"}, refusal: "(--max-depth)"},
	{name: "a cycle of types", file: testFile{types: [][]byte{typeOf(kindList, 2, 1)}}, refusal: "out of order or missing"},
	{name: "a new type", file: withColumn(99, 0), refusal: "unknown kind, number 99"},
	{name: "encryption", file: dateFile(10, message(3, message(1, 1))), refusal: "column a is encrypted"},
	{name: "transactions", refusal: "transactional (ACID)", file: testFile{types: slices.Repeat([][]byte{typeOf(kindInt)}, 6),
		root: typeOf(kindStruct, 2, []byte{1, 2, 3, 4, 5, 6}, 3, "operation", 3, "originalTransaction", 3, "bucket", 3, "rowId", 3, "currentTransaction", 3, "row")}},
}

func TestOddFiles(t *testing.T) {
	for _, c := range cases {
		for _, c.file.zlib = range []bool{false, true} {
			table := tabletest.Table{Format: Format, Properties: c.properties, Wanted: c.wanted}
			rows, err := table.Read(c.file.bytes())
			values := strings.TrimSpace(strings.NewReplacer(`{"a":`, "", "}\n", " ").Replace(rows))
			if values != c.values || !strings.Contains(fmt.Sprint(err), cmp.Or(c.refusal, "<nil>")) || len(table.Warnings) != c.warnings {
				t.Errorf("%s: got %s, %v, %q", c.name, values, err, table.Warnings)
			}
		}
	}
}

func TestEachRowIsReadOnceAtEverySplitSize(t *testing.T) {
	file := must(os.ReadFile("testdata/hive-two-stripes.orc"))
	for size := int64(61); size <= int64(len(file))+1; size += 1 + size/3 {
		next, table := int64(0), tabletest.Table{Format: Format, SplitSize: size}
		err := table.Each(file, func(_ *shape.Type, b *format.Batch) error {
			if next += int64(b.Len()); b.Offsets[b.Len()-1] != next-1 {
				return fmt.Errorf("row %d comes in the place of %d", b.Offsets[b.Len()-1], next-1)
			}
			return nil
		})
		if err != nil || next != 5200 {
			t.Fatalf("splits of %d bytes: %d rows, %v", size, next, err)
		}
	}
}

// Late in a large stripe, the rows grow beyond what a full batch may take.
func TestALargeStripeOfUnevenRows(t *testing.T) {
	lengths, data := make([]int64, 2*pieceRows), []byte{}
	var want strings.Builder
	for row := range lengths {
		text := fmt.Sprint(row)
		if row > pieceRows && row%1000 < 9 {
			text = strings.Repeat(text, 2000)
		}
		lengths[row], data = int64(len(text)), append(data, text...)
		want.WriteString(`{"a":"` + text + "\"}\n")
	}
	file := withColumn(kindString, len(lengths), testStream{1, dataStream, data}, testStream{1, lengthStream, unsigned(lengths...)})
	file.zlib = true
	for workers := 1; workers <= 2; workers++ {
		table := tabletest.Table{Format: Format, Workers: workers, Properties: map[string]string{property.MaxRecordSize: "70000"}}
		if rows, err := table.Read(file.bytes()); err != nil || rows != want.String() || table.LargestBatch > 71000 {
			t.Errorf("%d workers: %d bytes of %d, a batch of %d, %v", workers, len(rows), want.Len(), table.LargestBatch, err)
		}
	}
}

func TestOtherColumnsAreNotRead(t *testing.T) {
	file := testFile{root: typeOf(kindStruct, 2, 1, 2, 2, 3, "a", 3, "b"), types: [][]byte{typeOf(kindInt), typeOf(kindInt)}, rows: 1,
		streams: []testStream{{1, dataStream, []byte("\x80")}, {2, dataStream, signed(7)}}, footer: []any{10, message(3, message(1, 1))}}
	if rows, err := (&tabletest.Table{Format: Format, Wanted: "b:i32"}).Read(file.bytes()); err != nil || rows != "{\"b\":7}\n" {
		t.Error(rows, err)
	}
}

func TestACutFileIsRefused(t *testing.T) {
	file := must(os.ReadFile("testdata/hive-plain.orc"))
	for size := 1; size < len(file); size++ {
		if _, err := (&tabletest.Table{Format: Format}).Read(file[:size]); err == nil || !strings.HasPrefix(err.Error(), "in: ") {
			t.Fatalf("%d bytes: %v", size, err)
		}
	}
}

func TestChangedBytesAreReadOrRefused(t *testing.T) {
	file, random := must(os.ReadFile("testdata/hive-plain.orc")), rand.New(rand.NewPCG(1, 2))
	refused := 0
	for range 1000 {
		damaged := slices.Clone(file)
		for range 1 + random.IntN(3) {
			damaged[random.IntN(len(file))] = byte(random.Uint32())
		}
		err := (&tabletest.Table{Format: Format}).Each(damaged, func(_ *shape.Type, b *format.Batch) error {
			if slices.ContainsFunc(b.Columns, func(v *column.Vector) bool { return v.Len() != b.Len() }) {
				t.Fatal("a column's length is not its batch's")
			}
			return nil
		})
		if err != nil {
			if refused++; !strings.HasPrefix(err.Error(), "in: ") {
				t.Fatal(err)
			}
		}
	}
	if refused < 200 {
		t.Errorf("only %d files are refused", refused)
	}
}

func TestTextIsNotTakenForORC(t *testing.T) {
	if isORC([]byte("ORCID,name\n1,caf\xe9\n")) || isORC([]byte("ORC\x01a\x02b\n")) || !isORC(must(os.ReadFile("testdata/hive-plain.orc"))[:format.HeadSize]) {
		t.Error("the magic is wrong")
	}
}

// The examples of the specification, as unsigned numbers.
func TestRunsOfTheSpecification(t *testing.T) {
	for stored, want := range map[string][]int64{
		"\x0a\x27\x10": {10000, 10000, 10000, 10000, 10000},
		"\x5e\x03\x5c\xa1\xab\x1e\xde\xad\xbe\xef":                                 {23713, 43806, 57005, 48879},
		"\xc6\x09\x02\x02\x22\x42\x42\x46":                                         {2, 3, 5, 7, 11, 13, 17, 19, 23, 29},
		"\x8e\x09\x2b\x21\x07\xd0\x1e\x00\x14\x70\x28\x32\x3c\x46\x50\x5a\xfc\xe8": {2030, 2000, 2020, 1000000, 2040, 2050, 2060, 2070, 2080, 2090},
	} {
		for size := range len(stored) + 1 {
			r, got := numbers{stream: &stream{unread: []byte(stored[:size])}, run: (*numbers).runV2}, make([]int64, len(want))
			if r.read(got); (size == len(stored)) != (r.err == nil) || r.err == nil && !slices.Equal(got, want) {
				t.Errorf("%x: %v, %v", stored[:size], got, r.err)
			}
		}
	}
}

func FuzzFiles(f *testing.F) {
	for _, c := range cases {
		f.Add(c.file.bytes())
	}
	f.Add(must(os.ReadFile("testdata/hive-plain.orc")))
	f.Add(must(os.ReadFile("testdata/hive-two-stripes.orc")))
	f.Fuzz(func(t *testing.T, file []byte) {
		table := tabletest.Table{Format: Format, Most: 1 << 14, Properties: map[string]string{property.MaxRecordSize: "64KiB", property.MaxDecompressedSize: "1MiB"}}
		if _, err := table.Read(file); err != nil && !strings.HasPrefix(err.Error(), "in: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
