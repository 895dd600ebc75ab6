package csv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

func pipe(text string) format.File {
	return format.File{Info: storage.Info{Path: "t.csv"}, Stream: strings.NewReader(text)}
}

func open(text string, dialect Dialect, columns ...string) (*Table, error) {
	env := &task.Env{Conf: task.NewConf(map[string]string{property.MaxRecordSize: "1000"})}
	return Open(context.Background(), env, pipe(text), dialect, Names{Columns: columns})
}

// readAll returns the rows, with NULL as ~. If bad is not nil, it is told of bad rows.
func readAll(t *Table, bad func(*task.BadRecord)) (all [][]string, offsets []int64, err error) {
	collect := func(run Run) (int, error) {
		n := len(run.Offsets())
		all, offsets = append(all, make([][]string, n)...), append(offsets, run.Offsets()...)
		for column := range t.Header {
			for i, c := range run.Cells(column, n) {
				if c == nil {
					c = []byte("~")
				}
				all[len(all)-n+i] = append(all[len(all)-n+i], string(c))
			}
		}
		return n, nil
	}
	for {
		rows, err := t.Next()
		if err != nil {
			return all, offsets, ignoreEOF(err)
		}
		for err != io.EOF {
			_, err = rows.Read(100, collect)
			if record, ok := errors.AsType[*task.BadRecord](err); ok && bad != nil {
				bad(record)
			} else if ignoreEOF(err) != nil {
				return all, offsets, err
			}
		}
		_ = rows.Close()
	}
}

// table returns the header and the rows.
func table(text string, dialect Dialect, columns ...string) ([][]string, error) {
	t, err := open(text, dialect, columns...)
	if err != nil {
		return nil, err
	}
	rows, _, err := readAll(t, nil)
	return append([][]string{t.Header}, rows...), err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "id,name,note\n1,Ana,\"a \"\"b\"\"\nc\"\n2,Bo,5\" nail\n"
	want := `[["id" "name" "note"] ["1" "Ana" "a \"b\"\nc"] ["2" "Bo" "5\" nail"]]`
	swap := func(old, replacement string) string { return strings.ReplaceAll(clean, old, replacement) }
	for name, text := range map[string]string{
		"clean":              clean,
		"Windows":            "\ufeff" + swap("\n", "\r\n"),
		"old Mac":            swap("\n", "\r"),
		"no last ending":     strings.TrimSuffix(clean, "\n"),
		"semicolons":         swap(",", ";"),
		"tabs":               swap(",", "\t"),
		"bars":               swap(",", "|"),
		"spaces":             swap(",", " , "),
		"sep line":           "sep=:\n" + swap(",", ":"),
		"empty rows":         "\n,,\n" + swap("\n2", "\n  \n,,\n2") + "\n,,\n",
		"title":              "People\n" + clean,
		"title with a comma": "People, by name\n" + swap(",", ";"),
		"padded title":       "People,,\n,,\n" + clean,
		"export details":     "Report,People,\nExported,today,\n,,\n" + clean,
		"trailing separator": "id,name,note,\n1,Ana,\"a \"\"b\"\"\nc\",\n2,Bo,5\" nail,\n",
	} {
		for _, columns := range [][]string{nil, {"Note", "ID"}} {
			if rows, err := table(text, Dialect{}, columns...); fmt.Sprintf("%q", rows) != want || err != nil {
				t.Errorf("%s, columns %v: %q, %v", name, columns, rows, err)
			}
		}
	}
}

