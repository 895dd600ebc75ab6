package schema_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/schema"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/writable"
)

func frozen(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(t), "testdata", "formats", "v1", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFrozenJSONLinesMatchTheirFiles(t *testing.T) {
	language, err := schema.Parse(string(frozen(t, "language.schema")))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"stamped", "language"} {
		r, err := seqfile.NewRawReader(bytes.NewReader(frozen(t, name+".seq")), seqfile.ReaderOptions{})
		if err != nil {
			t.Fatal(err)
		}
		h := r.Header()
		for line := range bytes.Lines(frozen(t, name+".jsonl")) {
			var record struct{ Key, Value json.RawMessage }
			key, value, err := r.Borrow()
			if err != nil || json.Unmarshal(line, &record) != nil {
				t.Fatal(name, err)
			}
			checkBothWays(t, h.KeyClass, h.Metadata["marfil.key.schema"], language, key, record.Key)
			checkBothWays(t, h.ValueClass, h.Metadata["marfil.value.schema"], language, value, record.Value)
		}
		if _, _, err := r.Borrow(); err == nil {
			t.Errorf("%s.seq has more records than its JSON Lines", name)
		}
	}
}

func checkBothWays(t *testing.T, name, stored string, given *schema.Schema, data, text []byte) {
	t.Helper()
	class, err := datum.Resolve(name, stored, (*shape.Schema)(given))
	if err != nil || !class.Known() {
		t.Fatal(name, err)
	}
	if got, err := class.NewCoder().AppendJSON(nil, data); !bytes.Equal(got, text) {
		t.Errorf("got  %s, %v\nwant %s", got, err, text)
	}
	if got, err := class.NewCoder().FromJSON(nil, text); !bytes.Equal(got, data) {
		t.Errorf("%s gives %x, %v; want %x", text, got, err, data)
	}
}

func TestTheFrozenStampIsReadIntoAChangedStruct(t *testing.T) {
	type Branch struct {
		Branches []Branch `marfil:"was=Children"`
		Label    string
	}
	type Changed struct {
		When   time.Time
		Added  []string
		Small  int64 `marfil:"was=Int8"`
		Uint64 uint64
		UTF    string
		Tree   *Branch
		Scores map[string]float64
	}
	r, err := seqfile.NewReader[struct{ ID int64 }, Changed](bytes.NewReader(frozen(t, "stamped.seq")), seqfile.ReaderOptions{})
	if err != nil {
		t.Fatal(err)
	}
	want := Changed{
		When: time.Date(2024, 1, 31, 13, 45, 0, 123456789, time.UTC), Small: -8, Uint64: math.MaxUint64, UTF: "🐘\x00",
		Tree: &Branch{Label: "root", Branches: []Branch{{Label: "leaf"}}}, Scores: map[string]float64{"a": 0.5},
	}
	if key, got, err := r.Read(); err != nil || key.ID != 1 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %+v, %v", key, got, err)
	}
}

func TestDescriptorNeedsALayout(t *testing.T) {
	s, err := schema.Parse("class A = {n: i8}")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Descriptor("B"); err == nil {
		t.Error("class B has a descriptor")
	}
	d, err := s.Descriptor("A")
	if err != nil || writable.RawType(d).Compare([]byte{0xff}, []byte{1}) >= 0 {
		t.Errorf("-1 does not sort before 1: %v", err)
	}
}
