package text

import (
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/task"
)

func TestLinesAreHiveRows(t *testing.T) {
	env := &task.Env{Conf: task.NewConf(map[string]string{property.ValueSchema: "hive{id:i32,name:text,age:i32}"})}
	source, err := Format.Open(t.Context(), env, format.File{Stream: strings.NewReader("1\x01\"Big\" Miso\x01\\N\r\n2\x01 Tofu ")})
	if err != nil {
		t.Fatal(err)
	}
	reader, _ := source.Read(task.Split{}, nil)
	piece, _ := reader.Next()
	var b format.Batch
	var got []byte
	err = piece.Read(&b)
	for row := 0; row < b.Len() && err == nil; row++ {
		_, value := b.Row(row)
		got, _, err = source.Header().Classes[format.Value].NewCoder().AppendReadableJSON(got, value)
	}
	if want := `{"id":1,"name":"\"Big\" Miso","age":null}{"id":2,"name":" Tofu ","age":null}`; string(got) != want || piece.Place(1) != "line 2" {
		t.Error(string(got), err)
	}
}
