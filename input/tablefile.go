package input

import (
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/task"
)

// FileBehind makes the input a taskext.FileBacked, as a SQLite database is a file.
func (*rows[T]) FileBehind(split task.Split) string { return database.FileBehind(split.Path) }
