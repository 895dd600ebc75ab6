package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/writable"
)

func init() { commands = append(commands, newUnpackCommand) }

// largeFile is the size from which a file is written straight from the reader's
// memory, one at a time.
const largeFile = 1 << 20

type unpackCommand struct {
	*App
	limits limitFlags
	commit commit.Options
	files  int64
}

func newUnpackCommand(a *App) *cobra.Command {
	c := &unpackCommand{App: a, commit: commit.Options{NoMarker: true}}
	cmd := &cobra.Command{
		Use:   "unpack FILE DIR",
		Short: "Restore the files that pack stored",
		Long: `Write each record of FILE to a file in DIR, which must be new or empty. The keys
are the names (Text), and the values the contents (BytesWritable or Text).

DIR appears whole or not at all. A name that is absolute, leads out of DIR or
comes twice is an error.`,
		Example: "  marfil unpack photos.seq photos/",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.unlessFinished(c.run(cmd.Context(), args[0], args[1]), args[1])
		},
	}
	c.limits.register(cmd)
	registerCommitFlags(cmd, &c.commit, "DIR")
	return cmd
}

func (c *unpackCommand) run(ctx context.Context, in, out string) error {
	inputs, err := c.expandPaths(ctx, []string{in})
	if err != nil {
		return err
	}
	for _, input := range inputs {
		if input.Path == stdinPath || c.commit.IfExists != commit.Replace {
			break
		}
		if held, err := commit.Contains(ctx, c.FS, out, input.Path); held || err != nil {
			return cmp.Or(err, exit.Usagef("%s holds the input %s, so it cannot be replaced", out, input.Path))
		}
	}
	dir, err := commit.BeginDir(ctx, c.FS, out, c.commit)
	if err != nil {
		return err
	}
	defer dir.Abort(ctx) //nolint:errcheck // an earlier error says more
	for _, input := range inputs {
		if err := c.unpack(ctx, input.Path, dir); err != nil {
			return err
		}
	}
	if err := dir.Commit(ctx); err != nil {
		return err
	}
	fmt.Fprintf(c.Stderr, "unpacked %s into %s\n", countOf(c.files, "file"), out)
	return nil
}

func (c *unpackCommand) unpack(ctx context.Context, path string, dir *commit.Dir) error {
	r, err := c.openSeq(ctx, path, c.limits.readerOptions())
	if err != nil {
		return err
	}
	defer r.Close() //nolint:errcheck // only read
	h := r.Header()
	content := bytesPayload
	if seqclass.Same(h.ValueClass, packNameClass) {
		content = textPayload
	}
	if !seqclass.Same(h.KeyClass, packNameClass) || !seqclass.Same(h.ValueClass, packBytesClass) && !seqclass.Same(h.ValueClass, packNameClass) {
		return fmt.Errorf("%s holds %s and %s, but unpack needs Text names with BytesWritable or Text contents", displayName(path), h.KeyClass, h.ValueClass)
	}
	writing, ctx := errgroup.WithContext(ctx)
	writing.SetLimit(filesAtOnce)
	for record := int64(1); ctx.Err() == nil; record++ {
		key, value, err := r.Borrow()
		if errors.Is(err, io.EOF) {
			return writing.Wait()
		}
		if err == nil {
			place := recordPlace{path, record, r.Offset()}
			err = c.restore(writing, dir, place, textPayload(key), content(value))
		}
		if err != nil {
			return cmp.Or(writing.Wait(), err)
		}
	}
	return cmp.Or(writing.Wait(), context.Cause(ctx))
}

func (c *unpackCommand) restore(writing *errgroup.Group, dir *commit.Dir, place recordPlace, name, content []byte) error {
	if name == nil || content == nil {
		return fmt.Errorf("%v: the length in its key or value is wrong", place)
	}
	c.files++
	target := string(name)
	if len(content) >= largeFile {
		return restoreFile(dir, place, target, content)
	}
	content = bytes.Clone(content)
	writing.Go(func() error { return restoreFile(dir, place, target, content) })
	return nil
}

func restoreFile(dir *commit.Dir, place recordPlace, name string, content []byte) error {
	w, err := dir.Create(name)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%v: another record also has the name %q", place, name)
	}
	if err != nil {
		return fmt.Errorf("%v: %w", place, err)
	}
	_, err = w.Write(content)
	return cmp.Or(err, w.Close())
}

// textPayload returns what a serialised Text holds, or nil if it is malformed.
func textPayload(data []byte) []byte {
	if size, n, err := writable.ReadVLong(data); err == nil && size == int64(len(data)-n) {
		return data[n:]
	}
	return nil
}

// bytesPayload is textPayload for a BytesWritable.
func bytesPayload(data []byte) []byte {
	if len(data) >= 4 && int64(binary.BigEndian.Uint32(data)) == int64(len(data)-4) {
		return data[4:]
	}
	return nil
}