func TestShapes(t *testing.T) {
	for text, want := range map[string]string{
		"":       `[[]]`,
		"\n,,\n": `[[]]`,
		"title\nred|green\nup|down\nplain\nin|out\n": `[["title"] ["red|green"] ["up|down"] ["plain"] ["in|out"]]`,
		"People\n\nname|city\nAna|Rome\n":            `[["name" "city"] ["Ana" "Rome"]]`,
		"a,b\n":                                      `[["a" "b"]]`,
		"text\nx; y\nz\nw\n":                         `[["text"] ["x; y"] ["z"] ["w"]]`,
		",a\n0,1\n1,2\n":                             `[["" "a"] ["0" "1"] ["1" "2"]]`,
		"a,,c\n1,2,3\n":                              `[["a" "" "c"] ["1" "2" "3"]]`,
		"a,b,\n1,2,3\n":                              `[["a" "b" ""] ["1" "2" "3"]]`,
		"a;b\n1,5;2,5\n3,5;4,5\n":                    `[["a" "b"] ["1,5" "2,5"] ["3,5" "4,5"]]`,
		"a,b\n\"x\r\ny\",\" z \"\n":                  `[["a" "b"] ["x\r\ny" " z "]]`,
	} {
		if rows, err := table(text, Dialect{}); fmt.Sprintf("%q", rows) != want || err != nil {
			t.Errorf("%q: %q, %v", text, rows, err)
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n1,2\n3\n":                        "line 3: the row has 1 cells and the header 2",
		"a,b\n1,2,3\n":                         "line 2: the row has 3 cells",
		"a,b\n\"1\"x,2\n":                      "line 2: text follows the closing quote",
		"a,b\n1,2\n\"3,4\n5,6\n":               "line 3: a quote is opened and never closed",
		"\"a,b\n1,2\n":                         "line 1: a quote is opened and never closed",
		"a,b\n\"" + strings.Repeat("x\n", 600): "--max-record-size",
		"a,c\n1,2\n":                           `lacks the columns ["b"]`,
		"1,2\n3,4\n":                           `lacks the columns ["a" "b"]`,
		"a,B,b_\n1,2,3\n":                      "columns 2 and 3",
		"\xff\xfea\x00":                        "--encoding utf-16",
		"PK\x03\x04":                           "Excel",
		strings.Repeat(",\n", 300) + "a,b\n1,2\n": "no header is found before line 301",
	} {
		if _, err := table(text, Dialect{}, "a", "b"); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "t.csv") {
			t.Errorf("%.30q: %v, want %s", text, err, want)
		}
	}
}

