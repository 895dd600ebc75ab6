package gen_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/gen"
	"github.com/marfil/marfil/internal/types/javatext"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

var (
	leaves = strings.Fields(`bool i8 u8 i16 u16 char i32 u32 i64 u64 vint vlong uleb f32 f64 text utf bytes decimal UTF8 MD5Hash
		timestamp timestamp(s) timestamp(us) timestamp(ns) timestamp(sqoop) timestamp(s_ns) date(days)`)
	lengths = strings.Fields("i32 i32 i32 vint vlong u8 i8 i16 u16 uleb i64 i32? vint? 2")
	// These are awkward in one language or the other.
	fieldNames = strings.Fields(`a id type class Class out in other order hash org java_class string utf 2nd "名前" "unit-price"`)
)

func randomSchema(r *rand.Rand, depth int) string {
	inner := func() string { return randomSchema(r, r.IntN(depth)) }
	switch choice := r.IntN(6); {
	case depth == 0 && choice == 0:
		return pick(r, "text", "bytes") + "(" + pick(r, lengths...) + ")"
	case depth == 0:
		return pick(r, leaves...)
	case choice == 0:
		return "list(" + pick(r, lengths...) + "," + inner() + ")"
	case choice == 1:
		return "map(" + pick(r, lengths[:len(lengths)-1]...) + "," + inner() + "," + inner() + ")"
	case choice == 2:
		return pick(r, "optional", "nullable") + "(" + inner() + ")"
	}
	var fields []string
	for _, i := range r.Perm(len(fieldNames))[:1+r.IntN(5)] {
		fields = append(fields, fieldNames[i]+":"+inner())
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// randomClasses are named after classes that generated code needs itself, at first.
func randomClasses(t *testing.T, n int) (classes []gen.Class) {
	texts := []string{
		"type T = {n:i8,kids:list(T),next:nullable(T)}; T",
		"type L = list(vint,L); type M = list(M); l:L,m:M",
		"type Integer = {n:list(i32)}; a:Integer,b:list(Integer),c:{},d:null",
		"m:map(text,optional(utf)),k:map({a:vint},list(vlong)),o:optional(optional(i8)),s:list(utf)",
	}
	for _, leaf := range leaves {
		texts = append(texts, fmt.Sprintf("a:%s,b:nullable(%[1]s),c:map(%[1]s,%[1]s)", leaf), leaf)
	}
	for r := rand.New(rand.NewPCG(1, 2)); len(texts) < n; {
		texts = append(texts, randomSchema(r, 3))
	}
	for i, text := range texts {
		name := fmt.Sprint("sample.C", i)
		if i < 4 {
			name = "sample." + []string{"Text", "List", "String", "Map"}[i]
		}
		classes = append(classes, gen.Class{Name: name, Type: parse(t, text)})
	}
	return classes
}

func parse(t *testing.T, text string) *shape.Type {
	t.Helper()
	s, err := shape.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s.Root()
}

func appendInteger(dst []byte, kind shape.Kind, n int64) []byte {
	switch kind {
	case shape.VInt:
		return writable.AppendVLong(dst, int64(int32(n)))
	case shape.VLong:
		return writable.AppendVLong(dst, n)
	case shape.ULEB:
		return binary.AppendUvarint(dst, uint64(n))
	}
	return append(dst, binary.BigEndian.AppendUint64(nil, uint64(n))[8-kind.Width():]...)
}

// appendRandom appends a value in the one form that writers give it.
func appendRandom(r *rand.Rand, dst []byte, t *shape.Type, depth int) []byte {
	n := pick[int64](r, 0, 0, 1, -1, 200, math.MinInt64, int64(r.Uint64()))
	switch t.Kind {
	case shape.Bool:
		return append(dst, byte(n&1))
	case shape.F32:
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(n%1000)/4))
	case shape.F64:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(float64(n%1000)/10))
	case shape.Decimal:
		dst = appendInteger(dst, shape.I32, r.Int64N(3))
		return pick(r, appendInteger(append(slices.Clip(dst), 1), shape.I64, n%1e6), append(dst, "\x00\x15-12345678901234567890"...))
	case shape.Timestamp, shape.Date:
		return appendTime(dst, t.Unit, n%1e6)
	case shape.UTF:
		dst, _ = javatext.AppendUTF(dst, pick(r, "", "a", "a\x00", "ｚ", "🐘"), t.Class != "")
		return dst
	case shape.Struct:
		for _, f := range t.Fields {
			dst = appendRandom(r, dst, f.Type, depth+1)
		}
		return dst
	case shape.Optional:
		present := depth < 6 && r.IntN(3) > 0
		if dst = append(dst, 0); present != t.TrueIsNull {
			dst[len(dst)-1] = 1
		}
		if present {
			return appendRandom(r, dst, t.Elem, depth+1)
		}
		return dst
	case shape.Text, shape.Bytes, shape.List, shape.Map:
		return appendSized(r, dst, t, depth)
	}
	return appendInteger(dst, t.Kind, n)
}

func appendTime(dst []byte, unit shape.Unit, n int64) []byte {
	switch unit {
	case shape.Days:
		return appendInteger(dst, shape.I32, n%1e5)
	case shape.Sqoop:
		return appendInteger(appendInteger(dst, shape.I64, 1000*n+120), shape.I32, 120_000_010)
	case shape.SecondsNanos:
		return appendInteger(appendInteger(dst, shape.I64, n), shape.I32, 500)
	}
	return appendInteger(dst, shape.I64, n)
}

func appendSized(r *rand.Rand, dst []byte, t *shape.Type, depth int) []byte {
	if t.Len.Nullable && r.IntN(3) == 0 {
		return appendInteger(dst, t.Len.Prefix, -1)
	}
	n := t.Len.Fixed
	if n == 0 && depth < 6 {
		n = r.IntN(3)
	}
	items := make([][]byte, n)
	for i := range items {
		switch t.Kind {
		case shape.List:
			items[i] = appendRandom(r, nil, t.Elem, depth+1)
		case shape.Map:
			items[i] = appendRandom(r, nil, t.Key, depth+1)
		default:
			items[i] = []byte{pick[byte](r, 'a', 'b')}
		}
	}
	if t.Kind == shape.Map {
		compare := datum.ForType("", t.Key).Descriptor().Compare
		slices.SortFunc(items, compare)
		items = slices.CompactFunc(items, func(a, b []byte) bool { return compare(a, b) == 0 })
		for i := range items {
			items[i] = appendRandom(r, items[i], t.Elem, depth+1)
		}
	}
	return append(appendInteger(dst, t.Len.Prefix, int64(len(items))), slices.Concat(items...)...)
}
