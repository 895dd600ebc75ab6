package seqfile_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/schema"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/writable"
)

type oldUser struct {
	Name string
	Age  int32
	Fax  string
}

type newUser struct {
	Age   int64
	Login string `marfil:",was=Name"`
	Tags  []string
}

type smallUser struct {
	Age  int16
	Name string
}

// ownUser has the bytes of a struct with one string.
type ownUser struct{ Name string }

func (u ownUser) MarshalWritable(out *writable.Encoder)   { out.Text(u.Name) }
func (u *ownUser) UnmarshalWritable(in *writable.Decoder) { u.Name = in.Text() }
func (ownUser) JavaClass() string                         { return "sample.User" }

type twoFieldUser struct{ Name, Town string }

func (twoFieldUser) JavaClass() string { return "sample.User" }

func add[V any](t *testing.T, path string, options seqfile.WriterOptions, value V) error {
	w, err := seqfile.Append[int32, V](t.Context(), path, options)
	if err != nil {
		return err
	}
	return cmp.Or(w.Write(1, value), w.Close())
}

// show returns a file's records as the given types, or the error.
func show[K, V any](t *testing.T, path string, options seqfile.ReaderOptions) (shown string) {
	r, err := seqfile.Open[K, V](t.Context(), path, options)
	if err != nil {
		return err.Error()
	}
	for key, value := range r.All() {
		shown += fmt.Sprintf("%v=%v;", key, value)
	}
	if err := cmp.Or(r.Err(), r.Close()); err != nil {
		return err.Error()
	}
	return shown
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(strings.ToLower(fmt.Sprint(got)), strings.ToLower(want)) {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestChangedStructs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users")
	var plain seqfile.ReaderOptions
	check(t, add(t, path, seqfile.WriterOptions{}, oldUser{"ann", 70000, "12"}))
	expect(t, show[int32, newUser](t, path, plain), "1={70000 ann []};")
	expect(t, show[int32, smallUser](t, path, plain), "age")
	expect(t, show[int32, string](t, path, plain), "does not fit")
	expect(t, show[int32, struct{ Other string }](t, path, plain), "no name in common")
	expect(t, show[int64, oldUser](t, path, plain), "the key class is org.apache.hadoop.io.IntWritable")

	check(t, add(t, path, seqfile.WriterOptions{}, smallUser{7, "bo"}))
	expect(t, add(t, path, seqfile.WriterOptions{}, newUser{}), "age")
	expect(t, add(t, path, seqfile.WriterOptions{}, twoFieldUser{}), "would be lost")
	expect(t, show[int32, oldUser](t, path, plain), "1={ann 70000 12};1={bo 7 };")
}

func TestFilesWithoutSchema(t *testing.T) {
	own, off, stamped := filepath.Join(t.TempDir(), "own"), filepath.Join(t.TempDir(), "off"), filepath.Join(t.TempDir(), "on")
	check(t, add(t, own, seqfile.WriterOptions{}, ownUser{"ann"}))
	check(t, add(t, off, seqfile.WriterOptions{NoSchema: true}, oldUser{"ann", 3, ""}))
	for _, path := range []string{own, off} {
		if metadata := open(t, readFile(t, path)).Header().Metadata; len(metadata) > 0 {
			t.Errorf("%s was stamped: %v", path, metadata)
		}
	}
	expect(t, show[int32, newUser](t, off, seqfile.ReaderOptions{}), "supply the class's schema")
	expect(t, add(t, own, seqfile.WriterOptions{}, twoFieldUser{"bo", "x"}), "does not decode")

	check(t, add(t, stamped, seqfile.WriterOptions{}, twoFieldUser{"bo", "x"}))
	expect(t, add(t, stamped, seqfile.WriterOptions{}, ownUser{"cy"}), "town")
	expect(t, show[int32, twoFieldUser](t, stamped, seqfile.ReaderOptions{}), "1={bo x};")
}

func TestJavaFileWithGivenSchema(t *testing.T) {
	layout, err := schema.Parse("nombre:text,primer_apellido:text,segundo_apellido:text")
	check(t, err)
	path := testenv.Vectors(t, "seq", "persona-none.seq")
	type surnameFirst struct{ PrimerApellido, Nombre string }
	whole, err := seqfile.Open[persona, int32](t.Context(), path, seqfile.ReaderOptions{})
	check(t, err)
	var want string
	for p, n := range whole.All() {
		want += fmt.Sprintf("%v=%v;", surnameFirst{p.PrimerApellido, p.Nombre}, n)
	}
	check(t, cmp.Or(whole.Err(), whole.Close()))
	if got := show[surnameFirst, int32](t, path, seqfile.ReaderOptions{KeySchema: layout}); got != want || want == "" {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMapFileWithChangedKey(t *testing.T) {
	type oldKey struct{ ID int32 }
	type newKey struct{ ID int64 }
	dir := t.TempDir()
	w, err := seqfile.CreateMap[oldKey, oldUser](t.Context(), dir, seqfile.WriterOptions{IndexInterval: 3})
	check(t, err)
	for i := range int32(20) {
		check(t, w.Write(oldKey{i}, oldUser{Age: i}))
	}
	check(t, w.Close())
	m, err := seqfile.OpenMap[newKey, newUser](t.Context(), dir, seqfile.ReaderOptions{})
	check(t, err)
	if user, found, err := m.Get(newKey{13}); cmp.Or(err, m.Close()) != nil || !found || user.Age != 13 {
		t.Errorf("got %v, %t, %v", user, found, err)
	}
}
