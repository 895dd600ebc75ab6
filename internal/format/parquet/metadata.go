package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
)

// These are the parts of Parquet's Thrift structs that we use. Unlike the library's,
// they tell a missing number from zero, and pass over whatever else a file holds.

type footer struct {
	Version   int32                `thrift:"1,required"`
	Schema    []spec.SchemaElement `thrift:"2,required"`
	Rows      int64                `thrift:"3,required"`
	Groups    []rowGroup           `thrift:"4,required"`
	Metadata  []keyValue           `thrift:"5,optional"`
	CreatedBy string               `thrift:"6,optional"`
	Orders    []spec.ColumnOrder   `thrift:"7,optional"`
}

type keyValue struct {
	Key   string              `thrift:"1,required"`
	Value thrift.Null[string] `thrift:"2,optional"`
}

type rowGroup struct {
	Chunks []chunk `thrift:"1,required"`
	Size   int64   `thrift:"2,required"`
	Rows   int64   `thrift:"3,required"`
}

type chunk struct {
	Path   string                    `thrift:"1,optional"`
	Offset int64                     `thrift:"2,required"`
	Meta   chunkMeta                 `thrift:"3,optional"`
	Crypto spec.ColumnCryptoMetaData `thrift:"8,optional"`
}

type chunkMeta struct {
	Type             spec.Type               `thrift:"1,required"`
	Encodings        []spec.Encoding         `thrift:"2,required"`
	Path             []string                `thrift:"3,required"`
	Codec            spec.CompressionCodec   `thrift:"4,required"`
	Entries          int64                   `thrift:"5,required"`
	Size             int64                   `thrift:"6,required"`
	StoredSize       int64                   `thrift:"7,required"`
	DataOffset       int64                   `thrift:"9,required"`
	DictionaryOffset int64                   `thrift:"11,optional"`
	Statistics       thrift.Null[statistics] `thrift:"12,optional"`
}

// start returns where the chunk's first page is.
func (m *chunkMeta) start() int64 {
	if m.DictionaryOffset > 0 && (m.DictionaryOffset < m.DataOffset || m.DataOffset == 0) {
		return m.DictionaryOffset
	}
	return m.DataOffset
}

type statistics struct {
	OldMax   thrift.Null[string] `thrift:"1,optional"`
	OldMin   thrift.Null[string] `thrift:"2,optional"`
	Nulls    thrift.Null[int64]  `thrift:"3,optional"`
	Max      thrift.Null[string] `thrift:"5,optional"`
	Min      thrift.Null[string] `thrift:"6,optional"`
	MaxExact thrift.Null[bool]   `thrift:"7,optional"`
	MinExact thrift.Null[bool]   `thrift:"8,optional"`
}

type pageHeader struct {
	Type       spec.PageType                          `thrift:"1,required"`
	Size       int32                                  `thrift:"2,required"`
	StoredSize int32                                  `thrift:"3,required"`
	CRC        thrift.Null[int32]                     `thrift:"4,optional"`
	Data       thrift.Null[dataHeader]                `thrift:"5,optional"`
	Dictionary thrift.Null[spec.DictionaryPageHeader] `thrift:"7,optional"`
	DataV2     thrift.Null[dataHeaderV2]              `thrift:"8,optional"`
}

// count returns the number of entries.
func (h *pageHeader) count() int {
	switch h.Type {
	case spec.DataPage:
		return int(h.Data.V.Entries)
	case spec.DataPageV2:
		return int(h.DataV2.V.Entries)
	}
	return int(h.Dictionary.V.NumValues)
}

type dataHeader struct {
	Entries     int32         `thrift:"1,required"`
	Encoding    spec.Encoding `thrift:"2,required"`
	Definitions spec.Encoding `thrift:"3,required"`
	Repetitions spec.Encoding `thrift:"4,required"`
}

type dataHeaderV2 struct {
	Entries         int32             `thrift:"1,required"`
	Encoding        spec.Encoding     `thrift:"4,required"`
	DefinitionsSize int32             `thrift:"5,required"`
	RepetitionsSize int32             `thrift:"6,required"`
	Compressed      thrift.Null[bool] `thrift:"7,optional"`
}

// plainDictionary is the older name of the dictionary encoding, which every reader knows.
const plainDictionary spec.Encoding = 2

func some[T any](v T) thrift.Null[T] { return thrift.Null[T]{V: v, Valid: true} }

// levels are Parquet's count of the optional and repeated fields on a path.
type levels struct{ definition, repetition byte }

// inner returns the levels of a collection's elements.
func (l levels) inner() levels { return levels{l.definition + 1, l.repetition + 1} }

// plainWidth returns the size of a plain value, or 0 for byte arrays. In memory a
// boolean takes a byte.
func plainWidth(e *spec.SchemaElement) int {
	switch e.Type.V {
	case spec.Boolean:
		return 1
	case spec.Int32, spec.Float:
		return 4
	case spec.Int64, spec.Double:
		return 8
	case spec.Int96:
		return 12
	case spec.FixedLenByteArray:
		return int(e.TypeLength.V)
	}
	return 0
}
