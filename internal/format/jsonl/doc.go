// Package jsonl is the format of JSON Lines.
//
// A record is {"key": ..., "value": ...}, or the value alone. Commands use marfil's
// dialect of JSON, which is package datum's. Go types follow package encoding/json.
package jsonl

import (
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/format"
)

// Format is the registry's entry.
var Format = format.Register(format.Format{
	Name: "jsonl", Title: "JSON Lines", Extensions: []string{".jsonl", ".ndjson", ".json"}, Text: true,
	Reading: []*option.Option{format.Encoding, format.BytesAsText},
	Writing: []*option.Option{format.BytesAsText, format.Codec},
	Open:    openSource,
	NewSink: newSink,
})

// bytesMembers hold the hex of a key or value whose JSON does not give back its bytes.
var bytesMembers = [2]string{"key_bytes", "value_bytes"}
