package gen_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/hadooptest"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/gen"
	"github.com/marfil/marfil/internal/types/shape"
)

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, filepath.Base(name))
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// runGo runs a main function, and any declarations after it, with generated types.
func runGo(t *testing.T, classes []gen.Class, program func(types string) string, stdin string) string {
	t.Helper()
	types, err := gen.Go("main", classes)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	cmd := exec.Command("go", "run", writeFile(t, dir, "types.go", string(types)), writeFile(t, dir, "main.go", program(string(types))))
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func compareLines(t *testing.T, got, want string, classes []gen.Class) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	if len(gotLines) != len(wantLines) {
		t.Fatalf("got %d lines, want %d:\n%s", len(gotLines), len(wantLines), got)
	}
	for _, c := range classes {
		for i, line := range wantLines {
			if strings.HasPrefix(line, c.Name+" ") && gotLines[i] != line {
				t.Errorf("%s\n got %s\nwant %s", c.Type, gotLines[i], line)
				break
			}
		}
	}
}

func TestGoTypesKeepEveryByte(t *testing.T) {
	classes := randomClasses(t, 120)
	r, records := rand.New(rand.NewPCG(3, 4)), ""
	for _, c := range classes {
		for range 10 {
			records += fmt.Sprintf("%s %x\n", c.Name, appendRandom(r, nil, c.Type, 0))
		}
	}
	for _, extra := range [][2]string{
		{"a:u8,b:list(rest,i16)", "0100020003"},
		{"a:grid(vint),b:oneof{n:i8,s:utf},c:text(rest)", "0000000100000001 8f80 01000161 6162"},
		{"a:nullable(MapWritable),b:ObjectWritable", "00 00 00000001 8c0161 89 0003696e7400000007"},
	} {
		c := gen.Class{Name: fmt.Sprint("sample.C", len(classes)), Type: parse(t, extra[0])}
		classes, records = append(classes, c), records+c.Name+" "+strings.ReplaceAll(extra[1], " ", "")+"\n"
	}
	got := runGo(t, classes, func(types string) string {
		program := readFile(t, "testdata/recode.go") + "func init() {\n"
		for _, method := range regexp.MustCompile(`func \((\w+)\) JavaClass`).FindAllStringSubmatch(types, -1) {
			program += "add[" + method[1] + "]()\n"
		}
		return program + "}\n"
	}, records)
	compareLines(t, got, records, classes)
}

func TestGoTypesReadOtherProjectsFiles(t *testing.T) {
	var classes []gen.Class
	calls := ""
	for _, c := range []struct{ file, class, schema, key, value string }{
		{"hbase-export-094.seq", "org.apache.hadoop.hbase.io.ImmutableBytesWritable", "", "", ""},
		{"hbase-export-094.seq", "org.apache.hadoop.hbase.client.Result", "", "ImmutableBytesWritable", "Result"},
		{"nutch-crawldb.map/data", "org.apache.nutch.crawl.CrawlDatum", "", "string", "CrawlDatum"},
		{"nutch-parse-data.seq", "org.apache.nutch.parse.ParseData", "", "string", "ParseData"},
		{"gobblin-state.seq", "gobblin.configuration.State", "map(text,text)", "string", "State"},
	} {
		layout, _ := shape.Builtin(c.class)
		if c.schema != "" {
			layout = parse(t, c.schema)
		}
		if classes = append(classes, gen.Class{Name: c.class, Type: layout}); c.value != "" {
			calls += fmt.Sprintf("show[%s, %s](%q)\n", c.key, c.value, testenv.PublicFiles(t, c.file))
		}
	}
	got := runGo(t, classes, func(string) string { return readFile(t, "testdata/show.go") + "func main() {\n" + calls + "}\n" }, "")
	for _, want := range []string{`"Type":"Put"`, `"FetchTime":"20`, `"Outlinks":[{"URL":"http`, `{"k1":"v1"}`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%.2000s", want, got)
		}
	}
}

func TestJavaClassesAgreeWithTheirSchemas(t *testing.T) {
	classes := randomClasses(t, 120)
	files, err := gen.Java(classes)
	if err != nil {
		t.Fatal(err)
	}
	dir, sources := t.TempDir(), []string{"testdata/Recode.java"}
	for _, f := range files {
		sources = append(sources, writeFile(t, dir, f.Path, f.Source()))
	}
	r, pairs, want := rand.New(rand.NewPCG(3, 4)), "", ""
	for _, c := range classes {
		d := datum.ForType(c.Name, c.Type).Descriptor()
		// These have no Go type whose text could be the standard.
		ownText := c.Type.Contains(func(t *shape.Type) bool {
			return t.Kind == shape.Char || t.Kind == shape.Date || t.Kind == shape.Struct && len(t.Fields) == 0
		})
		// Java, like Go, tells a null from a null inside an optional; a schema does not.
		twoNulls := c.Type.Contains(func(t *shape.Type) bool { return t.Kind == shape.Optional && t.Elem.Nullable() })
		for range 20 {
			a, b := appendRandom(r, nil, c.Type, 0), appendRandom(r, nil, c.Type, 0)
			if twoNulls {
				b = a
			}
			text, err := d.AppendString(nil, a)
			if err != nil {
				t.Fatalf("%s %x: %v", c.Type, a, err)
			}
			if ownText {
				text = nil
			}
			pairs += fmt.Sprintf("%s %x %x %t\n", c.Name, a, b, !ownText)
			want += fmt.Sprintf("%s %x %d %d %s\n", c.Name, a, d.Hash(a), d.Compare(a, b), text)
		}
	}
	got := hadooptest.New(t, sources...).Run(t, "Recode", writeFile(t, dir, "pairs", pairs))
	compareLines(t, string(got), want, classes)
}

func TestNamesFromAFileStayNames(t *testing.T) {
	for _, name := range []string{"../../x", "a.B\nfunc init() {}", "a b", ""} {
		classes := []gen.Class{{Name: name, Type: parse(t, "a:i32")}}
		_, goErr := gen.Go("main", classes)
		if _, javaErr := gen.Java(classes); goErr == nil || javaErr == nil {
			t.Errorf("class %q gives %v and %v", name, goErr, javaErr)
		}
	}
	classes := []gen.Class{{Name: "a.B", Type: parse(t, "\"x`\\n*/ time.Time\\\"\":i32")}}
	source, err := gen.Go("main", classes)
	if err != nil || !bytes.Contains(source, []byte("XTimeTime int32")) || bytes.Contains(source, []byte("import")) {
		t.Errorf("%v\n%s", err, source)
	}
}
