package orc

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// message encodes field numbers and their values in turn.
func message(fields ...any) (out []byte) {
	for i := 0; i < len(fields); i += 2 {
		id := protowire.Number(fields[i].(int))
		switch value := fields[i+1].(type) {
		case int:
			out = protowire.AppendVarint(protowire.AppendTag(out, id, protowire.VarintType), uint64(value))
		case string:
			out = protowire.AppendString(protowire.AppendTag(out, id, protowire.BytesType), value)
		case []byte:
			out = protowire.AppendBytes(protowire.AppendTag(out, id, protowire.BytesType), value)
		}
	}
	return out
}

func typeOf(k kind, fields ...any) []byte { return message(append(fields, 1, int(k))...) }

// unsigned and signed give numbers in the encoding of ORC 0.11.
func unsigned(values ...int64) (out []byte) {
	for run := range slices.Chunk(values, 128) {
		out = append(out, byte(-len(run)))
		for _, n := range run {
			out = binary.AppendUvarint(out, uint64(n))
		}
	}
	return out
}

func signed(values ...int64) []byte {
	values = slices.Clone(values)
	for i, n := range values {
		values[i] = int64(protowire.EncodeZigZag(n))
	}
	return unsigned(values...)
}

type testStream struct {
	column  int
	kind    streamKind
	content []byte
}

// testFile is a file of one stripe, with what real writers seldom or never write.
type testFile struct {
	// types are those after the root, a struct of one column a, unless root is set.
	root    []byte
	types   [][]byte
	rows    int
	streams []testStream
	zone    string
	zlib    bool
	// footer has more fields.
	footer []any
}

func (f testFile) store(content []byte) (stored []byte) {
	if !f.zlib {
		return content
	}
	var packed bytes.Buffer
	w := must(flate.NewWriter(&packed, 1))
	for part := range slices.Chunk(content, 1000) {
		packed.Reset()
		w.Reset(&packed)
		must(w.Write(part))
		must(0, w.Close())
		stored = append(append(stored, binary.LittleEndian.AppendUint32(nil, uint32(2*packed.Len()))[:3]...), packed.Bytes()...)
	}
	return stored
}

func (f testFile) bytes() []byte {
	if f.root == nil {
		f.root = typeOf(kindStruct, 2, 1, 3, "a")
	}
	out, stripeFooter, footer := []byte(magic), message(3, f.zone), message(append(f.footer, 6, f.rows)...)
	for _, s := range f.streams {
		stored := f.store(s.content)
		out, stripeFooter = append(out, stored...), append(stripeFooter, message(1, message(1, int(s.kind), 2, s.column, 3, len(stored)))...)
	}
	for _, t := range append([][]byte{f.root}, f.types...) {
		stripeFooter, footer = append(stripeFooter, message(2, message(1, directV1))...), append(footer, message(4, t)...)
	}
	stripeFooter = f.store(stripeFooter)
	footer = f.store(append(footer, message(3, message(1, len(magic), 3, len(out)-len(magic), 4, len(stripeFooter), 5, f.rows))...))
	postscript := message(1, len(footer), 8000, magic)
	if f.zlib {
		postscript = append(postscript, message(2, 1, 3, 1000)...)
	}
	return slices.Concat(out, stripeFooter, footer, postscript, []byte{byte(len(postscript))})
}
