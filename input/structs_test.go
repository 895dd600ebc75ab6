package input_test

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

type member struct {
	ID       uint16
	FullName string
	Score    float64 `marfil:"points"`
	Joined   time.Time
	Active   bool
	Nick     *string
	Age      *int32
	Tags     []string
	Photo    []byte
}

func TestCSVFillsStructsByColumnName(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "clean.csv", "id,full_name,points,joined,active,nick,age,tags,photo\n"+
		`1,Ana,1234.5,2024-01-02,true,"",,"[""a""]",01ff`+"\n2,Bo,3,2024-03-15,false,,30,,\n")
	save(t, dir, "excel.csv.gz", "\ufeffMembers;;\r\n;;\r\nPhoto;Extra;Tags;AGE;Nick;Active;Joined;Points;Full Name;Id;\r\n"+
		`01ff;x;"[""a""]";;"";TRUE;02/01/2024;1.234,5;Ana;1;`+"\r\n;;\r\n;y;;30;;FALSE;15/03/2024;3;Bo;2,0;\r\n")
	save(t, dir, "nothing.csv", "")
	want := []member{
		{1, "Ana", 1234.5, time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC), true, new(""), nil, []string{"a"}, []byte{1, 255}},
		{2, "Bo", 3, time.Date(2024, 3, 15, 0, 0, 0, 0, time.UTC), false, nil, new(int32(30)), nil, []byte{}},
	}
	records, err := drain(envWith(nil), input.CSV[member](dir))
	if err != nil || len(records) != 4 {
		t.Fatal(records, err)
	}
	for i, record := range records {
		if !reflect.DeepEqual(record.Value, want[i%2]) {
			t.Errorf("record %d: %+v", i, record.Value)
		}
	}
}

func TestBadCSVRowsAreNamedInEverySplit(t *testing.T) {
	type row struct{ A, B int8 }
	path := save(t, t.TempDir(), "t.csv", "a,b\n"+strings.Repeat("1,2\n", 10)+"3,x\n300,4\n5,6\n")
	in := input.With(input.CSV[row](path), input.SplitSize(10))
	expectFailure(t, in, path+`: record at offset 44, "3,x": line 12: column "b": "x" is not a number`, `line 13: column "a": "300" does not fit`)
	if records, _ := drain(envWith(nil), in); len(records) != 11 {
		t.Errorf("%d good rows", len(records))
	}
	expectFailure(t, input.CSV[struct{ A, C int }](path), `lacks the columns ["C"]`)
	expectFailure(t, input.CSV[string](path), "into a struct")
}

func TestAmbiguousCellsNeedAnOption(t *testing.T) {
	type row struct {
		Sum float64
		Day time.Time
	}
	in := input.CSV[row](save(t, t.TempDir(), "t.csv", "sum;day\n1.234;01/02/2024\n"))
	expectFailure(t, in, "csv.decimal")
	expectFailure(t, input.With(in, input.DecimalMark(",")), "csv.dateorder")
	expectRecords(t, input.With(in, input.DecimalMark(","), input.DateOrder("dmy")), "8={1234 2024-02-01 00:00:00 +0000 UTC}")
}

func TestCSVFromWindowsNeedsItsEncoding(t *testing.T) {
	path := save(t, t.TempDir(), "t.csv", "name;a\xf1o\r\nPe\xf1a;2024\r\n")
	expectFailure(t, input.CSV[struct{ Name string }](path), "line 2", "--encoding")
	both := input.CSV[struct{ Name, Año string }](path)
	expectFailure(t, both, "header", "--encoding")
	expectRecords(t, input.With(both, input.Encoding("windows-1252")), "10={Peña 2024}")
	expectRecords(t, input.With(input.CSV[struct{ Name string }](path), input.Encoding("utf-8")), "10={Pe\xf1a}")
}

func TestJSONLines(t *testing.T) {
	type event struct {
		UserID int64 `json:"user"`
		Tags   []string
	}
	dir := t.TempDir()
	read := func(text string) string { return save(t, dir, "t.jsonl", text) }
	expectRecords(t, input.JSONL[event](read("\ufeff{\"user\":9007199254740993,\"tags\":[\"a\"],\"x\":1}\r\n \r\n"+strings.Repeat("{}\n", 3))),
		"0={9007199254740993 [a]}", "52={0 []}", "55={0 []}", "58={0 []}")
	expectFailure(t, input.JSONL[event](read("{}\n{\"user\":\"x\"}\n")), "offset 3", "event.user")
	expectFailure(t, input.JSONL[event](read(`[{"user":1}]`)), "one whole value on each line")
	expectFailure(t, input.JSONL[event](read("{\"tags\":[\"\xf1\"]}")), "--encoding")
	expectFailure(t, input.JSONL[struct{ UserID int }](read(`{"user_id":1}`)), "`json:\"user_id\"`")
}

