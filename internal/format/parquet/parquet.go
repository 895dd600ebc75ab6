// Package parquet reads and writes Parquet files as columns.
//
// It takes the footer's definitions and bit packing from parquet-go, and does the
// pages itself: that library's reader allocates whatever a damaged file claims,
// and both its reader and its writer go value by value.
package parquet

import (
	"bytes"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/scaled"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// maxColumns bounds the leaves of a schema.
	maxColumns = 10_000
	// maxElements bounds its groups too.
	maxElements = 50 * maxColumns
	// maxLevel is the greatest level, so that one fits a byte.
	maxLevel = 255
)

// Format is Parquet's entry in the registry.
var Format = format.Register(format.Format{
	Name: "parquet", Title: "Parquet", Extensions: []string{".parquet", ".pq"},
	Magic:   hasMagic,
	Reading: era.Options,
	Writing: []*option.Option{format.Codec, format.Compression, scaled.Nanoseconds},
	Open:    open,
	NewSink: newSink,
})

// hasMagic also looks at what follows the letters, since text may start with them.
func hasMagic(head []byte) bool {
	return (bytes.HasPrefix(head, []byte(magic)) || bytes.HasPrefix(head, []byte(encryptedMagic))) &&
		bytes.ContainsFunc(head, func(r rune) bool { return r == 0 || r >= 0x10 && r < ' ' })
}
