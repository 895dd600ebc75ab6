package cli

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/limit"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/writable"
)

func init() { commands = append(commands, newPackCommand) }

const (
	packNameClass  = "org.apache.hadoop.io.Text"
	packBytesClass = "org.apache.hadoop.io.BytesWritable"

	// Small files cost mostly waiting, so pack and unpack handle many at a time.
	filesAtOnce    = 16
	packBatchBytes = 16 << 20
	packBatchFiles = 1024
)

type packCommand struct {
	*App
	commit             commit.Options
	compression, codec string
	maxRecord          bytesize.Size
}

// packedFile is a file and its name below the packed folder.
type packedFile struct {
	storage.Info
	name string
}

func newPackCommand(a *App) *cobra.Command {
	c := &packCommand{App: a, maxRecord: limit.RecordSize}
	cmd := &cobra.Command{
		Use:   "pack DIR OUT",
		Short: "Store a folder of small files in one SequenceFile",
		Long: `Write every file under DIR, hidden ones too, to the SequenceFile OUT, sorted by
name. A record's key is the file's name below DIR (Text), and its value the
file's bytes (BytesWritable).

Symbolic links are followed. Empty folders, pipes, devices, permissions and
times are not stored.`,
		Example: "  marfil pack photos/ photos.seq\n  marfil pack --codec zstd pages/ s3://bucket/pages.seq",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.unlessFinished(c.run(cmd.Context(), args[0], args[1]), args[1])
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&c.compression, "compression", "", "none, record or block (default none, or block with --codec)")
	flags.StringVar(&c.codec, "codec", "", "default, deflate, gzip, bzip2, snappy, lz4 or zstd")
	flags.Var(&c.maxRecord, "max-record-size", "refuse a larger file")
	registerCommitFlags(cmd, &c.commit, "OUT")
	return cmd
}

func (c *packCommand) writerOptions() (options seqfile.WriterOptions, err error) {
	layout := cmp.Or(c.compression, "none")
	if c.codec != "" {
		layout = cmp.Or(c.compression, "block")
		if _, err := compress.ByName(c.codec); err != nil {
			return options, err
		}
	}
	options.Codec = c.codec
	if options.Compression, err = seqfile.ParseCompression(layout); err == nil && options.Compression == seqfile.None && c.codec != "" {
		err = errors.New("--codec needs --compression record or block")
	}
	return options, err
}

func (c *packCommand) run(ctx context.Context, dir, out string) error {
	options, err := c.writerOptions()
	if err != nil {
		return exit.Usagef("%w", err)
	}
	if out == stdinPath {
		return exit.Usagef("OUT must be a file")
	}
	files, err := c.find(ctx, dir, out)
	if err != nil {
		return err
	}
	file, err := commit.BeginFile(ctx, c.FS, out, c.commit)
	if err != nil {
		return err
	}
	defer file.Abort(ctx) //nolint:errcheck // an earlier error says more
	w, err := seqfile.NewRawWriter(file, packNameClass, packBytesClass, options)
	if err != nil {
		return err
	}
	if err := cmp.Or(c.writeAll(ctx, w, files), w.Close()); err != nil {
		return err
	}
	if err := file.Commit(ctx); err != nil {
		return err
	}
	fmt.Fprintf(c.Stderr, "packed %s into %s\n", countOf(int64(len(files)), "file"), out)
	return nil
}

// find lists the files of a folder, or what a glob matches, by name.
func (c *packCommand) find(ctx context.Context, dir, out string) ([]packedFile, error) {
	matches, err := storage.Glob(ctx, c.FS, dir)
	if err != nil {
		return nil, err
	}
	if held, err := commit.Contains(ctx, c.FS, out, dir); held || err != nil {
		return nil, cmp.Or(err, exit.Usagef("%s would overwrite the input; choose another name", out))
	}
	isOutput := func(info storage.Info) bool { return c.isOutput(ctx, info.Path, out) }
	lister := listing.Lister{FS: c.FS, Recursive: true, IgnoreLogs: true, Leaves: isOutput}
	entries, err := lister.Walk(ctx, slices.DeleteFunc(matches, isOutput))
	if err != nil {
		return nil, err
	}
	files := make([]packedFile, len(entries))
	for i, entry := range entries {
		names := format.Below(entry.Root, entry.Path)
		if entry.Root != dir || len(names) == 0 { // what a glob matches keeps its name
			names = slices.Insert(names, 0, storage.Base(entry.Root))
		}
		files[i] = packedFile{entry.Info, path.Join(names...)}
		if err := c.checkSize(files[i]); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(files, func(a, b packedFile) int { return cmp.Compare(a.name, b.name) })
	for i := 1; i < len(files); i++ {
		if files[i].name == files[i-1].name {
			return nil, fmt.Errorf("%s and %s would have the same name; pack a folder that holds both", files[i-1].Path, files[i].Path)
		}
	}
	return files, nil
}

func (c *packCommand) checkSize(file packedFile) error {
	// A key's length takes up to 5 bytes, and a value's 4.
	if size := file.Size + int64(len(file.name)) + 9; size > math.MaxInt32 {
		return fmt.Errorf("%s is too large: no SequenceFile record can reach 2GiB", file.Path)
	} else if size > int64(c.maxRecord) {
		return fmt.Errorf("%s is too large for a record of %v; --max-record-size raises the limit", file.Path, c.maxRecord)
	}
	return nil
}

// isOutput recognises an earlier run's work when OUT lies in the packed folder.
func (c *packCommand) isOutput(ctx context.Context, file, out string) bool {
	return slices.ContainsFunc([]string{out, commit.HiddenFolder(out)}, func(own string) bool {
		if storage.Base(file) != storage.Base(own) {
			return false
		}
		same, _ := commit.Contains(ctx, c.FS, own, file) // packing the file reports any fault
		return same
	})
}

func (c *packCommand) writeAll(ctx context.Context, w *seqfile.RawWriter, files []packedFile) error {
	for len(files) > 0 {
		n, size := 1, files[0].Size
		for ; n < min(len(files), packBatchFiles) && size+files[n].Size <= packBatchBytes; n++ {
			size += files[n].Size
		}
		values, err := c.readAll(ctx, files[:n])
		if err != nil {
			return err
		}
		for i, value := range values {
			name := files[i].name
			if err := w.Write(append(writable.AppendVLong(nil, int64(len(name))), name...), value); err != nil {
				return err
			}
		}
		files = files[n:]
	}
	return nil
}

func (c *packCommand) readAll(ctx context.Context, files []packedFile) ([][]byte, error) {
	values := make([][]byte, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	for i, file := range files {
		group.Go(func() (err error) {
			if err = context.Cause(ctx); err == nil {
				values[i], err = c.read(ctx, file)
			}
			return err
		})
	}
	return values, group.Wait()
}

// read returns a file as a serialised BytesWritable.
func (c *packCommand) read(ctx context.Context, file packedFile) ([]byte, error) {
	r, err := c.FS.Open(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	defer r.Close()                      //nolint:errcheck // only read
	value := make([]byte, 4+file.Size+1) // one more, to notice growth
	binary.BigEndian.PutUint32(value, uint32(file.Size))
	n, err := io.ReadFull(r, value[4:])
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if int64(n) != file.Size {
		return nil, fmt.Errorf("%s changed its size while it was being packed", file.Path)
	}
	return value[:4+n], nil
}