// firstCell reads the first of a column's cells. It returns the value or the error.
func firstCell(kind, separator string, dialect Dialect, cells ...string) string {
	dialect.Separator = separator
	r, _ := open("x\n\""+strings.Join(cells, "\"\n\"")+"\"\n", dialect, "x")
	var value any
	var err error
	switch s := r.Spelling(0); kind {
	case "int":
		value, err = s.Int(cells[0], 32)
	case "float":
		value, err = s.Float(cells[0], 64)
	default:
		var instant time.Time
		instant, err = s.Time(cells[0])
		value = instant.Format(time.RFC3339Nano)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return fmt.Sprint(value)
}

func TestSpellings(t *testing.T) {
	for _, test := range []struct{ kind, separator, cells, want string }{
		{"int", ",", "12.0", "12"},
		{"int", ",", "1,234", "1234"},
		{"int", ";", "1.234.567", "1234567"},
		{"int", ",", "−5", "-5"},
		{"int", ",", "1.5", "error: not a whole number"},
		{"int", ",", "1.23457E+11", "error: may be rounded"},
		{"int", ",", "1e99999999999999999999", "error: may be rounded"},
		{"int", ",", "3.1E+01", "31"},
		{"int", ",", "-1.200000e+03", "-1200"},
		{"int", ",", "3.15E+01", "error: not a whole number"},
		{"int", ",", "3.0E-01", "error: not a whole number"},
		{"int", ",", "3000000000", "error: 32 bits"},
		{"int", ",", "", "error: empty"},
		{"int", ";", "1.000", "error: may be 1.000 or 1000"},
		{"float", ",", "1.234", "1.234"},
		{"float", ",", "1.5E+02", "150"},
		{"float", ",", "1,234.5", "1234.5"},
		{"float", ",", "1,234", "error: may be 1234 or 1.234"},
		{"float", ",", "1_000", "error: not a number"},
		{"float", ",", "(5)", "error: not a number"},
		{"float", ";", "12,5", "12.5"},
		{"float", ";", "0.125", "0.125"},
		{"float", ";", "1\u00a0234,5", "1234.5"},
		{"float", ";", "1.234", "error: csv.decimal"},
		{"float", ";", "1.234|2,5", "1234"},
		{"float", ";", "1.234|2.5", "1.234"},
		{"float", ";", "1.234|2.5|2,5", "error: may be"},
		{"time", ",", "2024-01-31", "2024-01-31T00:00:00Z"},
		{"time", ",", "2024-01-31 10:20:30.5+0530", "2024-01-31T04:50:30.5Z"},
		{"time", ",", "2024-01-31T01:00:00+02:00", "2024-01-30T23:00:00Z"},
		{"time", ",", "2024-01-31 01:00:00+02", "2024-01-30T23:00:00Z"},
		{"time", ",", "02.01.2024 10:20", "2024-01-02T10:20:00Z"},
		{"time", ",", "2 Jan 2024", "2024-01-02T00:00:00Z"},
		{"time", ",", "1/31/2024 3:04 pm", "2024-01-31T15:04:00Z"},
		{"time", ",", "01/02/2024", "error: csv.dateorder"},
		{"time", ",", "01/02/2024|15/03/2024", "2024-02-01T00:00:00Z"},
		{"time", ",", "01/02/2024|3/15/2024", "2024-01-02T00:00:00Z"},
		{"time", ",", "2024-02-30", "error: not a date"},
		{"time", ",", "45366", "error: not a date"},
	} {
		got := firstCell(test.kind, test.separator, Dialect{}, strings.Split(test.cells, "|")...)
		cause, fails := strings.CutPrefix(test.want, "error: ")
		if fails && !strings.Contains(got, cause) || !fails && got != test.want {
			t.Errorf("%v: %s", test, got)
		}
	}
	stated := Dialect{Decimal: ",", DateOrder: monthFirst}
	if got := firstCell("float", ",", stated, "1.234") + " " + firstCell("time", ",", stated, "01/02/2024"); got != "1234 2024-01-02T00:00:00Z" {
		t.Error(got)
	}
}

func TestAmbiguousFilesAreRefused(t *testing.T) {
	if _, err := table("title\nplain\nred|green\nsalt|pepper\nup|down\n", Dialect{}); err == nil || !strings.Contains(err.Error(), "--separator") {
		t.Error(err)
	}
	const unquoted = "a\t\"open\nb\tclose\"\nc\t pad \n"
	if _, err := table(unquoted, Dialect{Separator: "\t", NoHeader: true}); err == nil || !strings.Contains(err.Error(), "--quotes") {
		t.Error(err)
	}
	rows, err := table(unquoted, Dialect{Separator: "\t", NoHeader: true, Quotes: noQuotes})
	if got := fmt.Sprintf("%q", rows[1:]); got != `[["a" "\"open"] ["b" "close\""] ["c" " pad "]]` || err != nil {
		t.Error(got, err)
	}
}

func TestTSVThatIsSavedWithAnotherSeparator(t *testing.T) {
	for text, want := range map[string]int{"a;b\n1;2\n": 2, "a\n1,2\n3,4\n": 1, "a,b\tc,d\n1,2\t3,4\n": 2} {
		if rows, err := table(text, Dialect{usual: "\t"}); err != nil || len(rows[0]) != want {
			t.Errorf("%q: %q, %v", text, rows, err)
		}
	}
}

func TestEmptyRowThatCouldBeARecordGetsAWarning(t *testing.T) {
	var warnings []string
	env := &task.Env{OnWarning: func(message string) { warnings = append(warnings, message) }}
	table, _ := Open(t.Context(), env, pipe("a,b\n1,2\n,\n\n,\n"), Dialect{}, Names{})
	table.Want(false, true)
	if rows, _, err := readAll(table, nil); len(rows) != 1 || len(warnings) != 1 || err != nil {
		t.Error(rows, warnings, err)
	}
}

func TestBackslashQuotes(t *testing.T) {
	rows, err := table("a,b\n"+`"x\",\\",c:\d`+"\n\"\",\"1\n2\"\n", Dialect{Quotes: backslashQuotes})
	if got := fmt.Sprintf("%q", rows[1:]); got != `[["x\",\\" "c:\\d"] ["" "1\n2"]]` || err != nil {
		t.Error(got, err)
	}
}

// messyText is mostly regular, over several blocks if it is long.
func messyText(random *rand.Rand, rows int) string {
	usual := []string{"a", "12", "", `"x,y"`, `""`, "a longer cell, that is two", `"q""q"`, "\"l\nl\"", " pad ", "é"}
	odd := []string{`5" x`, ` "s" `, `"a"b`, "\r", "\"c\r\nd\"", "\n", `"`, "\t"}
	var text strings.Builder
	text.WriteString("a,b,c\n")
	for oddness := random.IntN(300) + 3; rows > 0; rows-- {
		for _, after := range []string{",", ",", []string{"\n", "\r\n"}[random.IntN(2)]} {
			if random.IntN(oddness) == 0 {
				text.WriteString(odd[random.IntN(len(odd))] + after)
			} else {
				text.WriteString(usual[random.IntN(len(usual))] + after)
			}
		}
	}
	return text.String() + "x\",y,z\n"
}

// rowByRow is the model of the reader.
func rowByRow(text string) (rows [][]string, offsets, bad []int64) {
	s := syntax{separator: ","}
	for at, data := len("a,b,c\n"), []byte(text); at < len(text); {
		line, size := s.cutRow(data[at:])
		cells, err := s.split(nil, string(line))
		switch {
		case err == nil && holdsNothing(cells):
		case err != nil || len(cells) < 3 || countFilled(cells[3:]) > 0:
			bad = append(bad, int64(at))
		default:
			var texts []string
			for _, c := range cells[:3] {
				texts = append(texts, map[bool]string{false: c.text, true: "~"}[c == cell{}])
			}
			rows, offsets = append(rows, texts), append(offsets, int64(at))
		}
		at += size
	}
	return rows, offsets, bad
}

func TestSplitsAndBlocksReadAsRowByRow(t *testing.T) {
	random, path := rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "t.csv")
	for round := range 60 {
		text := messyText(random, map[bool]int{false: 300, true: 60_000}[round == 0])
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		file, size := format.File{Info: storage.Info{Path: path, Size: int64(len(text))}}, int64(len(text)/(1+round%7)+1)
		reopen := func() *Table {
			table, err := Open(t.Context(), &task.Env{FS: storage.Default()}, file, Dialect{Separator: ","}, Names{Columns: []string{"a"}})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = table.Close() })
			return table
		}
		var splits []task.Split
		for start := int64(0); start < file.Size; start += size {
			splits = append(splits, task.Split{Path: path, Start: start, Length: min(size, file.Size-start)})
		}
		if round%2 == 0 {
			splits, _ = reopen().Splits(splits)
		}
		var rows [][]string
		var offsets, bad []int64
		for _, split := range splits {
			table := reopen()
			startErr := table.Start(split)
			more, at, err := readAll(table, func(record *task.BadRecord) { bad = append(bad, record.Offset) })
			if rows, offsets = append(rows, more...), append(offsets, at...); errors.Join(startErr, err) != nil {
				t.Fatal(round, startErr, err)
			}
		}
		if wantRows, wantOffsets, wantBad := rowByRow(text); !slices.EqualFunc(rows, wantRows, slices.Equal) || !slices.Equal(offsets, wantOffsets) || !slices.Equal(bad, wantBad) {
			t.Fatalf("round %d: %d rows and %d bad, not %d and %d", round, len(rows), len(bad), len(wantRows), len(wantBad))
		}
	}
}

