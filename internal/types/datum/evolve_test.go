package datum_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/writable"
)

func TestConvert(t *testing.T) {
	for _, c := range []struct{ from, value, to, want string }{
		{"a:i8,b:text", `{"a":1,"b":"x"}`, "a:i8,b:Text", "same"},
		{"first_name:text", `{"first_name":"x"}`, "FirstName:text", "same"},
		{"a:i8,b:i8", `{"a":1,"b":2}`, "b:i8,a:i8", `{"b":2,"a":1}`},
		{"a:i8,b:i8", `{"a":1,"b":2}`, "c was a:i8,d:optional(i8),e:bytes(2),f:list(i8)", `{"c":1,"d":null,"e":"0000","f":[]}`},
		{"a:i8,b:i8", `{"a":1,"b":2}`, "b was a:i8,a:i8", `{"b":2,"a":1}`},
		{"new was old:i8", `{"new":1}`, "old:i16", `{"old":1}`},
		{"a:u32,b:i32,c:f32,d:utf,e:char,f:date", `{"a":4294967295,"b":-1,"c":0.5,"d":"🐘","e":"ñ","f":"2024-01-31"}`,
			"a:vlong,b:f64,c:f64,d:text,e:text,f:timestamp(us)", `{"a":4294967295,"b":-1.0,"c":0.5,"d":"🐘","e":"ñ","f":"2024-01-31T00:00:00Z"}`},
		{"a:nullable(i8),b:i8", `{"a":null,"b":2}`, "a:optional(i8),b:optional(i8)", `{"a":null,"b":2}`},
		{"hive{a:i32,b:list(text)}", `{"a":1,"b":["x"]}`, "b:optional(list(optional(text)))", `{"b":["x"]}`},
		{"type T = {n:i8,k:list(T)} T", `{"n":1,"k":[{"n":2,"k":[]}]}`, "type U = {k:list(U),n:i32} U", `{"k":[{"k":[],"n":2}],"n":1}`},
		{"a:MapWritable", `{"a":{"k":1}}`, "b:MapWritable,a:MapWritable", `{"b":{},"a":{"k":1}}`},

		{"a:{b:list(i64)}", "", "a:{b:list(i32)}", "field a.b[]: i64 does not fit in i32"},
		{"a:i8", "", "a:u64", "field a: i8 does not fit in u64"},
		{"a:i32", "", "a:f32", "field a: i32 does not fit in f32"},
		{"a:i64", "", "a:f64", "does not fit"},
		{"a:f64", "", "a:f32", "does not fit"},
		{"a:text", "", "a:i64", "does not fit"},
		{"a:text", "", "a:utf", "does not fit"},
		{"a:bytes(4)", "", "a:bytes(8)", "does not fit"},
		{"a:i8", "", "a:list(i8)", "does not fit"},
		{"a:timestamp(sqoop)", "", "a:timestamp", "does not fit"},
		{"a:decimal(10,2)", "", "a:decimal(10,1)", "does not fit"},
		{"a:optional(i8)", "", "a:i8", "field a: may be null"},
		{"a:i8", "", "b:i8", "no name in common"},
		{"a:i8", "", "a:i8,b:ObjectWritable", "field b: is new"},
		{"a:map({x:i8,y:i8},i8)", "", "a:map({x:i8},i8)", "field a[key].y: would be lost"},
		{"oneof{a:i8,b:i8}", "", "oneof{a:i8}", "field b: would be lost"},
	} {
		from, to := classOf(t, c.from), classOf(t, c.to)
		got := "same"
		if convert, err := datum.Convert(from, to); err != nil {
			got = err.Error()
		} else if convert != nil {
			data, _ := from.NewCoder().FromJSON(nil, []byte(c.value))
			if data, err = convert(nil, data); err != nil {
				t.Fatalf("%s to %s: %v", c.from, c.to, err)
			}
			got = roundTrip(t, to, data)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s to %s: got %s, want %s", c.from, c.to, got, c.want)
		}
	}
	if _, err := datum.Merge(classOf(t, "a:i8,b:i8"), classOf(t, "a:i8")); err == nil || !strings.Contains(err.Error(), "field b: would be lost") {
		t.Errorf("a merge that drops a field gives %v", err)
	}
}

// boxed lets package writable serialise a type that is made at run time.
type boxed struct{ pointer any }

// unboxInto is where boxed decodes to.
var unboxInto any

func (b boxed) MarshalWritable(out *writable.Encoder)   { out.Value(b.pointer) }
func (b *boxed) UnmarshalWritable(in *writable.Decoder) { in.Value(unboxInto) }

