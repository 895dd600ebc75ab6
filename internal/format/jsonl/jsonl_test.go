package jsonl

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// reread reads lines and writes them again. It also returns the serialised values, and all messages.
func reread(t *testing.T, schema string, valuesOnly bool, text string) (written string, values, messages []string) {
	t.Helper()
	properties := map[string]string{property.ValueSchema: schema}
	if valuesOnly {
		properties[format.ValuesOnly.Property] = "true"
	}
	env := &task.Env{Conf: task.NewConf(properties), OnWarning: func(message string) { messages = append(messages, message) }}
	source, err := Format.Open(t.Context(), env, format.File{Info: storage.Info{Path: "t"}, Stream: strings.NewReader(text)})
	if err != nil {
		t.Fatal(err)
	}
	var wanted []format.Wanted
	for i, f := range source.Header().Columns {
		wanted = append(wanted, format.Wanted{Index: i, Type: f.Type})
	}
	both, classErr := classes.Flagged(t.Context(), env)
	both[format.Key] = classes.Null()
	sink, sinkErr := Format.NewSink(t.Context(), env, &format.Schema{Classes: both, Keyless: valuesOnly})
	reader, readErr := source.Read(task.Split{}, wanted)
	piece, err := reader.Next()
	if err = errors.Join(classErr, sinkErr, readErr, err); err != nil {
		t.Fatal(err)
	}
	var out []byte
	for b := new(format.Batch); ; {
		if err = piece.Read(b); err == io.EOF {
			return string(out), values, messages
		} else if err != nil {
			messages = append(messages, err.Error())
		}
		rows := column.New(both[format.Value].Type)
		for i := 0; i < b.Len() && wanted == nil; i++ {
			_, value := b.Row(i)
			values = append(values, string(value))
			if err := column.NewDecoder(both[format.Value], both[format.Value].NewCoder())(rows, value); err != nil {
				t.Fatal(err)
			}
		}
		if sink.Columns() != nil && wanted == nil {
			b.Columns = rows.Children
		}
		if out, err = sink.NewEncoder()(out, b); err != nil {
			t.Fatal(err)
		}
	}
}

func TestColumnsAreReadAsRowsAre(t *testing.T) {
	const schema = "id:i32,user_name:optional(text),score:optional(f64),at:optional(timestamp),tags:optional(list(text))"
	const rest = `"at":null,"tags":null}`
	for _, test := range []struct{ line, want, message string }{
		{`{"id":1,"user_name":"a\n\u00e9","score":1e2,"at":"2024-01-31T10:00:00Z","tags":["x"]}`, `{"id":1,"user_name":"a\né","score":100.0,"at":"2024-01-31T10:00:00Z","tags":["x"]}`, ""},
		{` { "UserName" : "", "id" : "2.0" } `, `{"id":2,"user_name":"","score":null,` + rest, ""},
		{`{"id":3,"score":-Infinity,"user_name":"NaN"}`, `{"id":3,"user_name":"NaN","score":"-Infinity",` + rest, ""},
		{`{"id":4,"colour":[1]}`, `{"id":4,"user_name":null,"score":null,` + rest, `"colour" is left out`},
		{`{"id":5,"user_name":{"$hex":"01ff"}}`, `{"id":5,"user_name":{"$hex":"01ff"},"score":null,` + rest, ""},
		{`{"di":6}`, "", `there is no field "di"`},
		{`{"id":7,"id":7}`, "", "twice"},
		{`{"id":null}`, "", "cannot be null"},
		{`{"id":3000000000}`, "", "line 2"},
		{`{"id":8,"user_name":"\ud800"}`, "", "Unicode"},
		{`{"id":9},`, "", "not JSON"},
	} {
		for _, around := range [][2]string{{}, {`{"key":null,"value":`, "}"}} {
			got, _, messages := reread(t, schema, around[0] == "", "\r\n"+around[0]+test.line+around[1])
			want := around[0] + test.want + around[1] + "\n"
			if test.want == "" {
				want = ""
			}
			if got != want || !strings.Contains(strings.Join(messages, ""), test.message) || test.message == "" && messages != nil {
				t.Errorf("%s%s: %s%q", around[0], test.line, got, messages)
			}
		}
	}
}

func TestHiveRowShowsItsColumnsAndKeepsItsBytes(t *testing.T) {
	const schema = "hive{id:i32,price:f64,age:i32}"
	const line = `{"key":null,"value":{"id":1,"price":1.5,"age":null},"value_bytes":"063101312e3530"}` + "\n"
	for _, test := range []struct{ line, want, value string }{
		{`{"value":{"$hex":"063101312e3530"}}`, line, "\x061\x011.50"},
		{line, "", "\x061\x011.50"},
		{`{"value":{"price":1.50,"id":1},"value_bytes":"063101312e3530"}`, line, "\x061\x011.50"},
		{strings.Replace(line, "1.5", "2.5", 1), `{"key":null,"value":{"id":1,"price":2.5,"age":null}}` + "\n", "\x081\x012.5\x01\\N"},
	} {
		if got, values, messages := reread(t, schema, false, test.line); got != cmp.Or(test.want, test.line) || messages != nil || values[0] != test.value {
			t.Errorf("%s: %s%q %q", test.line, got, values, messages)
		}
	}
	if got, _, _ := reread(t, schema, true, `{"$hex":"063101312e3530"}`); got != `{"id":1,"price":1.5,"age":null}`+"\n" {
		t.Error(got)
	}
}
