package format

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// Standard is the path of standard input and output.
const Standard = "-"

// File is one input: a file, a pipe, or what a format has claimed.
type File struct {
	storage.Info
	// Label, if set, is what messages call it, as for a URL that holds a password.
	Label string
	// Root is the file or folder that the user named.
	Root string
	// MapDir is the MapFile's folder, if this is the data of one.
	MapDir string
	// Partition holds the columns of the folders between Root and the file.
	Partition []PartitionValue
	// Note is for the own use of the format that listed the file. It travels with each split.
	Note []byte
	// Stream is set for a pipe, which has no size and is read once, as one split.
	Stream io.Reader `json:"-"`
}

// PartitionValue is a column that a folder's name holds.
type PartitionValue struct {
	Name, Text string
	Null       bool
	// Type is in the schema language. It is empty for text.
	Type string
}

// Field returns the column, which may always be NULL.
func (p PartitionValue) Field() (shape.Field, error) {
	t := shape.Of(shape.Text)
	if p.Type != "" {
		s, err := shape.Parse(p.Type)
		if err != nil {
			return shape.Field{}, err
		}
		t = s.Root()
	}
	if !t.Nullable() {
		t = &shape.Type{Kind: shape.Optional, Elem: t}
	}
	return shape.Field{Name: p.Name, Type: t}, nil
}

// Name is how messages call the file.
func (f File) Name() string {
	if f.Path == Standard {
		return "standard input"
	}
	return cmp.Or(f.Label, f.Path)
}

// Wrap puts the file's name before an error, if there is one.
func (f File) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.Name(), err)
}

// OpenSeekable opens the file for a format that cannot be read from a pipe.
func (f File) OpenSeekable(ctx context.Context, env *task.Env, title string) (io.ReadSeekCloser, error) {
	if f.Stream != nil {
		return nil, exit.Usagef("%s is not read from front to back, so it cannot come from %s", title, f.Name())
	}
	return env.FS.Open(ctx, f.Path)
}

// Whole returns the split that is all of the file.
func (f File) Whole() task.Split {
	return task.Split{Path: cmp.Or(f.Label, f.Path), Length: f.Size, Version: f.Version}
}
