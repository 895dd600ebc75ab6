package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
)

// stdinPath is the PATH that stands for standard input.
const stdinPath = "-"

// limitFlags are the limits on what a file may make us hold in memory.
type limitFlags struct {
	record, decompressed bytesize.Size
	depth                int
}

func (l *limitFlags) register(cmd *cobra.Command) {
	l.record, l.decompressed = 256<<20, 256<<20
	flags := cmd.Flags()
	flags.Var(&l.record, "max-record-size", "refuse a larger record")
	flags.Var(&l.decompressed, "max-decompressed-size", "refuse a value or block that decompresses to more")
	flags.IntVar(&l.depth, "max-depth", 100, "refuse values that are nested more deeply")
}

func (l *limitFlags) readerOptions() seqfile.ReaderOptions {
	return seqfile.ReaderOptions{
		MaxRecordSize:       int(min(l.record, math.MaxInt)),
		MaxDecompressedSize: int(min(l.decompressed, math.MaxInt)),
	}
}

func (l *limitFlags) valueLimits() datum.Limits {
	return datum.Limits{Depth: l.depth, Size: int(min(l.decompressed, math.MaxInt))}
}

// inputFile is one file that a PATH argument stands for.
type inputFile struct {
	// Path can be given to openFile and openSeq.
	Path string
	// Size is 0 for a pipe.
	Size int64
	// MapDir is the MapFile's folder, if Path is the data of one.
	MapDir string
	// Root is the file or folder that the argument named or matched.
	Root string
}

// expandPaths lists the files behind PATH arguments, in order. A folder stands
// for its whole tree, and a MapFile for its data. Names that start with _ or .
// count only when they are spelt out.
func (a *App) expandPaths(ctx context.Context, args []string) ([]inputFile, error) {
	var files []inputFile
	for _, arg := range args {
		found, err := a.expandPath(ctx, arg)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s: no files to read", arg)
		}
		files = append(files, found...)
	}
	return files, nil
}

// expandOne is expandPaths for an argument that must stand for one file.
func (a *App) expandOne(ctx context.Context, arg string) (inputFile, error) {
	files, err := a.expandPaths(ctx, []string{arg})
	if err != nil {
		return inputFile{}, err
	}
	if len(files) > 1 {
		return inputFile{}, exit.Usagef("%s stands for %d files; name one, such as %s", arg, len(files), files[0].Path)
	}
	return files[0], nil
}

func (a *App) expandPath(ctx context.Context, arg string) (files []inputFile, err error) {
	if arg == stdinPath {
		return []inputFile{{Path: arg, Root: arg}}, nil
	}
	matches, err := storage.Glob(ctx, a.FS, arg)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && isLocalPipe(arg) {
		return []inputFile{{Path: arg, Root: arg}}, nil
	}
	if err != nil {
		return nil, err
	}
	for _, match := range matches {
		if isHidden(match.Path) && !isHidden(arg) {
			continue
		}
		if files, err = a.walk(ctx, files, match, match.Path); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (a *App) walk(ctx context.Context, files []inputFile, info storage.Info, root string) ([]inputFile, error) {
	if !info.Dir {
		return append(files, inputFile{Path: info.Path, Size: info.Size, Root: root}), nil
	}
	entries, err := a.FS.List(ctx, info.Path)
	if err != nil {
		return nil, err
	}
	if data, ok := mapFileData(entries); ok {
		return append(files, inputFile{Path: data.Path, Size: data.Size, MapDir: info.Path, Root: root}), nil
	}
	for _, entry := range entries {
		if isHidden(entry.Path) {
			continue
		}
		if files, err = a.walk(ctx, files, entry, root); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// mapFileData finds the data among a folder's entries, if all are a MapFile's.
func mapFileData(entries []storage.Info) (data storage.Info, ok bool) {
	for _, entry := range entries {
		switch name := storage.Base(entry.Path); {
		case isHidden(name):
		case entry.Dir || name != seqfile.MapData && name != seqfile.MapIndex && name != "bloom":
			return data, false
		case name == seqfile.MapData:
			data, ok = entry, true
		}
	}
	return data, ok
}

func isHidden(path string) bool {
	name := storage.Base(path)
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}

// isLocalPipe recognises what a shell's <(command) gives, which has no size.
func isLocalPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// displayName is how messages call a path.
func displayName(path string) string {
	if path == stdinPath {
		return "standard input"
	}
	return path
}

// openFile opens a path from expandPaths.
func (a *App) openFile(ctx context.Context, path string) (io.ReadCloser, error) {
	if path == stdinPath {
		return io.NopCloser(a.Stdin), nil
	}
	return a.FS.Open(ctx, path)
}

// openSeq opens a path from expandPaths as a SequenceFile. The caller closes it.
func (a *App) openSeq(ctx context.Context, path string, options seqfile.ReaderOptions) (*seqfile.RawReader, error) {
	options.FS, options.Name = a.FS, displayName(path)
	if path == stdinPath {
		return seqfile.NewRawReader(a.Stdin, options)
	}
	return seqfile.OpenRaw(ctx, path, options)
}
