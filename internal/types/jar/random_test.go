package jar_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/hadooptest"
	"github.com/marfil/marfil/internal/types/datum"
)

// TestRandomClassesReadAsInJava takes another seed from MARFIL_SEEDS.
func TestRandomClassesReadAsInJava(t *testing.T) {
	seed, _ := strconv.ParseUint(os.Getenv("MARFIL_SEEDS"), 10, 64)
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 15))}
	g.source.WriteString("import java.io.*;\nimport java.util.*;\nimport org.apache.hadoop.io.*;\n")
	for len(g.classes) < 200 {
		g.class(g.IntN(4))
	}
	source := filepath.Join(t.TempDir(), "Classes.java")
	check(t, os.WriteFile(source, []byte(g.source.String()), 0o666))
	java := hadooptest.New(t, source, "testdata/Check.java")
	jars, coders, failed, records := open(t, java.Classes()), map[string]*datum.Coder{}, map[string]bool{}, 0
	for line := range strings.Lines(string(java.Run(t, append([]string{"Check"}, g.classes...)...))) {
		parts := strings.Split(line, "\t")
		class, data := parts[0], must(hex.DecodeString(parts[1]))(t)
		if records++; failed[class] {
			continue
		}
		if coders[class] == nil {
			coders[class] = must(datum.Resolve(class, must(jars.Schema(class))(t).Stored(), nil))(t).NewCoder()
		}
		got, err := coders[class].AppendJSON(nil, data)
		if failed[class] = err != nil || !holds(parse(t, got), parse(t, []byte(parts[2]))); failed[class] {
			_, code, _ := strings.Cut(g.source.String(), "class "+class+" ")
			_, code, _ = strings.Cut(code, "void readFields")
			code, _, _ = strings.Cut(code, "static")
			t.Errorf("%s is %s\nwhich reads %s, %v\nbut Java reads %sby %s", class, must(jars.Layout(class))(t), got, err, parts[2], code)
		}
	}
	if records != 20*len(g.classes) {
		t.Errorf("Java wrote %d records of %d classes", records, len(g.classes))
	}
}

func parse(t *testing.T, text []byte) (v any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	check(t, decoder.Decode(&v))
	return v
}

// holds reports whether got has all that is wanted. It may also have counts and versions.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		for name, field := range want {
			_, there := fields[name]
			ok = ok && there && holds(fields[name], field)
		}
		return ok
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(items, want, holds)
	case json.Number:
		number, _ := got.(json.Number)
		a, _ := number.Float64()
		b, _ := want.Float64()
		return number == want || strings.Contains(want.String(), ".") && number != "" && a == b
	}
	return got == want
}
