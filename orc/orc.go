// Package orc reads ORC files in a job.
package orc

import (
	"github.com/marfil/marfil/internal/format/orc"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/task"
)

// Input reads the rows of ORC files into a struct T. A field takes the column of its
// name, in the file or in a folder such as day=2024-01-31, and no other column is read.
// A pointer is nil for NULL. The key is the row's number in its file, from 0.
func Input[T any](paths ...string) task.Input[int64, T] { return records.Typed[T](orc.Format, paths) }