// widenings lists, for each scalar, types that hold all its values.
var widenings = [][]any{
	{int8(0), int16(0), int64(0), float32(0)}, {uint8(0), int16(0), uint32(0)}, {int16(0), int32(0), writable.VInt(0)},
	{int32(0), 0, writable.VLong(0), 0.0}, {uint32(0), int64(0), uint64(0)}, {writable.VInt(0), int32(0)}, {float32(0), 0.0},
	{int64(0), writable.VLong(0)}, {uint64(0)}, {0.0}, {false}, {"", []byte{}}, {writable.UTF(""), ""}, {[]byte{}}, {[3]byte{}}, {time.Time{}},
}

// change is an old type, its successor, and what an old value must become.
type change struct {
	old, new reflect.Type
	carry    func(old, new reflect.Value)
}

func randomChange(r *rand.Rand, depth int) change {
	if depth == 0 || r.IntN(2) == 0 {
		row := widenings[r.IntN(len(widenings))]
		return change{reflect.TypeOf(row[0]), reflect.TypeOf(row[r.IntN(len(row))]), func(old, new reflect.Value) {
			new.Set(old.Convert(new.Type()))
		}}
	}
	inner := randomChange(r, depth-1)
	fresh := func(old reflect.Value) reflect.Value {
		v := reflect.New(inner.new)
		inner.carry(old, v.Elem())
		return v
	}
	switch r.IntN(5) {
	case 0:
		return change{reflect.SliceOf(inner.old), reflect.SliceOf(inner.new), func(old, new reflect.Value) {
			for i := range old.Len() {
				new.Set(reflect.Append(new, fresh(old.Index(i)).Elem()))
			}
		}}.unlessBytes(inner)
	case 1:
		return change{reflect.MapOf(reflect.TypeFor[int16](), inner.old), reflect.MapOf(reflect.TypeFor[int64](), inner.new), func(old, new reflect.Value) {
			new.Set(reflect.MakeMap(new.Type()))
			for key, value := range old.Seq2() {
				new.SetMapIndex(reflect.ValueOf(key.Int()), fresh(value).Elem())
			}
		}}
	case 2:
		if inner.new.Kind() == reflect.Pointer {
			return inner
		}
		if r.IntN(2) == 0 {
			return change{inner.old, reflect.PointerTo(inner.new), func(old, new reflect.Value) { new.Set(fresh(old)) }}
		}
		return change{reflect.PointerTo(inner.old), reflect.PointerTo(inner.new), func(old, new reflect.Value) {
			if !old.IsNil() {
				new.Set(fresh(old.Elem()))
			}
		}}
	}
	return randomStructChange(r, depth-1)
}

// unlessBytes avoids []uint8, which is a byte string and no list.
func (c change) unlessBytes(element change) change {
	if element.old.Kind() == reflect.Uint8 {
		return element
	}
	return c
}

func randomStructChange(r *rand.Rand, depth int) change {
	var old, changed []reflect.StructField
	var carries []func(old, new reflect.Value)
	for i := range 1 + r.IntN(6) {
		c, name := randomChange(r, depth), fmt.Sprint("F", i)
		old = append(old, reflect.StructField{Name: name, Type: c.old})
		field := reflect.StructField{Name: name, Type: c.new}
		switch r.IntN(5) {
		case 0:
			if i > 0 {
				continue
			}
		case 1:
			field.Name, field.Tag = "Renamed"+name, reflect.StructTag(`marfil:"was=`+name+`"`)
		case 2:
			changed = append(changed, reflect.StructField{Name: "Added" + name, Type: randomChange(r, depth).new})
		}
		changed = append(changed, field)
		carries = append(carries, func(old, new reflect.Value) { c.carry(old.Field(i), new.FieldByName(field.Name)) })
	}
	r.Shuffle(len(changed), func(i, j int) { changed[i], changed[j] = changed[j], changed[i] })
	return change{reflect.StructOf(old), reflect.StructOf(changed), func(old, new reflect.Value) {
		for _, carry := range carries {
			carry(old, new)
		}
	}}
}

