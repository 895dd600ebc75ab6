package schemaflags_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/marfil/marfil/internal/conf/schemaflags"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// memo is what travels from a client to its tasks.
type memo map[string][]byte

func (m memo) Once(key string, compute func() ([]byte, error)) (value []byte, err error) {
	value, known := m[key]
	if !known {
		value, err = compute()
		m[key] = value
	}
	return value, err
}

func TestATaskNeedsNoJar(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "jars")
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(t), "testdata", "jars"))); err != nil {
		t.Fatal(err)
	}
	ctx := taskext.WithMemo(t.Context(), memo{})
	for _, process := range []string{"client", "task"} {
		env := &task.Env{FS: storage.Default(), Conf: task.NewConf(map[string]string{"marfil.input.jars": filepath.Join(dir, "styles.jar")})}
		given, err := schemaflags.Given(ctx, env)
		if err != nil {
			t.Fatal(process, err)
		}
		_, side := given.Sides("long", "Styles$Named", nil)
		class, err := side.Resolve()
		if err != nil {
			t.Fatal(process, err)
		}
		got, err := class.NewCoder().AppendJSON(nil, []byte("\x0cStyles$Point\x00\x00\x00\x01\x00\x00\x00\x02"))
		if want := `{"className":"Styles$Point","content":{"$class":"Styles$Point","value":{"x":1,"y":2}}}`; string(got) != want {
			t.Errorf("the %s reads %s, %v", process, got, err)
		}
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
	}
}
