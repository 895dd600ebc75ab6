// Package types_test has real Hadoop read the Go structs that a job wrote.
package types_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/testing/hadooptest"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/marfiltest"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/writable"
)

const records, reducers = 2000, 5

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// word has strings that Java's String and Hadoop's Text order differently.
func word(r *rand.Rand) string { return pick(r, "", "a", "ab", "a\x00", "Peñalba", "ｚ", "🐘") }

// runJob sorts random records into SequenceFiles, and returns their folder.
func runJob[K, V any](t *testing.T, build func(r *rand.Rand) (K, V)) string {
	t.Helper()
	testenv.Real(t, "Java and Hadoop's jars")
	r, all := rand.New(rand.NewPCG(1, 2)), make([]marfiltest.Record[K, V], records)
	for i := range all {
		all[i].Key, all[i].Value = build(r)
	}
	dir := filepath.Join(t.TempDir(), "out")
	job := marfil.Write(marfil.Sort(marfiltest.Records(all...)), output.Seq(dir))
	if _, err := marfil.Run(t.Context(), job, marfil.Options{Reducers: reducers, NoFsync: true}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func command(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, status := testenv.RunMarfil(t, args...)
	if status != 0 {
		t.Fatalf("marfil %s: %s", args, stderr)
	}
	return stdout
}

// checkInJava has Hadoop check each record's partition, order and bytes with the
// given classes, and returns the records as it prints them.
func checkInJava(t *testing.T, dir string, classes ...string) []string {
	t.Helper()
	for i := range reducers {
		if info, err := os.Stat(filepath.Join(dir, fmt.Sprintf("part-r-%05d", i))); err != nil || info.Size() < 1000 {
			t.Fatalf("part %d is nearly empty, so it would prove little: %v", i, err)
		}
	}
	text := hadooptest.New(t, append(classes, "testdata/CheckParts.java")...).Run(t, "CheckParts", dir, fmt.Sprint(reducers))
	lines := slices.Collect(strings.Lines(string(text)))
	if len(lines) != records {
		t.Fatalf("Hadoop read %d records, want %d", len(lines), records)
	}
	return lines
}

func compareLines(t *testing.T, java, ours []string) {
	t.Helper()
	for i := range java {
		if java[i] != ours[i] {
			t.Fatalf("record %d is\n%q in Java, and\n%q in Go", i, java[i], ours[i])
		}
	}
}

type Place struct {
	Town string `marfil:"town,utf"`
	Zone uint8
}

type Shipment struct {
	From    Place
	To      *Place
	Express bool
	Weight  float64
	Stops   []string
	Limits  map[string]int16
	Code    [2]byte
	Serial  uint64
}

type Parcel struct {
	Label  string
	Count  int `marfil:",vint"`
	Price  float32
	Sent   time.Time
	Photo  []byte
	Size   [2]int32
	Inside []Parcel
}

func randomParcel(r *rand.Rand) Parcel {
	p := Parcel{
		Label: word(r), Count: int(r.Uint64()) >> r.IntN(64), Price: float32(r.IntN(1e5)) / 100,
		Sent:  time.Unix(r.Int64N(4e9)-2e9, pick[int64](r, 0, 5e8, 123456789)),
		Photo: []byte(word(r)), Size: [2]int32{r.Int32(), -1},
	}
	for r.IntN(4) == 0 {
		p.Inside = append(p.Inside, randomParcel(r))
	}
	return p
}

func randomShipment(r *rand.Rand) Shipment {
	// Few values in the first fields, so that the later ones decide the order too.
	s := Shipment{
		From: Place{pick(r, "ｚ", "🐘"), pick[uint8](r, 1, 200)}, To: pick(r, nil, nil, nil, &Place{Town: word(r)}),
		Express: r.IntN(2) == 0, Weight: pick(r, 0, math.Copysign(0, -1), math.NaN(), -0.1),
		Stops: pick(r, nil, nil, []string{word(r)}, []string{"a", word(r)}), Limits: map[string]int16{},
		Code: [2]byte{pick[byte](r, 1, 255)}, Serial: r.Uint64(),
	}
	for r.IntN(3) == 0 {
		s.Limits[word(r)] = pick[int16](r, -1, 1)
	}
	return s
}

func TestGeneratedClassesReadNestedStructs(t *testing.T) {
	dir := runJob(t, func(r *rand.Rand) (Shipment, Parcel) { return randomShipment(r), randomParcel(r) })
	sources := strings.Fields(command(t, "gen", "--java", "--out", t.TempDir(), dir))
	java := checkInJava(t, dir, sources...)
	compareLines(t, java, slices.Collect(strings.Lines(command(t, "cat", dir))))
}

// Visit mirrors testdata/Visit.java.
type Visit struct {
	Site string `marfil:",utf"`
	Time int64
	Page int32
}

func (Visit) JavaClass() string { return "com.example.Visit" }

func (v Visit) Hash() int32 {
	hash := 31 + writable.HashUTF(v.Site)
	hash = 31*hash + int32(v.Time^v.Time>>32)
	return 31*hash + v.Page
}

func (v Visit) Compare(other Visit) int {
	return cmp.Or(writable.CompareUTF(v.Site, other.Site), cmp.Compare(other.Time, v.Time), cmp.Compare(v.Page, other.Page))
}

func TestHandWrittenClassAgreesWithItsMirror(t *testing.T) {
	dir := runJob(t, func(r *rand.Rand) (Visit, string) {
		v := Visit{word(r), pick(r, -1, 0, 1.7e12+r.Int64N(1e11)), r.Int32N(100) - 50}
		return v, fmt.Sprintf("%s@%d#%d", v.Site, v.Time, v.Page)
	})
	for _, line := range checkInJava(t, dir, "testdata/Visit.java") {
		if key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); key != value {
			t.Fatalf("Java reads %q as %q", value, key)
		}
	}
}
