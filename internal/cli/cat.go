package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/seqfile"
)

func init() { commands = append(commands, newCatCommand) }

type catCommand struct {
	readFlags
	app    *App
	format printFormat
	// left is how many more records may be printed.
	left int64
	from int64

	hint   schemaHint
	header string
}

func newCatCommand(a *App) *cobra.Command {
	c := &catCommand{app: a, format: printText}
	cmd := &cobra.Command{
		Use:   "cat PATH...",
		Short: "Print the records of SequenceFiles",
		Long: `Print the records of SequenceFiles. A PATH is a file, folder, glob or URI, or -
for standard input.

  text   what 'hadoop fs -text' prints: key, TAB, value
  jsonl  {"key": ..., "value": ...}; 'marfil convert' gets the same bytes back
  csv    a header, and a column for each field
  hex    the serialised key, TAB, the uncompressed value

Text files are printed as they are, decompressed, if they are named like a job's
parts or end in .txt, .csv, .tsv, .log, .json, .jsonl or a codec's extension.`,
		Example: `  marfil cat -n 10 counts/
  marfil cat --format jsonl --value-schema name:text,age:i32 people.seq
  marfil cat --bytes-as-text hdfs://namenode/flume/events-*`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if c.left < 0 || c.from < 0 {
				return exit.Usagef("-n and --from cannot be negative")
			}
			if !cmd.Flags().Changed("records") {
				c.left = math.MaxInt64
			}
			return c.run(cmd.Context(), args)
		},
	}
	cmd.Flags().Var(&c.format, "format", "how to print records")
	cmd.Flags().Int64VarP(&c.left, "records", "n", 0, "stop after `N` records in all")
	cmd.Flags().Int64Var(&c.from, "from", 0, "begin with the first record or block that starts at or after this byte `OFFSET`")
	c.register(cmd)
	return cmd
}

func (c *catCommand) run(ctx context.Context, args []string) error {
	if err := c.load(ctx, c.app); err != nil {
		return err
	}
	files, err := c.app.expandPaths(ctx, args)
	if err != nil {
		return err
	}
	if c.from > 0 && len(files) > 1 {
		return exit.Usagef("--from needs one file, and the paths name %d", len(files))
	}
	opener := recordOpener{app: c.app, options: c.limits.readerOptions()}
	for _, file := range files {
		records, text, err := opener.open(ctx, file.Path)
		if err != nil {
			return err
		}
		if text != nil {
			err = errors.Join(c.printText(file.Path, text), text.Close())
		} else {
			err = errors.Join(c.printRecords(ctx, file, records), records.Close())
		}
		if err != nil || c.left == 0 {
			return err
		}
	}
	return nil
}

func (c *catCommand) printText(path string, text io.Reader) error {
	if c.format != printText || c.from > 0 {
		return fmt.Errorf("%s: not a SequenceFile: it looks like text, which cat prints only without --format and --from", path)
	}
	buf := make([]byte, 64<<10)
	for c.left > 0 {
		n, readErr := text.Read(buf)
		if _, err := c.app.Stdout.Write(c.takeLines(buf[:n])); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			break
		} else if readErr != nil && c.left > 0 {
			return fmt.Errorf("%s: %w", path, readErr)
		}
	}
	return nil
}

// takeLines cuts text after the last line that -n allows.
func (c *catCommand) takeLines(text []byte) []byte {
	if n := int64(bytes.Count(text, []byte("\n"))); n < c.left {
		c.left -= n
		return text
	}
	end := 0
	for ; c.left > 0; c.left-- {
		end += bytes.IndexByte(text[end:], '\n') + 1
	}
	return text[:end]
}

func (c *catCommand) printRecords(ctx context.Context, file inputFile, r *seqfile.RawReader) (err error) {
	var classes [2]*datum.Class
	if c.format != printHex {
		if classes, err = c.classes(file.Path, r.Header()); err != nil {
			return err
		}
	}
	if !c.bytesAsText {
		c.hint.forClasses(c.app, file.Path, classes)
	}
	newPrinter := func() *recordPrinter { return newRecordPrinter(c.format, classes, c.bytesAsText) }
	if err := c.printHeader(file.Path, newPrinter().header()); err != nil {
		return err
	}
	if err := c.approach(file, r); err != nil {
		return err
	}
	queue := newPrintQueue(c.app.Stdout, file.Path, newPrinter)
	err = c.feed(ctx, r, queue)
	// What came before a fault is printed, and a fault in that is the earlier one.
	if queueErr := queue.finish(); queueErr != nil {
		err = queueErr
	}
	c.hint.forValue(c.app, queue.unknown)
	return err
}

func (c *catCommand) feed(ctx context.Context, r *seqfile.RawReader, queue *printQueue) error {
	for read := 0; c.left > 0 && queue.err == nil; read++ {
		if read%1024 == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		key, value, err := r.Borrow()
		if err != nil {
			return r.Err()
		}
		if offset := r.Offset(); offset >= c.from {
			queue.add(key, value, offset)
			c.left--
		}
	}
	return nil
}

func (c *catCommand) printHeader(path, header string) error {
	switch c.header {
	case header:
		return nil
	case "":
		c.header = header
		_, err := io.WriteString(c.app.Stdout, header)
		return err
	}
	return fmt.Errorf("%s: its columns %q are not those of the files before it, %q", displayName(path), header[:len(header)-1], c.header[:len(c.header)-1])
}

// approach moves to a sync entry at or not far before --from. A pipe stays at its start.
func (c *catCommand) approach(file inputFile, r *seqfile.RawReader) error {
	if c.from == 0 || file.Size == 0 {
		return nil
	}
	if c.from > file.Size {
		return fmt.Errorf("%s: --from %d is beyond the file's %d bytes", file.Path, c.from, file.Size)
	}
	for back := int64(0); ; back = max(4*back, 128<<10) {
		if err := r.Sync(max(c.from-back, 0)); err != nil || r.Position() <= c.from || back >= c.from {
			return err
		}
	}
}
