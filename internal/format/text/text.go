// Package text is the format of plain lines. Each is a Text, which a schema such
// as hive{...} may look inside.
package text

import (
	"context"
	"errors"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

const textClass = shape.IO + "Text"

// Format is the registry's entry.
var Format = format.Register(format.Format{Name: "text", Title: "Text", Text: true, Reading: []*option.Option{format.Encoding}, Open: open})

func open(ctx context.Context, env *task.Env, file format.File) (format.Source, error) {
	flags, flagsErr := classes.Read(ctx, env)
	value, classErr := flags.Class(format.Value, textClass, "")
	if err := errors.Join(flagsErr, classErr); err != nil {
		return nil, err
	}
	if t := value.Type; t.Kind != shape.Decoder && (t.Kind != shape.Text || t.Len.Prefix != shape.VInt) {
		return nil, exit.Usagef("%s: a line is a Text; to cut it into columns, give a schema such as hive{id:i32,name:text}, or read it as csv or tsv", file.Name())
	}
	value = datum.ForType(textClass, value.Type)
	header := format.Header{Classes: [2]*datum.Class{classes.Null(), value}, Keyless: true}
	return lines.NewSource(ctx, env, file, header, func([]format.Wanted) lines.Parser { return addLine })
}

func addLine(b *format.Batch, line []byte, offset int64) error {
	start := len(b.Data)
	b.Data = append(writable.AppendVLong(b.Data, int64(len(line))), line...)
	b.Ends, b.Offsets = append(b.Ends, start, len(b.Data)), append(b.Offsets, offset)
	return nil
}
