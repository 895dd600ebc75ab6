package output

import (
	"fmt"
	"strings"

	formats "github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// ByName returns the format that a name such as --output-format takes: text,
// seq, mapfile, csv, jsonl, or that of a format whose package the program imports,
// such as parquet. The empty name means text.
func ByName(format, dir string) task.Output {
	switch strings.ToLower(format) {
	case "", "text":
		return Text(dir)
	case "seq":
		return Seq(dir)
	case "mapfile":
		return MapFile(dir)
	case "csv":
		return CSV(dir)
	case "jsonl":
		return JSONL(dir)
	}
	if f := formats.ByName(format); f != nil && f.NewSink != nil && f.Claims == nil {
		return records.Output(f, dir)
	}
	return lineOutput{dir: dir, newLayout: func(*task.Env, *writable.Descriptor, *writable.Descriptor) (lineLayout, error) {
		return lineLayout{}, fmt.Errorf("unknown output format %q; the formats are text, seq, mapfile, csv and jsonl", format)
	}}
}
