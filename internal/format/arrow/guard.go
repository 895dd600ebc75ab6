package arrow

import (
	"errors"
	"fmt"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/marfil/marfil/internal/conf/bytesize"
)

// The library allocates the counts and sizes that a file claims, and follows its
// fields to any depth. This file checks them first.

// survive turns into an error the panic with which damaged data is met.
func survive(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("damaged: %v", cause)
		}
	}()
	return do()
}

func overLimit(what string, size int64, limit int) error {
	return fmt.Errorf("%s claims %d bytes, over the limit of %v (raise it with --max-decompressed-size)", what, size, bytesize.Size(limit))
}

// table is a table of FlatBuffers. Its methods take a field's number, and panic on damage.
type table struct{ flatbuffers.Table }

// The numbers of the fields that are checked.
const (
	messageKind, messageHeader, messageBodySize, messageMetadata = 1, 2, 3, 4
	footerSchema, footerDictionaries, footerBatches              = 1, 2, 3
	schemaFields, schemaMetadata                                 = 1, 2
	fieldName, fieldKind, fieldType, fieldChildren, fieldMeta    = 0, 2, 3, 5, 6
	batchBuffers, batchCompression, batchVariadicCounts          = 2, 3, 4
	dictionaryBatch, unionIDs                                    = 1, 1

	kindSchema, kindDictionary, kindUnion = 1, 2, 14
)

func rootOf(data []byte) table {
	return table{flatbuffers.Table{Bytes: data[:len(data):len(data)], Pos: flatbuffers.GetUOffsetT(data)}}
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (t table) at(field int) flatbuffers.UOffsetT { return flatbuffers.UOffsetT(t.Offset(slot(field))) }

func (t table) follow(offset flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(offset)}}
}

func (t table) child(field int) table { return t.follow(t.Pos + t.at(field)) }

// vector returns the bytes of a vector whose elements have a size.
func (t table) vector(field, size int) []byte {
	if t.at(field) == 0 {
		return nil
	}
	return t.Bytes[t.Vector(t.at(field)):][:size*t.VectorLen(t.at(field))]
}

func (t table) tables(field int) (tables []table) {
	for i := range len(t.vector(field, 4)) / 4 {
		tables = append(tables, t.follow(t.Vector(t.at(field))+flatbuffers.UOffsetT(4*i)))
	}
	return tables
}

// guard checks the metadata of one message or footer.
type guard struct {
	fields int
	// room is what is left for names and metadata, which a file can refer to many times over.
	room int
}

func newGuard(data []byte) *guard { return &guard{room: 16*len(data) + 1<<20} }

func (g *guard) metadata(t table, field int) error {
	for _, entry := range t.tables(field) {
		g.room -= 32 + len(entry.vector(0, 1)) + len(entry.vector(1, 1))
	}
	if g.room < 0 {
		return errors.New("damaged: its metadata repeats itself")
	}
	return nil
}

func (g *guard) schema(t table) error {
	return errors.Join(g.metadata(t, schemaMetadata), g.children(t, schemaFields, 0))
}

func (g *guard) children(t table, field, depth int) error {
	for _, f := range t.tables(field) {
		if g.fields++; g.fields > maxFields || depth > maxDepth {
			return fmt.Errorf("the Arrow schema has more than %d fields, or more than %d levels", maxFields, maxDepth)
		}
		if g.room -= len(f.vector(fieldName, 1)); f.GetByteSlot(slot(fieldKind), 0) == kindUnion {
			g.room -= len(f.child(fieldType).vector(unionIDs, 4))
		}
		if err := g.metadata(f, fieldMeta); err != nil {
			return err
		}
		if err := g.children(f, fieldChildren, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// checkMessage checks a message, whose compressed buffers may together grow to a limit.
func checkMessage(meta, body []byte, limit int) error {
	message, g := rootOf(meta), newGuard(meta)
	if err := g.metadata(message, messageMetadata); err != nil {
		return err
	}
	batch := message.child(messageHeader)
	switch message.GetByteSlot(slot(messageKind), 0) {
	case kindSchema:
		return g.schema(batch)
	case kindDictionary:
		batch = batch.child(dictionaryBatch)
	}
	const bufferSize = 16
	buffers := batch.vector(batchBuffers, bufferSize)
	for counts := batch.vector(batchVariadicCounts, 8); len(counts) > 0; counts = counts[8:] {
		if le.Uint64(counts) > uint64(len(buffers)/bufferSize) {
			return errors.New("damaged: it claims more buffers than it has")
		}
	}
	for total := int64(0); len(buffers) > 0 && batch.at(batchCompression) != 0; buffers = buffers[bufferSize:] {
		if le.Uint64(buffers[8:]) == 0 {
			continue
		}
		size := int64(le.Uint64(body[le.Uint64(buffers):]))
		if total += min(max(size, 0), 1<<40); total > int64(limit) {
			return overLimit("a compressed batch", total, limit)
		}
	}
	return nil
}
