package input_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/task"
)

type textCase struct {
	Format        string
	Conf          map[string]string
	Hex           bool
	SameAsUnsplit bool `json:"same_as_unsplit"`
	Splits        []textSplit
}

type textSplit struct {
	Start, Length int64
	Count         int
	Records       [][2]string
	First, Last   [2]string
	Hash          string `json:"values_sha256"`
	Error         string
}

var formatNames = map[string]string{
	"TextInputFormat": "text", "KeyValueTextInputFormat": "kv", "NLineInputFormat": "nline", "FixedLengthInputFormat": "fixed",
}

func TestHadoopsSplitsOfTextAndFixedFiles(t *testing.T) {
	names, _ := filepath.Glob(testenv.Vectors(t, "splits", "*.json"))
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(filepath.Base(name), "seq-") })
	if len(names) < 30 {
		t.Fatalf("only %d vectors", len(names))
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			var vector struct {
				File  string
				Cases []textCase
			}
			if text, err := os.ReadFile(name); err != nil || json.Unmarshal(text, &vector) != nil {
				t.Fatal("cannot read the vector", err)
			}
			for _, c := range vector.Cases {
				c.check(t, testenv.Vectors(t, "splits", vector.File), vector.Cases)
			}
		})
	}
}

func (c textCase) check(t *testing.T, path string, all []textCase) {
	env, in := envWith(c.Conf), input.Pairs(formatNames[c.Format], path)
	splits, err := in.Splits(t.Context(), env)
	if err != nil || !slices.EqualFunc(splits, c.Splits, func(s task.Split, want textSplit) bool { return s.Start == want.Start && s.Length == want.Length }) {
		t.Fatalf("%s %v: splits %v, %v", c.Format, c.Conf, splits, err)
	}
	var together [][2]string
	for i, split := range splits {
		records, err := drainSplit(env, in, split)
		if want := c.Splits[i].Error; (err != nil) != (want != "") {
			t.Fatalf("%s %v, split %d: error %v, want %q", c.Format, c.Conf, i, err, want)
		}
		var got [][2]string
		for _, record := range records {
			if c.Hex {
				record.Value = fmt.Sprintf("%x", record.Value)
			}
			got = append(got, [2]string{record.Key, record.Value})
		}
		if together = append(together, got...); c.differs() == nil && c.SameAsUnsplit && !c.Splits[i].matches(got) {
			t.Errorf("%s %v, split %d: got %.200q, want %v", c.Format, c.Conf, i, got, c.Splits[i])
		}
	}
	want := c.differs()
	if want == nil && !c.SameAsUnsplit {
		want = c.unsplit(all)
	}
	if want != nil && !slices.Equal(together, want) {
		t.Errorf("%s %v: got %q, want %q", c.Format, c.Conf, together, want)
	}
}

func (s textSplit) matches(got [][2]string) bool {
	if s.Hash == "" {
		return len(got) == s.Count && slices.Equal(got, s.Records)
	}
	hash := sha256.New()
	for _, record := range got {
		fmt.Fprintln(hash, record[1])
	}
	keysAreOffsets := s.Start == 0
	return len(got) == s.Count && fmt.Sprintf("%x", hash.Sum(nil)) == s.Hash &&
		(!keysAreOffsets || got[0] == s.First && got[len(got)-1] == s.Last)
}

// unsplit returns what Hadoop reads from the file as one split.
func (c textCase) unsplit(all []textCase) [][2]string {
	conf := maps.Clone(c.Conf)
	delete(conf, property.LinesPerSplit)
	conf[property.MaxSplitSize] = "16777216"
	whole := all[slices.IndexFunc(all, func(other textCase) bool { return maps.Equal(other.Conf, conf) })]
	return whole.Splits[0].Records
}

// differs returns the records of a case in which we differ from Hadoop on purpose.
func (c textCase) differs() [][2]string {
	if c.Conf[property.MaxLineLength] != "" {
		return [][2]string{{"0", "a"}, {"63", "b"}} // the key is the true offset
	}
	separator := c.Conf[property.KeyValueSeparator]
	if len(separator) < 2 {
		return nil
	}
	text, _ := os.ReadFile(filepath.Join("..", "testdata", "vectors", "splits", "key-value.txt"))
	var records [][2]string
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), separator) // it is used whole
		records = append(records, [2]string{key, value})
	}
	return records
}
