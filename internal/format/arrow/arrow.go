// Package arrow reads and writes Arrow's IPC files and streams as columns.
package arrow

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/task"
)

const (
	fileMagic = "ARROW1"
	// continuation starts each message.
	continuation = "\xff\xff\xff\xff"
	// maxFields bounds the columns of a schema, with the fields inside them.
	maxFields = 100_000
	// maxDepth is how deeply Arrow's libraries let fields nest.
	maxDepth = 60
)

var le = binary.LittleEndian

// The entries in the registry. Each reads both forms, since people name them alike.
var (
	File = register("arrow", "Arrow", []string{".arrow", ".feather"}, func(head []byte) bool {
		return bytes.HasPrefix(head, []byte(fileMagic+"\x00\x00"))
	})
	Stream = register("arrows", "Arrow stream", []string{".arrows"}, startsStream)
)

func register(name, title string, extensions []string, magic func([]byte) bool) *format.Format {
	return format.Register(format.Format{
		Name: name, Title: title, Extensions: extensions, Magic: magic,
		Writing: []*option.Option{format.Codec, format.Compression, scaled.Nanoseconds},
		Open:    open,
		NewSink: func(_ context.Context, env *task.Env, schema *format.Schema) (format.Sink, error) {
			return newSink(env, schema, name == "arrow")
		},
	})
}

// startsStream looks for a message's mark, its padded size, and a root table near its start.
func startsStream(head []byte) bool {
	if len(head) < 12 || !bytes.HasPrefix(head, []byte(continuation)) {
		return false
	}
	size, root := le.Uint32(head[4:]), le.Uint32(head[8:])
	return size%4 == 0 && root%4 == 0 && 0 < root && root < min(size, 64)
}

// extend lengthens s by n elements of any content, and also returns those.
func extend[T any](s []T, n int) (all, added []T) {
	all = slices.Grow(s, n)[:len(s)+n]
	return all, all[len(s):]
}