// fill gives v a random value, in which parts are often equal to those of others.
func fill(r *rand.Rand, v reflect.Value) {
	bits := []uint64{0, 1, r.Uint64(), r.Uint64()}[r.IntN(4)]
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(0, int64(bits)).UTC()))
	case v.CanInt():
		v.SetInt(int64(bits))
	case v.CanUint():
		v.SetUint(bits)
	case v.CanFloat():
		v.SetFloat(float64(int32(bits)) / 8)
	case kind == reflect.Bool:
		v.SetBool(bits == 1)
	case kind == reflect.String:
		v.SetString([]string{"", "a", "a\x00", "\x01", "ｚ", "🐘", strings.Repeat("ñ", 90)}[r.IntN(7)])
	case kind == reflect.Pointer && bits > 0:
		v.Set(reflect.New(v.Type().Elem()))
		fill(r, v.Elem())
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range r.IntN(3) {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(r, key)
			fill(r, value)
			v.SetMapIndex(key, value)
		}
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			fill(r, field)
		}
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), int(bits%3), 2))
		fallthrough
	case kind == reflect.Array:
		for i := range v.Len() {
			fill(r, v.Index(i))
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestRandomStructsEvolve(t *testing.T) {
	box := must(writable.Of[boxed]())
	encode := func(v reflect.Value) []byte { return must(box.Append(nil, &boxed{v.Interface()})) }
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		c := randomStructChange(r, 3)

		var file bytes.Buffer
		stamp := datum.Stamp(&writable.Descriptor{Class: "Sample", GoType: c.old})
		w := must(seqfile.NewRawWriter(&file, "null", "Sample", seqfile.WriterOptions{Metadata: map[string]string{datum.ValueMetadata: stamp}}))
		var want [][]byte
		for range 5 {
			old, changed := reflect.New(c.old), reflect.New(c.new)
			fill(r, old.Elem())
			c.carry(old.Elem(), changed.Elem())
			want = append(want, encode(changed))
			must(0, w.Write(nil, encode(old)))
		}
		must(0, w.Close())

		reader := must(seqfile.NewRawReader(&file, seqfile.ReaderOptions{}))
		stored := must(datum.Resolve("Sample", reader.Header().Metadata[datum.ValueMetadata], nil))
		convert, err := datum.Adapt(stored, &writable.Descriptor{Class: "Sample", GoType: c.new})
		if err != nil {
			t.Fatalf("seed %d: %v to %v: %v", seed, c.old, c.new, err)
		}
		for _, want := range want {
			_, data, err := reader.Borrow()
			if must(0, err); convert != nil {
				data = must(convert(nil, data))
			}
			got := reflect.New(c.new)
			unboxInto = got.Interface()
			if err := box.Decode(nil, data, new(boxed)); err != nil || !bytes.Equal(encode(got), want) {
				t.Fatalf("seed %d: %v to %v: got %x, %v; want %x", seed, c.old, c.new, data, err, want)
			}
		}
	}
}

type everything struct {
	B  bool
	S  string
	U  writable.UTF
	L  writable.UTF8
	P  *everything
	I  []int16
	M  map[string]float32
	V  writable.VInt
	W  writable.VLong
	T  time.Time
	N  writable.Null
	H  writable.MD5Hash
	X  [2]byte
	A  [2]uint64
	Bs []byte
	F  float64
	U8 uint8
}

// TestAStampBehavesAsItsGoType compares each field as the first, so that every
// one gets to decide the order.
func TestAStampBehavesAsItsGoType(t *testing.T) {
	goType := must(writable.Of[everything]())
	stamped := must(datum.Resolve(goType.Class, datum.Stamp(goType.Descriptor), nil))
	d := stamped.Descriptor()
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var x everything
		fill(r, reflect.ValueOf(&x).Elem())
		y := x
		fill(r, reflect.ValueOf(&y).Elem().Field(r.IntN(reflect.TypeOf(y).NumField())))
		a, b := must(goType.Append(nil, &x)), must(goType.Append(nil, &y))
		order := cmp.Compare(goType.Compare(a, b), 0)
		if d.Compare(a, b) != order || bytes.Compare(d.AppendSortKey(nil, a), d.AppendSortKey(nil, b)) != order {
			t.Fatalf("%+v and %+v are ordered differently", x, y)
		}
		got, want := must(d.AppendString(nil, a)), must(goType.AppendString(nil, a))
		if d.Hash(a) != goType.Hash(a) || !bytes.Equal(got, want) || strings.Contains(roundTrip(t, stamped, a), "$hex") {
			t.Fatalf("hash %d, text %s; want %d, %s", d.Hash(a), got, goType.Hash(a), want)
		}
	}
}

func TestWhatIsStamped(t *testing.T) {
	for want, d := range map[string][]*writable.Descriptor{
		"": {
			must(writable.Of[string]()).Descriptor, must(writable.Of[time.Time]()).Descriptor, must(writable.Of[writable.Map]()).Descriptor,
			must(writable.Of[boxed]()).Descriptor, must(writable.Of[struct{ Inner boxed }]()).Descriptor, writable.Opaque("Sample"),
		},
		"version 1; list(text)": {must(writable.Of[[]string]()).Descriptor, datum.ForType("Sample", must(shape.Parse("list(text)")).Root()).Descriptor()},
	} {
		for _, d := range d {
			if got := datum.Stamp(d); got != want {
				t.Errorf("%s is stamped %q, want %q", d.Class, got, want)
			}
		}
	}
}

func TestDecimalsOrderByValue(t *testing.T) {
	class := classOf(t, "decimal")
	var previous []byte
	for _, text := range strings.Fields("-1E30 -10 -9.99 -9.9 -0.01 0 0.00 0.001 0.1 1 1.0 1.05 2 10 123456789012345678901234567890") {
		data := must(class.NewCoder().FromJSON(nil, []byte(`"`+text+`"`)))
		if previous != nil && class.Descriptor().Compare(previous, data) >= 0 {
			t.Errorf("%s does not sort after the number before it", text)
		}
		previous = data
	}
}
