package taskext

import (
	"bytes"
	"slices"

	"github.com/marfil/marfil/task"
)

// fileMark starts the Data of a split whose Path does not name the file that holds it.
const fileMark = "\x00file\x00"

// NoteFile returns a split's Data with the file that holds the split, or "" for none.
// Unlike a method, that outlasts any wrapper around the input.
func NoteFile(data []byte, file string) []byte {
	return slices.Concat([]byte(fileMark+file+"\x00"), data)
}

// FileBehind returns the file that holds a split, so that a job does not replace
// it, and the split's Data without the note.
func FileBehind(split task.Split) (file string, data []byte) {
	noted, ok := bytes.CutPrefix(split.Data, []byte(fileMark))
	if !ok {
		return split.Path, split.Data
	}
	name, data, _ := bytes.Cut(noted, []byte{0})
	return string(name), data
}
