// Package parquet reads and writes Parquet files in a job.
package parquet

import (
	"github.com/marfil/marfil/internal/format/parquet"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/task"
)

// Input reads the rows of Parquet files into a struct T. A field takes the column of its
// name, in the file or in a folder such as day=2024-01-31, and no other column is read.
// A pointer is nil for NULL. The key is the row's number in its file, from 0.
func Input[T any](paths ...string) task.Input[int64, T] {
	return records.Typed[T](parquet.Format, paths)
}

// Output writes a folder of Parquet files. The columns are the key, or its fields if it
// is a struct, and then the value or its fields. The codec is Snappy, or that of --codec.
func Output(dir string) task.Output { return records.Output(parquet.Format, dir) }
