package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/writable"
)

func init() { commands = append(commands, newRecoverCommand) }

type recoverCommand struct {
	*App
	limits limitFlags
	commit commit.Options

	records, lostBytes int64
}

func newRecoverCommand(a *App) *cobra.Command {
	c := &recoverCommand{App: a}
	cmd := &cobra.Command{
		Use:   "recover IN OUT",
		Short: "Save what can still be read from a damaged SequenceFile or MapFile",
		Long: `Write every record of IN that can still be read to OUT, and list the byte
ranges that were lost. After damage, reading resumes at the next sync entry, or
sooner where that is safe. A MapFile's folder gets a new index.

IN is never changed. The exit status is 0 if OUT was written, losses or not.`,
		Example: "  marfil recover events.seq events-saved.seq",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.unlessFinished(c.run(cmd.Context(), args[0], args[1]), args[1])
		},
	}
	c.limits.register(cmd)
	registerCommitFlags(cmd, &c.commit, "OUT")
	return cmd
}

func (c *recoverCommand) run(ctx context.Context, in, out string) error {
	if in == stdinPath || out == stdinPath {
		return exit.Usagef("IN and OUT must be files: recovering goes back and forth in IN, and reports on standard output")
	}
	input, err := c.expandOne(ctx, in)
	if err != nil {
		return err
	}
	if inside, err := commit.Contains(ctx, c.FS, out, input.Path); err != nil {
		return err
	} else if inside {
		return exit.Usagef("%s would overwrite the input; choose another name", out)
	}
	r, err := c.openSeq(ctx, input.Path, c.limits.readerOptions())
	if err != nil {
		return err
	}
	defer r.Close() //nolint:errcheck // only read
	save := c.saveFile
	if input.MapDir != "" {
		save = c.saveMapFile
	}
	if err := save(ctx, r, out); err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.Stdout, "saved %s to %s; lost %s\n", countOf(c.records, "record"), out, countOf(c.lostBytes, "byte"))
	return err
}

func (c *recoverCommand) saveFile(ctx context.Context, r *seqfile.RawReader, out string) error {
	file, err := commit.BeginFile(ctx, c.FS, out, c.commit)
	if err != nil {
		return err
	}
	defer file.Abort(ctx) //nolint:errcheck // an earlier error says more
	h := r.Header()
	w, err := seqfile.NewRawWriter(file, h.KeyClass, h.ValueClass, c.sameSettings(h))
	if err != nil {
		return err
	}
	if err := c.copyRecords(r, w); err != nil {
		return err
	}
	return file.Commit(ctx)
}

func (c *recoverCommand) saveMapFile(ctx context.Context, r *seqfile.RawReader, out string) error {
	c.commit.NoMarker = true
	dir, err := commit.BeginDir(ctx, c.FS, out, c.commit)
	if err != nil {
		return err
	}
	defer dir.Abort(ctx) //nolint:errcheck // an earlier error says more
	data, err := dir.Create(seqfile.MapData)
	if err != nil {
		return err
	}
	index, err := dir.Create(seqfile.MapIndex)
	if err != nil {
		return err
	}
	h := r.Header()
	key, ok := writable.ForClass(h.KeyClass)
	if !ok {
		key = writable.Opaque(h.KeyClass)
	}
	w, err := seqfile.NewRawMapWriter(data, index, key, h.ValueClass, c.sameSettings(h))
	if err != nil {
		return err
	}
	if err = c.copyRecords(r, w); errors.Is(err, seqfile.ErrCorrupt) {
		return fmt.Errorf("%w; to save the records as a plain SequenceFile, name the MapFile's data as IN", err)
	} else if err != nil {
		return err
	}
	return dir.Commit(ctx)
}

// sameSettings writes a file like the one with header h, as far as we can.
func (c *recoverCommand) sameSettings(h seqfile.Header) seqfile.WriterOptions {
	options := seqfile.WriterOptions{Compression: h.Compression, Codec: h.Codec, Metadata: h.Metadata}
	if codec, err := compress.ByName(h.Codec); err == nil {
		if _, err := codec.Compress(nil, nil); err != nil {
			c.warnf("%s can only be read, so the new file has the default codec", codec.Name())
			options.Codec = ""
		}
	}
	return options
}

type recordSink interface {
	Write(key, value []byte) error
	io.Closer
}

func (c *recoverCommand) copyRecords(r *seqfile.RawReader, w recordSink) error {
	var printing error
	err := r.Recover(func(key, value []byte) error {
		c.records++
		return w.Write(key, value)
	}, func(loss seqfile.Loss) {
		c.lostBytes += loss.End - loss.Start
		_, err := fmt.Fprintf(c.Stdout, "lost bytes %d to %d: %v\n", loss.Start, loss.End, loss.Cause)
		printing = cmp.Or(printing, err)
	})
	return cmp.Or(err, printing, w.Close())
}

func countOf(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
