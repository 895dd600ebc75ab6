// Package detect finds the files of a command's arguments, and the format of each.
package detect

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// File is a file whose format is yet to be found, unless one has claimed it.
type File struct {
	format.File
	Claimant *format.Format
}

// List returns the files of some arguments, in order. Each must stand for at least one.
func List(ctx context.Context, env *task.Env, args []string, stdin io.Reader) (all []File, _ error) {
	for _, arg := range args {
		claimant, list := Claimant(env, arg), format.List
		if claimant != nil && claimant.List != nil {
			list = claimant.List
		}
		files, err := []format.File{{Info: storage.Info{Path: arg}, Root: arg, Stream: stdin}}, error(nil)
		if arg != format.Standard {
			files, err = list(ctx, env, arg)
		}
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			return nil, fmt.Errorf("%s: no files to read", arg)
		}
		for _, file := range files {
			if file.Stream != nil {
				file.Stream = bufio.NewReader(file.Stream)
			}
			all = append(all, File{file, claimant})
		}
	}
	return all, nil
}

// Claimant returns the format that takes a path whatever lies there, or nil. One
// that can write it, as a database does its URL, comes first.
func Claimant(env *task.Env, path string) (claimant *format.Format) {
	for _, f := range format.All() {
		if f.Claims != nil && f.Claims(env, path) && (claimant == nil || f.NewSink != nil) {
			claimant = f
		}
	}
	return claimant
}

// Finding is what a file seems to be.
type Finding struct {
	// Format is nil if nothing tells it.
	Format *format.Format
	// Text says that the file is text, perhaps compressed, or is empty.
	Text bool
}

// Stated returns the format that --input-format names, or nil.
func Stated(env *task.Env) *format.Format {
	return format.ByName(env.Conf.String(property.InputFormat, ""))
}

// Format goes by --input-format, then by the file's first bytes, then by its extension.
func (f File) Format(ctx context.Context, env *task.Env) (Finding, error) {
	if f.Claimant != nil {
		return Finding{Format: f.Claimant}, nil
	}
	if stated := Stated(env); stated != nil {
		return Finding{stated, stated.Text}, nil
	}
	head, err := f.head(ctx, env)
	if err != nil {
		return Finding{}, err
	}
	// Text may start with any letters, such as ORCID, but a header that is cut after SEQ is no text.
	readable := strings.HasPrefix(http.DetectContentType(head), "text/") && !strings.HasPrefix("SEQ", string(head))
	if known := format.ByMagic(head[:min(len(head), format.HeadSize)]); known != nil && !readable {
		return Finding{Format: known}, nil
	}
	if named, _ := format.ByExtension(f.Path); named != nil {
		return Finding{named, named.Text}, nil
	}
	_, compressed := compress.ByExtension(f.Path)
	return Finding{Text: compressed || readable || bytes.Contains(head, []byte("\n")) && !bytes.Contains(head, []byte{0})}, nil
}

// sniffSize is what http.DetectContentType looks at.
const sniffSize = 512

func (f File) head(ctx context.Context, env *task.Env) (head []byte, err error) {
	if f.Stream != nil {
		if head, err = f.Stream.(*bufio.Reader).Peek(format.HeadSize); err == io.EOF {
			err = nil
		}
		return head, f.Wrap(err)
	}
	file, err := env.FS.Open(ctx, f.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	head, err = io.ReadAll(io.LimitReader(file, sniffSize))
	return head, f.Wrap(err)
}