func TestBadRowInALateBlockHasItsLine(t *testing.T) {
	_, err := table("a,b\r\n"+strings.Repeat("1,\"x\r\ny\"\r\n", 120_000)+"3\r\n", Dialect{})
	if err == nil || !strings.Contains(err.Error(), "line 240002:") {
		t.Error(err)
	}
}

func TestTruncatedFileIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte("a,b\n1,2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := CSV.Open(t.Context(), &task.Env{FS: storage.Default()}, format.File{Info: storage.Info{Path: path, Size: 12}})
	if !errors.Is(err, lines.ErrShrunk) {
		t.Error(err)
	}
}

// write returns the file that holds a batch of the given schema's fields.
func write(t rapid.TB, fields *shape.Type, b *format.Batch, properties map[string]string) string {
	schema := &format.Schema{Classes: [2]*datum.Class{1: datum.ForType("", fields)}, Keyless: true}
	sink, err := CSV.NewSink(context.Background(), &task.Env{Conf: task.NewConf(properties)}, schema)
	if err != nil {
		t.Fatal(err)
	}
	var file strings.Builder
	_, beginErr := sink.Begin(&file)
	rows, err := sink.NewEncoder()(nil, b)
	if errors.Join(beginErr, err) != nil {
		t.Fatal(beginErr, err)
	}
	return file.String() + string(rows)
}

// read returns the first batch of a file, as the given schema's fields.
func read(t rapid.TB, fields *shape.Type, text string, properties map[string]string) (*format.Batch, error) {
	source, err := CSV.Open(context.Background(), &task.Env{Conf: task.NewConf(properties)}, pipe(text))
	if err != nil {
		t.Fatal(err)
	}
	var wanted []format.Wanted
	for i, f := range fields.Fields {
		wanted = append(wanted, format.Wanted{Index: i, Type: f.Type})
	}
	reader, _ := source.Read(task.Split{}, wanted)
	piece, err := reader.Next()
	if err != nil {
		t.Fatal(err)
	}
	b := new(format.Batch)
	return b, piece.Read(b)
}

func fieldsOf(t rapid.TB, schema string) *shape.Type {
	s, err := shape.Parse(schema)
	if err != nil {
		t.Fatal(err)
	}
	return s.Root()
}

func TestTextAndNullComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fields := fieldsOf(t, rapid.SampledFrom([]string{"x:optional(text)", "x:optional(text),y:optional(text)"}).Draw(t, "schema"))
		separator := rapid.SampledFrom([]string{",", ";", "\t", " ", "::"}).Draw(t, "separator")
		properties := map[string]string{property.CSVSeparator: separator, property.CSVOutputSeparator: separator}
		text := rapid.Ptr(rapid.StringOfN(rapid.RuneFrom([]rune("aaa,;:\t \"\r\n")), 0, 40, -1), true)
		b := new(format.Batch)
		b.Reset(slices.Repeat([]*shape.Type{fields.Fields[0].Type}, len(fields.Fields))...)
		b.Offsets = make([]int64, rapid.IntRange(1, 9).Draw(t, "rows"))
		for _, v := range slices.Repeat(b.Columns, b.Len()) {
			if cell := text.Draw(t, "cell"); cell == nil {
				v.AppendNull()
			} else {
				v.AppendBytes([]byte(*cell))
			}
		}
		file := write(t, fields, b, properties)
		got, err := read(t, fields, file, properties)
		for i, v := range b.Columns {
			if g := got.Columns[i]; err != nil || !slices.Equal(g.Nulls, v.Nulls) || !slices.Equal(g.Offsets, v.Offsets) || !slices.Equal(g.Data, v.Data) {
				t.Fatalf("%q: column %d is %+v, %v", file, i, g, err)
			}
		}
	})
}

func TestCellsOfEachType(t *testing.T) {
	latin1, safe := map[string]string{property.Encoding: "latin1"}, map[string]string{property.CSVFormulaSafe: "true"}
	for _, test := range []struct {
		schema, rows, want string
		properties         map[string]string
	}{
		{"a:i8,b:f32,c:bool,d:decimal", "-5,0.1,yes,-01.50\n\"1,5\",1e2,0,\"1,234.5\"\n", "error: line 3: column a", nil},
		{"a:i8,b:f32,c:bool,d:decimal", "-5,0.1,yes,-01.50\n12.0,1e2,0,\"1,234.5\"\n", "-5,0.1,true,-1.50\n12,100.0,false,1234.5\n", nil},
		{"a:i8", "200\n", "error: out of range", nil},
		{"a:i8,b:text", ",x\n", "error: optional(i8) can", nil},
		{"a:date,b:timestamp,c:timestamp(us,local)", "31.01.2024,2024-01-31 10:00:00+02,2024-01-31 10:00:00.25\n", "2024-01-31,2024-01-31T08:00:00Z,2024-01-31T10:00:00.25\n", nil},
		{"a:optional(text),b:optional(i32)", ",\n\"\",\n", ",\"\"\n\"\",\n", nil},
		{"a:list(text),b:bytes", "\"[\"\"x\"\"]\",FF\n", "\"[\"\"x\"\"]\",ff\n", nil},
		{"a:text,b:text", "x,y\n\xe9,\"\xf1\"\n", "x,y\né,ñ\n", latin1},
		{"a:text,b:i32,c:text", "=1+1,-5,a;=b\n", "\"'=1+1\",-5,\"a;=b\"\n", safe},
	} {
		fields := fieldsOf(t, test.schema)
		header := "a,b,c,d"[:2*len(fields.Fields)-1] + "\n"
		b, err := read(t, fields, header+test.rows, test.properties)
		if cause, fails := strings.CutPrefix(test.want, "error: "); fails {
			if err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%q: %v", test.rows, err)
			}
		} else if got := write(t, fields, b, test.properties); got != header+test.want || err != nil {
			t.Errorf("%q: %q, %v", test.rows, got, err)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add("Title\n\na;b\n\"1,5\";01/02/2024\n\"x\"\"\ny\";\n", false)
	f.Add("sep=|\r\na|b\r\n1.234|2024-01-31T10:00Z\r\n", true)
	f.Fuzz(func(t *testing.T, text string, backslash bool) {
		table, err := open(text, Dialect{Quotes: map[bool]string{true: backslashQuotes}[backslash]})
		if err != nil {
			return
		}
		rows, _, _ := readAll(table, func(*task.BadRecord) {})
		for _, row := range rows {
			if len(row) != len(table.Header) {
				t.Fatalf("%d cells under a header of %d", len(row), len(table.Header))
			}
			for i, cell := range row {
				_, _ = table.Spelling(i).Int(cell, 64)
				_, _ = table.Spelling(i).Time(cell)
			}
		}
	})
}