// roundTrip writes values with a job's output, and expects an input to read them back.
func roundTrip[K, V any](t *testing.T, out task.Output, in func(...string) task.Input[int64, V], key K, values ...V) {
	t.Helper()
	keys, keyErr := writable.Of[K]()
	types, typeErr := writable.Of[V]()
	path := filepath.Join(t.TempDir(), "part")
	create := func(string) (io.WriteCloser, error) { return os.Create(path) }
	w, err := out.NewWriter(t.Context(), envWith(nil), task.Part{Name: "part", Key: keys.Descriptor, Value: types.Descriptor, Create: create})
	for i := 0; i < len(values) && err == nil; i++ {
		k, _ := keys.Append(nil, &key)
		v, _ := types.Append(nil, &values[i])
		err = w.Write(k, v)
	}
	if err = errors.Join(keyErr, typeErr, err, w.Close()); err != nil {
		t.Fatal(err)
	}
	records, err := drain(envWith(nil), in(path))
	var got []V
	for _, record := range records {
		got = append(got, record.Value)
	}
	if text, _ := os.ReadFile(path); err != nil || !reflect.DeepEqual(got, values) {
		t.Errorf("%s came back as %+v, %v", text, got, err)
	}
}

func TestWhatAJobWritesReadsBack(t *testing.T) {
	type inner struct {
		Name string `marfil:"label" json:"title"`
	}
	type nested struct {
		Inner  inner
		Maybe  *inner
		ByID   map[int32]string
		Chunks [][]byte
	}
	type optional struct {
		Text  *string
		Other *string
	}
	type entry struct {
		Key string
		N   int64
	}
	null, csv, jsonl := writable.Null{}, output.CSV("out"), output.JSONL("out")
	value := nested{inner{"a"}, &inner{"b"}, map[int32]string{1: "x"}, [][]byte{{0xde, 0xad}}}
	roundTrip(t, csv, input.CSV[nested], null, value)
	roundTrip(t, csv, input.CSV[optional], null, optional{new("a"), new("")}, optional{}, optional{Text: new("")})
	roundTrip(t, jsonl, input.JSONL[nested], null, value)
	roundTrip(t, jsonl, input.JSONL[nested], "k", value)
	roundTrip(t, jsonl, input.JSONL[entry], "k", entry{"own", 1})
	roundTrip(t, jsonl, input.JSONL[[]byte], null, []byte{0xde, 0xad, 0xbe, 0xef}, []byte{1})
	roundTrip(t, jsonl, input.JSONL[[]byte], int64(1), []byte{0xde, 0xad})
	roundTrip(t, jsonl, input.JSONL[string], "k", "text", "\xff")
	roundTrip(t, jsonl, input.JSONL[float64], null, 1.5, math.Inf(1))
}

func TestJSONLinesOfOthersKeepTheirRules(t *testing.T) {
	type pair struct {
		Key   string
		Value int
	}
	dir := t.TempDir()
	pairs, pairErr := drain(envWith(nil), input.JSONL[pair](save(t, dir, "pairs", `{"key":"a","value":2}`)))
	base64, bytesErr := drain(envWith(nil), input.JSONL[[]byte](save(t, dir, "base64", "\"abcd\"\n\"aGk=\"\n")))
	if err := errors.Join(pairErr, bytesErr); err != nil || pairs[0].Value != (pair{"a", 2}) || string(base64[0].Value) != "\x69\xb7\x1d" {
		t.Error(pairs, base64, err)
	}
}

func TestFieldsTakePartitionFolders(t *testing.T) {
	type sale struct {
		N    int
		Year int
		Shop *string
	}
	for name, in := range map[string]func(...string) task.Input[int64, sale]{"n\n7\n": input.CSV[sale], `{"n":7}`: input.JSONL[sale]} {
		dir := t.TempDir()
		for _, folder := range []string{"year=2023/shop=a%2Fb", "year=2024/shop=__HIVE_DEFAULT_PARTITION__"} {
			if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
				t.Fatal(err)
			}
			save(t, filepath.Join(dir, folder), "part", name)
		}
		got, err := drain(envWith(nil), in(dir))
		if err != nil || !reflect.DeepEqual([]sale{got[0].Value, got[1].Value}, []sale{{7, 2023, new("a/b")}, {7, 2024, nil}}) {
			t.Error(got, err)
		}
	}
}

func TestEmptyCompressedFilesHoldNoLines(t *testing.T) {
	for _, name := range []string{"a.gz", "a.bz2", "a.zst"} {
		path := save(t, t.TempDir(), "empty", "")
		if err := os.Rename(path, path+name); err != nil {
			t.Fatal(err)
		}
		for _, format := range []string{"text", "csv", "jsonl"} {
			expectRecords(t, input.Lines(format, path+name))
		}
	}
}
