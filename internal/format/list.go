package format

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// IgnoreTableLog is the option of the lister.
var IgnoreTableLog = option.Declare(option.Option{
	Flag: "ignore-table-log", Property: property.IgnoreTableLog, Switch: true, Jobs: true,
	Help: "read every file of a Delta, Hudi or Iceberg table, also those with rows since changed or deleted",
})

// NewLister returns the lister of commands, which reads whole trees.
func NewLister(env *task.Env) (*listing.Lister, error) {
	l := &listing.Lister{FS: env.FS, Warn: env.Warnf, Recursive: true, MapFiles: true}
	return l, l.Configure(env.Conf)
}

// List returns the files that a command's argument stands for, in order. A folder
// stands for its whole tree, and a MapFile for its data.
func List(ctx context.Context, env *task.Env, path string) ([]File, error) {
	lister, err := NewLister(env)
	if err != nil {
		return nil, err
	}
	entries, err := lister.Argument(ctx, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && IsPipe(path) {
		return []File{{Info: storage.Info{Path: path}, Root: path, Stream: pipe(sync.OnceValues(func() (*os.File, error) { return os.Open(path) }))}}, nil
	}
	return Files(entries), err
}

// pipe is opened at its first read, and stays open as standard input does.
type pipe func() (*os.File, error)

func (open pipe) Read(p []byte) (int, error) {
	file, err := open()
	if err != nil {
		return 0, err
	}
	return file.Read(p)
}

// IsPipe recognises what a shell's <(command) gives, which has no size.
func IsPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// ListInputs returns a job's files, as task.ListFiles does, but enters partition folders.
func ListInputs(ctx context.Context, env *task.Env, paths []string) ([]File, error) {
	if len(paths) == 0 {
		return nil, task.ErrNoPaths
	}
	lister := listing.Lister{FS: env.FS, Warn: env.Warnf, Partitions: true}
	if err := lister.Configure(env.Conf); err != nil {
		return nil, err
	}
	entries, err := lister.Inputs(ctx, paths)
	return Files(entries), err
}

// Files adds to what a lister has found the columns that its folders hold.
func Files(entries []listing.Entry) []File {
	files := make([]File, len(entries))
	for i, entry := range entries {
		files[i] = File{Info: entry.Info, Root: entry.Root, MapDir: entry.MapDir}
		if dir := storage.Dir(entry.Path); i > 0 && entry.Root == entries[i-1].Root && dir == storage.Dir(entries[i-1].Path) {
			files[i].Partition = files[i-1].Partition
		} else {
			files[i].Partition = partitionOf(entry)
		}
	}
	return files
}

func partitionOf(entry listing.Entry) (values []PartitionValue) {
	below := Below(entry.Root, entry.Path)
	for _, name := range below[:max(0, len(below)-1)] {
		if value, ok := ParsePartition(name); ok {
			values = append(slices.DeleteFunc(values, func(outer PartitionValue) bool { return outer.Name == value.Name }), value)
		}
	}
	return values
}

// Below returns the names that lead from a folder down to a path inside it.
func Below(dir, path string) []string {
	names := namesUpwards(path)
	names = names[:max(0, len(names)-len(namesUpwards(dir)))]
	slices.Reverse(names)
	return names
}

func namesUpwards(path string) (names []string) {
	for ; storage.Dir(path) != path; path = storage.Dir(path) {
		if name := storage.Base(path); name != "." {
			names = append(names, name)
		}
	}
	return names
}

// nullPartition is what Hive calls the folder of the rows whose column is NULL.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// ParsePartition reads a folder's name of the form name=value, with Hive's escapes.
func ParsePartition(folder string) (PartitionValue, bool) {
	name, text, ok := strings.Cut(folder, "=")
	return PartitionValue{Name: unescape(name), Text: unescape(text), Null: text == nullPartition}, ok && name != ""
}

var escapes = lazy.Regexp(`%[[:xdigit:]]{2}`)

// unescape leaves a percent sign that starts no escape as it is, as Hive does.
func unescape(text string) string {
	return escapes().ReplaceAllStringFunc(text, func(escape string) string {
		plain, _ := url.PathUnescape(escape)
		return plain
	})
}
