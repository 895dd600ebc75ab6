package jar_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/internal/types/jar"
	"github.com/marfil/marfil/storage"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return v
	}
}

func open(t testing.TB, paths ...string) *jar.Set {
	t.Helper()
	return must(jar.Open(t.Context(), storage.Default(), paths))(t)
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(testenv.Root(t), "testdata", "jars", name)
}

func TestStyles(t *testing.T) {
	jars := open(t, fixture(t, "styles.jar"))
	for line := range strings.Lines(string(must(os.ReadFile("testdata/styles.txt"))(t))) {
		class, want, _ := strings.Cut(strings.TrimSpace(line), " ")
		layout, err := jars.Layout("Styles$" + class)
		if err != nil && "ERROR "+err.Error() != want || err == nil && layout.String() != want {
			t.Errorf("%s gives %v, %v\nwant %s", class, layout, err, want)
		}
	}
}

func TestDoubts(t *testing.T) {
	jars := open(t, fixture(t, "styles.jar"), fixture(t, "app-1.jar"))
	for class, want := range map[string]string{
		"Styles$PlainKey": "", "Styles$Point": "",
		"Styles$NewestFirst":        "Styles$NewestFirst.compareTo does not go field by field as the Go type does, so keys sort otherwise than in Java",
		"PersonaWritableComparable": "PersonaWritableComparable.hashCode does not go field by field as the Go type does, so keys go to other partitions than in Java",
	} {
		if got := strings.Join(jars.Doubts(class, must(jars.Layout(class))(t)), "\n"); got != want {
			t.Errorf("%s: got %q, want %q", class, got, want)
		}
	}
}

func classesOf(t testing.TB, name string) fs.FS {
	t.Helper()
	data := must(os.ReadFile(fixture(t, name)))(t)
	return must(zip.NewReader(bytes.NewReader(data), int64(len(data))))(t)
}

func zipped(t *testing.T, method uint16, name string, content []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	must(must(w.CreateHeader(&zip.FileHeader{Name: name, Method: method}))(t).Write(content))(t)
	check(t, w.Close())
	return out.Bytes()
}

func TestWhereClassesAreFound(t *testing.T) {
	dir, app := t.TempDir(), must(os.ReadFile(fixture(t, "app-1.jar")))(t)
	class := must(fs.ReadFile(classesOf(t, "app-1.jar"), "PersonaWritableComparable.class"))(t)
	check(t, os.CopyFS(filepath.Join(dir, "unpacked"), classesOf(t, "app-1.jar")))
	check(t, os.CopyFS(dir, fstest.MapFS{
		"lib/app.jar": {Data: app}, "lib/NOTICE": {}, "stored.jar": {Data: zipped(t, zip.Store, "lib/app.jar", app)},
		"deflated.job": {Data: zipped(t, zip.Deflate, "lib/app.jar", app)}, "renamed.class": {Data: class},
		"classes.jar": {Data: zipped(t, zip.Deflate, "classes/PersonaWritableComparable.class", class)},
		"deep.jar":    {Data: zipped(t, zip.Store, "a.jar", zipped(t, zip.Store, "b.jar", zipped(t, zip.Store, "c.jar", app)))},
		"cut.jar":     {Data: app[:len(app)/2]},
		"huge.jar":    {Data: zipped(t, zip.Deflate, "PersonaWritableComparable.class", make([]byte, 17<<20))},
		"damaged.jar": {Data: zipped(t, zip.Deflate, "PersonaWritableComparable.class", class[:200])},
	}))
	const right = "nombre:text,primerApellido:text,segundoApellido:text"
	for path, want := range map[string]string{
		"unpacked": right, "lib": right, "lib/*": right, "stored.jar": right, "deflated.job": right, "classes.jar": right, "renamed.class": right,
		"deep.jar": "in none of the jars", "cut.jar": "cut.jar: it is not a jar, or is cut short", "absent.jar": "absent.jar",
		"huge.jar": "larger than the limit", "damaged.jar": "PersonaWritableComparable.class: the class file is cut short",
	} {
		jars, err := jar.Open(t.Context(), storage.Default(), []string{filepath.Join(dir, path)})
		got := ""
		if err == nil {
			layout, failure := jars.Layout("PersonaWritableComparable")
			if err = failure; err == nil {
				got = layout.String()
			}
		}
		if got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gives %s, %v; want %s", path, got, err, want)
		}
	}
}

func TestASchemaBindsTheClassesThatValuesMayName(t *testing.T) {
	jars := open(t, fixture(t, "styles.jar"))
	if point, ok := must(jars.Schema("Styles$Named"))(t).Lookup("Styles$Point"); !ok || point.String() != "x:i32,y:i32" {
		t.Errorf("Styles$Point is bound to %v", point)
	}
	if _, err := jars.Schema("com.example.Other"); !errors.Is(err, jar.ErrMissing) {
		t.Errorf("a missing class gives %v", err)
	}
}

// TestDamagedCodeGivesASchemaOrAnError takes more seeds from MARFIL_SEEDS.
func TestDamagedCodeGivesASchemaOrAnError(t *testing.T) {
	classes, changed := classesOf(t, "styles.jar"), filepath.Join(t.TempDir(), "changed.class")
	names := must(fs.Glob(classes, "*.class"))(t)
	seeds, _ := strconv.Atoi(os.Getenv("MARFIL_SEEDS"))
	for seed := range max(seeds, 200) {
		random, name := rand.New(rand.NewPCG(uint64(seed), 0)), names[seed%len(names)]
		data := must(fs.ReadFile(classes, name))(t)
		for range 1 + random.IntN(3) { // the code is near the end
			data[len(data)-1-random.IntN(len(data)/3)] = byte(random.IntN(202))
		}
		followDamaged(t, changed, strings.TrimSuffix(name, ".class"), data)
	}
}

func followDamaged(t *testing.T, path, class string, data []byte) {
	t.Helper()
	check(t, os.WriteFile(path, data, 0o666))
	jars, err := jar.Open(t.Context(), storage.Default(), []string{path, fixture(t, "styles.jar")})
	if err != nil {
		return
	}
	if layout, err := jars.Layout(class); (layout == nil) == (err == nil) {
		t.Errorf("got %v, %v", layout, err)
	} else if err == nil {
		jars.Doubts(class, layout)
	}
}

// FuzzClassFile changes one class of a jar. Whatever that holds, the result is a schema or an error.
func FuzzClassFile(f *testing.F) {
	classes := classesOf(f, "styles.jar")
	for _, name := range must(fs.Glob(classes, "*.class"))(f) {
		f.Add(strings.TrimSuffix(name, ".class"), must(fs.ReadFile(classes, name))(f))
	}
	changed := filepath.Join(f.TempDir(), "changed.class")
	f.Fuzz(func(t *testing.T, class string, data []byte) { followDamaged(t, changed, class, data) })
}
