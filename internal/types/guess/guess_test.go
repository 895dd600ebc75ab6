package guess_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/types/guess"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func put[T any](dst []byte, v T) []byte {
	t, err := writable.Of[T]()
	if err == nil {
		dst, err = t.Append(dst, &v)
	}
	if err != nil {
		panic(err)
	}
	return dst
}

var words = strings.Fields("the a of río Zebra sabana colmillo Peñalba elephant herd water 象 map reduce Madrid O'Neil x")

func randomStrings(r *rand.Rand) func() string {
	sentence := func(n int) (s string) {
		for range n {
			s += pick(r, words...) + " "
		}
		return strings.TrimSpace(s)
	}
	return pick(r,
		func() string { return sentence(1) },
		func() string { return sentence(r.IntN(4)) },
		func() string { return sentence(1 + r.IntN(60)) },
		func() string { return sentence(60 + r.IntN(60)) },
		func() string { return pick(r, "ES", "FR", "US") },
		func() string { return pick(r, "", "", "", "n/a") },
		func() string { return fmt.Sprintf("user-%06d", r.IntN(5000)) },
		func() string { return fmt.Sprintf("2024-%02d-%02d", 1+r.IntN(12), 1+r.IntN(28)) },
		func() string { return fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64()) },
		func() string { return fmt.Sprintf("https://example.com/%s?id=%d", pick(r, words...), r.IntN(1000)) },
	)
}

// randomIntegers draws counts, ids, times or hashes that fit in so many bits.
func randomIntegers(r *rand.Rand, bits int) func() int64 {
	var next int64
	choices := []func() int64{
		func() int64 { return r.Int64N(100) },
		func() int64 { return r.Int64N(5) },
		func() int64 { return r.Int64N(101) - 50 },
		func() int64 { return int64(r.Uint64()) >> (64 - bits) },
	}
	if bits >= 16 {
		choices = append(choices, func() int64 { next++; return next }, func() int64 { return 1950 + r.Int64N(70) })
	}
	if bits >= 32 {
		choices = append(choices, func() int64 { return r.Int64N(1e6) }, func() int64 { return int64(math.Exp(15 * r.Float64())) },
			func() int64 { return 1.6e9 + r.Int64N(1e8) })
	}
	if bits == 64 {
		choices = append(choices, func() int64 { return 1.6e12 + r.Int64N(1e11) })
	}
	return pick(r, choices...)
}

func randomFloats(r *rand.Rand) func() float64 {
	return pick(r, r.Float64,
		func() float64 { return 100 * r.NormFloat64() },
		func() float64 { return float64(r.IntN(100000)) / 100 },
		func() float64 { return float64(r.IntN(11)) / 2 },
	)
}

// randomColumn returns a function that appends a realistic value of the kind.
func randomColumn(r *rand.Rand, kind shape.Kind) func([]byte) []byte {
	text, float, size := randomStrings(r), randomFloats(r), pick(r, 0, 16)
	integer := randomIntegers(r, map[shape.Kind]int{shape.I8: 8, shape.I16: 16, shape.I32: 32, shape.VInt: 32, shape.I64: 64, shape.VLong: 64}[kind])
	return map[shape.Kind]func([]byte) []byte{
		shape.Bool:  func(b []byte) []byte { return put(b, r.IntN(3) == 0) },
		shape.I8:    func(b []byte) []byte { return put(b, int8(integer())) },
		shape.I16:   func(b []byte) []byte { return put(b, int16(integer())) },
		shape.I32:   func(b []byte) []byte { return put(b, int32(integer())) },
		shape.I64:   func(b []byte) []byte { return put(b, integer()) },
		shape.VInt:  func(b []byte) []byte { return writable.AppendVLong(b, integer()) },
		shape.VLong: func(b []byte) []byte { return writable.AppendVLong(b, integer()) },
		shape.F32:   func(b []byte) []byte { return put(b, float32(float())) },
		shape.F64:   func(b []byte) []byte { return put(b, float()) },
		shape.Text:  func(b []byte) []byte { return put(b, text()) },
		shape.UTF:   func(b []byte) []byte { return put(b, writable.UTF(text())) },
		shape.Bytes: func(b []byte) []byte { return put(b, noise(r, max(size, r.IntN(33-2*size)))) },
	}[kind]
}

func noise(r *rand.Rand, n int) (b []byte) {
	for len(b) < n {
		b = binary.BigEndian.AppendUint64(b, r.Uint64())
	}
	return b[:n]
}

var flatKinds = []shape.Kind{
	shape.Bool, shape.I8, shape.I16, shape.I32, shape.I64, shape.F32, shape.F64,
	shape.VInt, shape.VLong, shape.Text, shape.UTF, shape.Bytes,
}

func randomClass(r *rand.Rand) (kinds []shape.Kind, records [][]byte) {
	records = make([][]byte, pick(r, 30, 100, 1000))
	for range 1 + r.IntN(8) {
		kinds = append(kinds, pick(r, flatKinds...))
		appendValue := randomColumn(r, kinds[len(kinds)-1])
		for i := range records {
			records[i] = appendValue(records[i])
		}
	}
	return kinds, records
}

