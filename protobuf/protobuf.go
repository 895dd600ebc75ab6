// Package protobuf lets a job take --proto and --message. Import it for that effect:
//
//	import _ "github.com/marfil/marfil/protobuf"
//
// The messages in a SequenceFile's values then fill a struct, field by field. A file
// that carries its schema, as after marfil convert --proto, needs no import.
package protobuf

// It registers the compiler of .proto files.
import _ "github.com/marfil/marfil/internal/types/payload/protosource"
