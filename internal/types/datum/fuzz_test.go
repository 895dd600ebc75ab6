package datum_test

import (
	"bytes"
	"testing"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// exercise demands that any bytes give an error or a JSON form that loses
// nothing, and that any JSON gives an error or bytes that can be read.
func exercise(t *testing.T, class *datum.Class, data []byte) {
	class.Limits = datum.Limits{Size: 1 << 16, Items: 1 << 12}
	d := class.Descriptor()
	if d.Hash(data); d.Compare(data, data) != 0 {
		t.Fatalf("%x differs from itself", data)
	}
	if made, err := class.NewCoder().FromJSON(nil, data); err == nil && class.Type.Class != "" {
		roundTrip(t, class, made)
	}
	if _, err := class.NewCoder().Decode(data); err != nil {
		return
	}
	roundTrip(t, class, data)
	coder := class.NewCoder()
	coder.BytesAsText = true
	if _, err := coder.AppendText(nil, data); err != nil {
		t.Fatalf("%x decodes, but does not print: %v", data, err)
	}
}

var fuzzedClasses = []string{
	hbaseResult, vector, crawlDatum, content, parseText, parseData, typedBytes, "org.apache.nutch.protocol.ProtocolStatus",
	"MapWritable", "ObjectWritable", "ArrayPrimitiveWritable",
}

func FuzzDecoders(f *testing.F) {
	for i, name := range fuzzedClasses {
		for _, seed := range append(forms, decoderForms...) {
			if seed.schema == name {
				f.Add(uint8(i), unhex(f, seed.data))
				f.Add(uint8(i), []byte(seed.json))
			}
		}
	}
	f.Add(uint8(9), unhex(f, "0002'[I' 00000001 0003'int' 00000001"))
	f.Add(uint8(10), unhex(f, "0004'char' 00000001 0061"))
	f.Fuzz(func(t *testing.T, class uint8, data []byte) {
		exercise(t, classOf(t, fuzzedClasses[int(class)%len(fuzzedClasses)]), data)
	})
}

func FuzzSchemas(f *testing.F) {
	for i, seed := range forms {
		f.Add(seed.schema, forms[max(i-1, 0)].schema, unhex(f, seed.data))
		f.Add(seed.schema, seed.schema, []byte(seed.json))
	}
	f.Fuzz(func(t *testing.T, old, changed string, data []byte) {
		var classes []*datum.Class
		for _, text := range []string{old, changed} {
			s, err := shape.Parse(text)
			if err != nil {
				return
			}
			class, _ := datum.Resolve("Sample", "", s)
			exercise(t, class, data)
			classes = append(classes, class)
		}
		if convert, err := datum.Convert(classes[0], classes[0]); convert != nil || err != nil {
			t.Fatalf("%s is not the same as itself: %v", old, err)
		}
		convert, err := datum.Convert(classes[0], classes[1])
		if err != nil || convert == nil {
			return
		}
		if converted, err := convert([]byte("kept"), data); !bytes.HasPrefix(converted, []byte("kept")) {
			t.Fatalf("converting changed what it appended to: %q, %v", converted, err)
		}
	})
}
