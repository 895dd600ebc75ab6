// Package avro reads Avro container files in a job.
package avro

import (
	"github.com/marfil/marfil/internal/format/avro"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/task"
)

// Input reads the records of Avro container files into a struct T. A field takes the
// field of its name, in the file or in a folder such as day=2024-01-31, so the files may
// have different schemas. A pointer is nil for null, and where a file lacks the field.
// The key is the offset of the record's block.
func Input[T any](paths ...string) task.Input[int64, T] { return records.Typed[T](avro.Format, paths) }