// stringsOf reads a record by a flat layout without the package's help, and
// lists the kind and place of each string. It panics if the layout does not fit.
func stringsOf(kinds []shape.Kind, record []byte) (found []string) {
	at := 0
	for _, kind := range kinds {
		size := kind.Width()
		switch kind {
		case shape.VInt, shape.VLong:
			_, size, _ = writable.ReadVLong(record[at:])
		case shape.Text:
			length, prefix, _ := writable.ReadVLong(record[at:])
			size = prefix + int(length)
		case shape.UTF:
			size = 2 + int(binary.BigEndian.Uint16(record[at:]))
		case shape.Bytes:
			size = 4 + int(binary.BigEndian.Uint32(record[at:]))
		}
		if kind == shape.Text || kind == shape.UTF || kind == shape.Bytes {
			found = append(found, fmt.Sprint(kind, at))
		}
		at += size
	}
	if at != len(record) {
		panic(fmt.Sprintf("%v consumes %d bytes of %x", kinds, at, record))
	}
	return found
}

func TestRandomFlatClasses(t *testing.T) {
	const classes = 200
	rightStrings, rightFields := 0, 0
	for seed := range uint64(classes) {
		kinds, records := randomClass(rand.New(rand.NewPCG(seed, 6)))
		result, ok := guess.Layout(records)
		if !ok {
			t.Errorf("seed %d: nothing fits %v", seed, kinds)
			continue
		}
		var guessed []shape.Kind
		for _, f := range result.Type.Fields {
			guessed = append(guessed, f.Type.Kind)
		}
		right := true
		for _, record := range records {
			right = slices.Equal(stringsOf(guessed, record), stringsOf(kinds, record)) && right
		}
		if right {
			rightStrings++
		} else {
			t.Logf("seed %d: %v is taken for %v", seed, kinds, guessed)
		}
		if slices.Equal(guessed, kinds) {
			rightFields++
		}
	}
	t.Logf("of %d classes, %d have the right strings and %d every type right", classes, rightStrings, rightFields)
	if rightStrings < classes*9/10 {
		t.Error("fewer than 90% have the right strings")
	}
}

func recordsOf[T any](n int, build func(r *rand.Rand) T) (records [][]byte) {
	r := rand.New(rand.NewPCG(1, 2))
	for range n {
		records = append(records, put(nil, build(r)))
	}
	return records
}

func wantLayout(t *testing.T, records [][]byte, want string) guess.Result {
	t.Helper()
	result, ok := guess.Layout(records)
	if !ok || result.Type.String() != want {
		t.Errorf("got %v, want %s", result.Type, want)
	}
	return result
}

func TestListsAndOptionalFields(t *testing.T) {
	type order struct {
		ID    int32
		Note  *string
		Tags  []string
		Stock map[string]float64
	}
	wantLayout(t, recordsOf(200, func(r *rand.Rand) order {
		o := order{ID: r.Int32N(5000), Note: pick(r, nil, new("fragile")), Tags: words[:r.IntN(4)], Stock: map[string]float64{}}
		for range r.IntN(3) {
			o.Stock[pick(r, words...)] = 10 * r.Float64()
		}
		return o
	}), "f1:i32,f2:optional(text),f3:list(text),f4:map(text,f64)")
	wantLayout(t, recordsOf(50, func(r *rand.Rand) (vector []float32) {
		for range 100 {
			vector = append(vector, float32(r.NormFloat64()))
		}
		return vector
	}), "f1:list(f32)")
}

func TestBlobsThatAreMostlyZeros(t *testing.T) {
	type tile struct {
		Pixels []byte
		Name   string
	}
	wantLayout(t, recordsOf(3, func(r *rand.Rand) tile {
		pixels := make([]byte, 100_000)
		for i := 0; i < len(pixels); i += 1 + r.IntN(9) {
			pixels[i] = byte(r.IntN(4))
		}
		return tile{pixels, "sabana"}
	}), "f1:bytes,f2:text")
}

func TestARareRecordCorrectsTheGuess(t *testing.T) {
	records := recordsOf(5000, func(r *rand.Rand) writable.VInt { return writable.VInt(r.IntN(100)) })
	records[4321] = put(nil, writable.VInt(1000))
	wantLayout(t, records, "f1:vint")
}

func TestDoubtsAreStated(t *testing.T) {
	result := wantLayout(t, recordsOf(10, (*rand.Rand).Uint64), "f1:i64")
	if len(result.Doubts) != 2 || !strings.Contains(result.Doubts[0], "only 10") || result.Doubts[1] != "f1: an i64, or two i32s" {
		t.Errorf("got %q", result.Doubts)
	}
	wantLayout(t, [][]byte{{}, {}}, "null")
}

func TestNothingFitsNoise(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var binary, prose [][]byte
	for range 100 {
		binary = append(binary, noise(r, 20+r.IntN(3000)))
		prose = append(prose, []byte(strings.Repeat("some plain words ", 100+r.IntN(100))))
	}
	for _, records := range [][][]byte{binary, prose, nil} {
		if result, ok := guess.Layout(records); ok {
			t.Errorf("got %s", result.Type)
		}
	}
}
