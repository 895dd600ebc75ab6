package avro_test

import (
	"bytes"
	"math/big"
	"testing"
	"time"

	library "github.com/twmb/avro"

	_ "github.com/marfil/marfil/internal/format/avro"
	"github.com/marfil/marfil/internal/types/seqclass"
)

func TestASequenceFilesHeaderDescribesItsAvroValues(t *testing.T) {
	const schema = `{"type":"record","name":"R","fields":[
		{"name":"s","type":["null","string"]}, {"name":"u","type":["int","null","double"]},
		{"name":"e","type":{"type":"enum","name":"E","symbols":["A","B"]}}, {"name":"m","type":{"type":"map","values":{"type":"array","items":"float"}}},
		{"name":"d","type":{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}},
		{"name":"t","type":{"type":"long","logicalType":"timestamp-micros"}}, {"name":"next","type":["null","R"]}]}`
	const want = `{"s":"x","u":{"tag":1,"field0":null,"field1":2.5},"e":"B","m":{"k":[1.5]},"d":"-12.50","t":"2024-01-31T00:00:00Z","next":null}`
	parsed, err := library.Parse(schema)
	if err != nil {
		t.Fatal(err)
	}
	data, err := parsed.Encode(map[string]any{
		"s": "x", "u": 2.5, "e": "B", "m": map[string]any{"k": []float32{1.5}}, "d": big.NewRat(-25, 2),
		"t": time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC), "next": nil,
	})
	if err != nil {
		t.Fatal(err)
	}
	const wrapper = "org.apache.avro.mapred.AvroValue"
	_, side := seqclass.Given{}.Sides("long", wrapper, map[string]string{"avro.value.schema": schema})
	for range 2 { // the second time, from the stored schema
		class, err := side.Resolve()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := class.NewCoder().AppendJSON(nil, data); string(got) != want {
			t.Errorf("got %s, %v", got, err)
		}
		if got, err := class.NewCoder().FromJSON(nil, []byte(want)); !bytes.Equal(got, data) {
			t.Errorf("wrote %x, %v; want %x", got, err, data)
		}
		side = seqclass.Side{Class: wrapper, Stored: class.Stored()}
	}
}
