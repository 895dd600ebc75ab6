package output

import (
	"errors"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/jsonl"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// JSONL writes JSON Lines: {"key":K,"value":V} for each record, or the other side
// alone if one is writable.Null.
//
// Structs and other Go types follow the rules and tags of package encoding/json;
// a NaN in them, or text that is not UTF-8, is an error. Hadoop's own classes,
// such as string and int64, are written as marfil cat --format jsonl writes them,
// which loses nothing.
func JSONL(dir string) task.Output { return lineOutput{dir: dir, newLayout: jsonlLayout} }

func jsonlLayout(_ *task.Env, key, value *writable.Descriptor) (lineLayout, error) {
	var line jsonl.Line
	var keyErr, valueErr error
	if !isNullClass(key) {
		line[format.Key], keyErr = jsonl.NewAppender(key, isNullClass(value))
	}
	if isNullClass(key) || !isNullClass(value) {
		line[format.Value], valueErr = jsonl.NewAppender(value, isNullClass(key))
	}
	return lineLayout{appendLine: line.Append}, errors.Join(keyErr, valueErr)
}
