package har

import (
	"bytes"
	"os"
	"path"
	"strings"
	"testing"
)

func TestIndexes(t *testing.T) {
	const root = "/ dir none 0 0 a+b\n"
	if x, err := parseIndex(strings.NewReader(root+"/a+b file part-0 3 4 \n"), 1); err != nil || x["/a+b"].length != 4 {
		t.Errorf("version 1, whose names are not encoded: got %v, %v", x, err)
	}
	for text, want := range map[string]string{
		"":                                       "no root",
		root:                                     `holds "a b", which has no line`,
		root + "/a+b file part-0 3 4":            "line 2: it is cut short",
		root + "/a+b file ../secret 3 4\n":       "no valid part",
		root + "/a+b file part-0 -3 4\n":         "no valid part",
		root + "/../a file part-0 3 4\n":         "not plain",
		root + root:                              "repeated",
		"/ dir none 0 0 .\n":                     "has no line",
		"/ dir none 0 0\n/a file part-0 0 0 p\n": "in no folder",
	} {
		if _, err := parseIndex(strings.NewReader(text), newest); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// FuzzIndex checks that a walk of any index that is accepted ends, and visits each entry once.
func FuzzIndex(f *testing.F) {
	for _, name := range []string{indexName, masterName} {
		data, err := os.ReadFile("testdata/daily_sales.har/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data, true)
	}
	f.Add([]byte("/ dir none 0 0 a\n/a dir none 0 0 b\n/a/b file part-0 3 4\n"), false)
	f.Fuzz(func(t *testing.T, data []byte, encoded bool) {
		_, _, _ = parseMaster(bytes.NewReader(data))
		x, err := parseIndex(bytes.NewReader(data), map[bool]int{false: 1, true: newest}[encoded])
		if err != nil {
			return
		}
		walked := []string{"/"}
		for i := 0; i < len(walked) && i <= len(x); i++ {
			e := x[walked[i]]
			if e.start < 0 || e.length < 0 || e.start+e.length < 0 {
				t.Fatalf("%q is at %+v", walked[i], e)
			}
			for _, child := range e.children {
				walked = append(walked, path.Join(walked[i], child))
			}
		}
		if len(walked) != len(x) {
			t.Fatalf("walked %q of %d entries", walked, len(x))
		}
	})
}
