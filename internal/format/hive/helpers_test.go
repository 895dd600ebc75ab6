package hive

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, []byte(content), 0o666))
	}
}

func readFile(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(content)
}

// unpackWarehouse returns the folder of what Hive 2.3 and Spark wrote, and read back, in New York.
func unpackWarehouse(t testing.TB) string {
	archive, err := zip.OpenReader(filepath.Join(testenv.Root(t), "testdata", "warehouse.zip"))
	check(t, err)
	dir := t.TempDir()
	check(t, errors.Join(os.CopyFS(dir, archive), archive.Close()))
	return dir
}

// run is a reading of a table, and what came of it.
type run struct {
	properties map[string]string
	splitSize  int64
	// columns are the ones to read, or nil for all.
	columns []int

	fields              []shape.Field
	rows, bad, warnings []string
	counters            task.Counters
}

func (r *run) read(path string) error {
	var atEnd []func()
	env := &task.Env{FS: storage.Default(), Conf: task.NewConf(r.properties), Counters: &r.counters, OnEnd: func(f func()) { atEnd = append(atEnd, f) }}
	env.OnWarning = func(message string) {
		if !slices.Contains(r.warnings, message) {
			r.warnings = append(r.warnings, message)
		}
	}
	files, err := Format.List(context.Background(), env, path)
	for _, file := range files {
		for split := file.Whole(); err == nil; {
			if split, err = r.readSplit(env, file, split.Start); split.Start+split.Length >= file.Size {
				break
			}
			split.Start += split.Length
		}
	}
	for _, f := range atEnd {
		f()
	}
	return err
}

func (r *run) readSplit(env *task.Env, file format.File, start int64) (split task.Split, err error) {
	source, err := Format.Open(context.Background(), env, file)
	if err != nil {
		return split, err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	if split = file.Whole(); r.splitSize > 0 && source.Header().Splittable {
		split.Start, split.Length = start, min(r.splitSize, file.Size-start)
	}
	var wanted []format.Wanted
	r.fields = nil
	for i, field := range source.Header().Columns {
		if r.columns == nil || slices.Contains(r.columns, i) {
			wanted, r.fields = append(wanted, format.Wanted{Index: i, Type: field.Type}), append(r.fields, field)
		}
	}
	var partition []string
	for _, value := range file.Partition {
		field, err := value.Field()
		v := column.New(field.Type)
		if value.Null {
			v.AppendNull()
		} else if err = errors.Join(err, column.NewParser(field.Type, new(datum.Coder))(v, []byte(value.Text))); err != nil {
			return split, err
		}
		r.fields, partition = append(r.fields, field), append(partition, show(v, 0))
	}
	reader, err := source.Read(split, wanted)
	for err == nil {
		var piece format.Piece
		if piece, err = reader.Next(); err == nil {
			err = r.readPiece(piece, partition)
		}
	}
	if err == io.EOF {
		err = nil
	}
	return split, err
}

func (r *run) readPiece(piece format.Piece, partition []string) error {
	for b := new(format.Batch); len(r.rows)+len(r.bad) < 1e5; {
		err := piece.Read(b)
		for row := range b.Len() {
			var cells []string
			for _, v := range b.Columns {
				if cells = append(cells, show(v, row)); v.Len() != b.Len() {
					panic(fmt.Sprintf("a column has %d rows of %d", v.Len(), b.Len()))
				}
			}
			r.rows = append(r.rows, strings.Join(append(cells, partition...), " "))
			piece.Place(row)
		}
		if bad, ok := errors.AsType[*task.BadRecord](err); ok {
			r.bad = append(r.bad, bad.Err.Error())
		} else if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
	return errors.New("there are too many rows for a test")
}

const timestampLayout = "2006-01-02 15:04:05.999999999"

// show spells a value as showJSON does.
func show(v *column.Vector, row int) string {
	t, parts := v.Type.Logical(), []string{}
	switch {
	case v.IsNull(row):
		return "null"
	case t.Kind == shape.Bool:
		return strconv.FormatBool(v.Ints[row] != 0)
	case v.Storage == column.Ints:
		return strconv.FormatInt(v.Ints[row], 10)
	case v.Storage == column.Floats:
		return strconv.FormatFloat(v.Floats[row], 'g', -1, 8*t.Kind.Width())
	case t.Kind == shape.Date:
		return v.Time(row).Format(time.DateOnly)
	case t.Kind == shape.Timestamp:
		return v.Time(row).Format(timestampLayout)
	case t.Kind == shape.Decimal:
		return string(v.Bytes(row))
	case t.Kind == shape.Bytes:
		return "x" + hex.EncodeToString(v.Bytes(row))
	case v.Storage == column.Bytes:
		return strconv.Quote(string(v.Bytes(row)))
	case v.Storage == column.Struct:
		for _, child := range v.Children {
			parts = append(parts, show(child, row))
		}
		return fmt.Sprintf("{%s}", strings.Join(parts, " "))
	}
	for i := v.Offsets[row]; i < v.Offsets[row+1]; i++ {
		if parts = append(parts, show(v.Children[0], i)); v.Storage == column.Map {
			parts[len(parts)-1] += ":" + show(v.Children[1], i)
		}
	}
	if v.Storage == column.Map {
		slices.Sort(parts)
	}
	return fmt.Sprint(parts)
}

// showJSON spells a value that Hive has read.
func showJSON(t *shape.Type, value any) string {
	text, parts := fmt.Sprint(value), []string{}
	switch t = t.Logical(); {
	case value == nil:
		return "null"
	case t.Kind == shape.F32, t.Kind == shape.F64:
		f, _ := strconv.ParseFloat(text, 8*t.Kind.Width())
		return strconv.FormatFloat(f, 'g', -1, 8*t.Kind.Width())
	case t.Kind == shape.Timestamp && strings.Contains(text, "."):
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	case t.Kind == shape.Decimal:
		number, _ := new(big.Rat).SetString(text)
		return number.FloatString(t.Scale)
	case t.Kind == shape.Bytes:
		return "x" + text
	case t.Kind == shape.Text:
		return strconv.Quote(text)
	case t.Kind == shape.Struct:
		for _, field := range t.Fields {
			parts = append(parts, showJSON(field.Type, value.(map[string]any)[field.Name]))
		}
		return fmt.Sprintf("{%s}", strings.Join(parts, " "))
	case t.Kind == shape.List:
		for _, item := range value.([]any) {
			parts = append(parts, showJSON(t.Elem, item))
		}
		return fmt.Sprint(parts)
	case t.Kind == shape.Map:
		for _, pair := range value.([]any) {
			parts = append(parts, showJSON(t.Key, pair.([]any)[0])+":"+showJSON(t.Elem, pair.([]any)[1]))
		}
		slices.Sort(parts)
		return fmt.Sprint(parts)
	}
	return text
}

// expected spells JSON Lines as the run's rows are spelled.
func (r *run) expected(t testing.TB, lines string) (rows []string) {
	decoder := json.NewDecoder(bytes.NewReader([]byte(lines)))
	decoder.UseNumber()
	for decoder.More() {
		var row any
		check(t, decoder.Decode(&row))
		text := showJSON(&shape.Type{Kind: shape.Struct, Fields: r.fields}, row)
		rows = append(rows, text[1:len(text)-1])
	}
	return rows
}

func sameRows(t testing.TB, what string, got, want []string) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s: %d rows, want %d", what, len(got), len(want))
		return
	}
	shown := 0
	for i := range got {
		if got[i] != want[i] && shown < 5 {
			t.Errorf("%s: row %d\n got %s\nwant %s", what, i, got[i], want[i])
			shown++
		}
	}
}

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }
