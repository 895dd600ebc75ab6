package csvfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/task"
)

func open(text string, dialect Dialect, columns ...string) (*Reader, error) {
	settings, _ := lines.ReadSettings(nil)
	settings.MaxSize = 1000
	return NewReader(settings.NewScanner(context.Background(), "t.csv", strings.NewReader(text)), dialect, columns)
}

// table returns the header and the rows.
func table(text string, dialect Dialect, columns ...string) ([][]string, error) {
	r, err := open(text, dialect, columns...)
	if err != nil {
		return nil, err
	}
	rows := [][]string{r.Header}
	for {
		row, err := r.Next()
		if err == io.EOF {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		var texts []string
		for _, cell := range row.Cells {
			texts = append(texts, cell.Text)
		}
		rows = append(rows, texts)
	}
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
		"":                          `[[]]`,
		"\n,,\n":                    `[[]]`,
		"a,b\n":                     `[["a" "b"]]`,
		"text\nx; y\nz\nw\n":        `[["text"] ["x; y"] ["z"] ["w"]]`,
		",a\n0,1\n1,2\n":            `[["" "a"] ["0" "1"] ["1" "2"]]`,
		"a,,c\n1,2,3\n":             `[["a" "" "c"] ["1" "2" "3"]]`,
		"a,b,\n1,2,3\n":             `[["a" "b" ""] ["1" "2" "3"]]`,
		"a;b\n1,5;2,5\n3,5;4,5\n":   `[["a" "b"] ["1,5" "2,5"] ["3,5" "4,5"]]`,
		"a,b\n\"x\r\ny\",\" z \"\n": `[["a" "b"] ["x\r\ny" " z "]]`,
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

func TestReadingGoesOnAfterABadRow(t *testing.T) {
	r, _ := open("a,b\n1\n2,3\n", Dialect{}, "a")
	var bad *task.BadRecord
	if _, err := r.Next(); !errors.As(err, &bad) || bad.Offset != 4 || bad.Content != "1" {
		t.Fatal(err)
	}
	if row, err := r.Next(); err != nil || row.Text != "2,3" || row.Line != 3 {
		t.Error(row, err)
	}
}

// column reads the first of a column's cells. It returns the value or the error.
func column(kind, separator string, dialect Dialect, cells ...string) string {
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
		got := column(test.kind, test.separator, Dialect{}, strings.Split(test.cells, "|")...)
		cause, fails := strings.CutPrefix(test.want, "error: ")
		if fails && !strings.Contains(got, cause) || !fails && got != test.want {
			t.Errorf("%v: %s", test, got)
		}
	}
	stated := Dialect{Decimal: ",", DateOrder: monthFirst}
	if got := column("float", ",", stated, "1.234") + " " + column("time", ",", stated, "01/02/2024"); got != "1234 2024-01-02T00:00:00Z" {
		t.Error(got)
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		style := Style{Separator: rapid.SampledFrom([]string{",", ";", "\t", " ", "::"}).Draw(t, "separator")}
		text := rapid.StringOfN(rapid.RuneFrom([]rune("a,;:\t \"\r\n")), 0, 5, -1)
		want := append([][]string{{"x", "y"}}, rapid.SliceOf(rapid.SliceOfN(text, 2, 2)).Draw(t, "rows")...)
		var file []byte
		for _, row := range want {
			file = style.AppendRow(file, []Cell{{Text: row[0]}, {Text: row[1]}})
		}
		dialect := Dialect{}
		if !slices.Contains(usualSeparators, style.Separator) {
			dialect.Separator = style.Separator
		}
		if got, err := table(string(file), dialect, "x", "y"); !slices.EqualFunc(got, want, slices.Equal) || err != nil {
			t.Fatalf("%q came back as %q, %v", file, got, err)
		}
	})
}

func TestFormulaSafe(t *testing.T) {
	cells := []Cell{{Text: "=1+1"}, {Text: "-5"}, {Text: "@a"}, {Text: "a;=b"}, {Text: "plain"}}
	if got := string(Style{",", true}.AppendRow(nil, cells)); got != `"'=1+1",-5,"'@a","a;=b",plain`+"\n" {
		t.Error(got)
	}
}

func FuzzReader(f *testing.F) {
	f.Add("Title\n\na;b\n\"1,5\";01/02/2024\n\"x\"\"\ny\";\n", false)
	f.Add("sep=|\r\na|b\r\n1.234|2024-01-31T10:00Z\r\n", true)
	f.Fuzz(func(t *testing.T, text string, named bool) {
		var columns []string
		if named {
			columns = []string{"a"}
		}
		r, err := open(text, Dialect{}, columns...)
		for err == nil || errors.As(err, new(*task.BadRecord)) && r != nil {
			var row Row
			if row, err = r.Next(); err == nil && len(row.Cells) != len(r.Header) {
				t.Fatalf("%d cells under a header of %d", len(row.Cells), len(r.Header))
			}
			for i, cell := range row.Cells {
				_, _ = r.Spelling(i).Int(cell.Text, 64)
				_, _ = r.Spelling(i).Time(cell.Text)
			}
		}
	})
}
