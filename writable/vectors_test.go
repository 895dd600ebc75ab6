package writable_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/writable"
)

type persona struct{ Name, Surname1, Surname2 string }

func (persona) JavaClass() string { return "PersonaWritableComparable" }

func (p persona) Hash() int32 {
	return 163 * (writable.HashText(p.Name) + writable.HashText(p.Surname1) + writable.HashText(p.Surname2))
}

type intArray struct{ Values writable.Array[int32] }

func (intArray) JavaClass() string { return "IntArrayWritable" }

type textArray struct{ Values writable.Array[string] }

func (textArray) JavaClass() string { return "TextArrayWritable" }

type intTwoDArray struct{ Rows writable.TwoDArray[int32] }

func (intTwoDArray) JavaClass() string { return "IntTwoDArrayWritable" }

type intTextBytes struct {
	Value writable.Generic[struct {
		Int   *int32
		Text  *string
		Bytes *[]byte
	}]
}

func (intTextBytes) JavaClass() string { return "IntTextBytesGenericWritable" }

func init() {
	for _, err := range []error{
		writable.Register[persona](), writable.Register[intArray](), writable.Register[textArray](),
		writable.Register[intTwoDArray](), writable.Register[intTextBytes](),
	} {
		if err != nil {
			panic(err)
		}
	}
}

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

type valueVector struct {
	Class                      string
	Value                      *string
	Hex                        hexBytes
	HashCode                   *int32
	ToString, ToStringShortest *string
	Partition3, Partition7     int32
}

func readVectors[V any](t testing.TB, name string) (vectors []V) {
	data, err := os.ReadFile(testenv.Vectors(t, name))
	if err != nil {
		t.Fatal(err)
	}
	for lines := json.NewDecoder(bytes.NewReader(data)); lines.More(); {
		var v V
		if err := lines.Decode(&v); err != nil {
			t.Fatal(err)
		}
		vectors = append(vectors, v)
	}
	return vectors
}

func forClass(t testing.TB, class string) *writable.Descriptor {
	t.Helper()
	d, ok := writable.ForClass(class)
	if !ok {
		t.Fatalf("no descriptor for %s", class)
	}
	return d
}

func of[T any](t testing.TB) *writable.Type[T] {
	t.Helper()
	typ, err := writable.Of[T]()
	if err != nil {
		t.Fatal(err)
	}
	return typ
}

func encode[T any](t testing.TB, v T) []byte {
	t.Helper()
	data, err := of[T](t).Append(nil, &v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// boxed writes whatever its pointer points to, for types known only at run time.
type boxed struct{ pointer any }

func (b boxed) MarshalWritable(out *writable.Encoder)   { out.Value(b.pointer) }
func (b *boxed) UnmarshalWritable(in *writable.Decoder) { in.Value(b.pointer) }

func TestValuesMatchHadoop(t *testing.T) {
	for i, v := range readVectors[valueVector](t, "writables.jsonl") {
		t.Run(fmt.Sprint(i+1), func(t *testing.T) {
			d := forClass(t, v.Class)
			text, err := d.AppendString(nil, v.Hex)
			if want := cmp.Or(v.ToStringShortest, v.ToString); err != nil || want != nil && string(text) != *want {
				t.Errorf("%s %x prints as %q, %v", v.Class, v.Hex, text, err)
			}
			if h := d.Hash(v.Hex); v.HashCode != nil &&
				(h != *v.HashCode || h&math.MaxInt32%3 != v.Partition3 || h&math.MaxInt32%7 != v.Partition7) {
				t.Errorf("%s %x hashes to %d, want %d", v.Class, v.Hex, h, *v.HashCode)
			}
			checkGoValue(t, d, v)
			for n := range min(len(v.Hex), 300) {
				if d.Check(v.Hex[:n]) == nil {
					t.Fatalf("%s accepts the first %d bytes of %x", v.Class, n, v.Hex)
				}
			}
			if d.Check(append(v.Hex, 0)) == nil {
				t.Errorf("%s accepts a byte after %x", v.Class, v.Hex)
			}
		})
	}
}

func checkGoValue(t *testing.T, d *writable.Descriptor, v valueVector) {
	pointer := reflect.New(d.GoType)
	if err := d.DecodeAny(v.Hex, pointer.Interface()); err != nil {
		t.Fatal(err)
	}
	if got, ok := spell(pointer.Elem(), v.Value); ok && got != *v.Value {
		t.Errorf("%s %x decodes to %q, want %q", v.Class, v.Hex, got, *v.Value)
	}
	again := encode(t, boxed{pointer.Interface()})
	// A map numbers its own classes in the order of Java's puts, which is not stored.
	if strings.HasSuffix(v.Class, "MapWritable") && v.Hex[0] > 1 {
		second := reflect.New(d.GoType)
		if err := d.DecodeAny(again, second.Interface()); err != nil || !reflect.DeepEqual(second.Interface(), pointer.Interface()) {
			t.Errorf("%s comes back as %v, %v", v.Class, second.Elem(), err)
		}
	} else if !bytes.Equal(again, v.Hex) {
		t.Errorf("%s %x is written back as %x", v.Class, v.Hex, again)
	}
}

// spell writes a scalar as the vectors do.
func spell(v reflect.Value, want *string) (string, bool) {
	switch {
	case want == nil:
	case v.CanInt() || v.Kind() == reflect.String || v.Kind() == reflect.Bool:
		return fmt.Sprint(v), true
	case v.CanFloat():
		if f, _ := strconv.ParseFloat(*want, v.Type().Bits()); fmt.Sprint(f) == fmt.Sprint(v.Float()) {
			return *want, true
		}
		return fmt.Sprint(v), true
	case v.Kind() == reflect.Array || v.Type() == reflect.TypeFor[[]byte]():
		return hex.EncodeToString(v.Bytes()), true
	}
	return "", false
}

func TestOrderMatchesHadoop(t *testing.T) {
	for _, v := range readVectors[struct {
		Class          string
		A, B           hexBytes
		Raw, CompareTo int
	}](t, "compare.jsonl") {
		d := forClass(t, v.Class)
		byKey := bytes.Compare(d.AppendSortKey(nil, v.A), d.AppendSortKey(nil, v.B))
		if got := d.Compare(v.A, v.B); got != v.Raw || got != v.CompareTo || byKey != v.Raw {
			t.Errorf("%s %x against %x: Compare %d, sort keys %d, want %d", v.Class, v.A, v.B, got, byKey, v.Raw)
		}
	}
}
