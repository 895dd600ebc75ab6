package cli

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/seqfile"
)

func init() { commands = append(commands, newInfoCommand) }

type infoCommand struct {
	*App
	json, summary bool
	limits        limitFlags
}

func newInfoCommand(a *App) *cobra.Command {
	c := &infoCommand{App: a}
	cmd := &cobra.Command{
		Use:   "info PATH...",
		Short: "Describe SequenceFiles",
		Long: `Print each file's version, classes, compression, codec and metadata, and count
its records, blocks and sync entries.

With --summary, read only headers and group the files by what they hold. Files
of other formats are named, and are no error.`,
		Example: "  marfil info part-r-00000\n  marfil info --summary /archive",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			files, err := a.expandPaths(cmd.Context(), args)
			if err != nil {
				return err
			}
			if c.summary {
				return c.summarise(cmd.Context(), files)
			}
			return c.describeAll(cmd.Context(), files)
		},
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print one JSON object a line")
	cmd.Flags().BoolVar(&c.summary, "summary", false, "read only headers, and group the files")
	c.limits.register(cmd)
	return cmd
}

// fileFormat is what the files of one group in a summary share.
type fileFormat struct {
	Version     int      `json:"version"`
	KeyClass    string   `json:"key_class"`
	ValueClass  string   `json:"value_class"`
	Compression string   `json:"compression"`
	Codec       nullable `json:"codec_class"`
}

func formatOf(h seqfile.Header) fileFormat {
	return fileFormat{h.Version, h.KeyClass, h.ValueClass, h.Compression.String(), nullable(h.Codec)}
}

// nullable is a string that is null in JSON when it is empty.
type nullable string

func (s nullable) MarshalJSON() ([]byte, error) {
	if s == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(s))
}

type fileDescription struct {
	Path string `json:"path"`
	fileFormat
	Metadata     map[string]string `json:"metadata"`
	Marker       nullable          `json:"sync_hex"`
	HeaderLength int64             `json:"header_length"`
	Records      int64             `json:"records"`
	Blocks       int64             `json:"blocks"`
	Syncs        int64             `json:"syncs"`
	SyncOffsets  []int64           `json:"sync_offsets"`
	// Error is the damage at which the counts stop.
	Error string `json:"error,omitempty"`
}

func (c *infoCommand) describeAll(ctx context.Context, files []inputFile) (status error) {
	printed := 0
	for _, file := range files {
		d, failure := c.describe(ctx, file.Path)
		if err := ctx.Err(); err != nil {
			return err
		}
		if d != nil {
			if err := c.print(d, printed == 0); err != nil {
				return err
			}
			printed++
		}
		if failure != nil {
			fmt.Fprintf(c.Stderr, "marfil info: %v\n", failure)
			status = exit.Reported(exit.Failure)
		}
	}
	return status
}

// describe gives a description as well as an error if the header is sound.
func (c *infoCommand) describe(ctx context.Context, path string) (*fileDescription, error) {
	r, err := c.openSeq(ctx, path, c.limits.readerOptions())
	if err != nil {
		return nil, err
	}
	h := r.Header()
	d := &fileDescription{
		Path: path, fileFormat: formatOf(h), Metadata: h.Metadata,
		Marker: nullable(hex.EncodeToString(h.Marker)), HeaderLength: h.Length, SyncOffsets: []int64{},
	}
	for err == nil {
		position := r.Position()
		if _, _, err = r.Borrow(); err == nil {
			d.Records++
		}
		// Entries in a row lie an escape and a marker apart.
		for ; d.Syncs < r.Syncs(); position += 4 + int64(len(h.Marker)) {
			if d.Syncs++; c.json {
				d.SyncOffsets = append(d.SyncOffsets, position)
			}
		}
	}
	if h.Compression == seqfile.Block {
		d.Blocks = d.Syncs
	}
	if err = cmp.Or(r.Err(), r.Close()); err != nil {
		d.Error = err.Error()
	}
	return d, err
}

func (c *infoCommand) print(d *fileDescription, first bool) error {
	if c.json {
		return json.NewEncoder(c.Stdout).Encode(d)
	}
	var out strings.Builder
	if !first {
		out.WriteByte('\n')
	}
	line := func(name string, value any) { fmt.Fprintf(&out, "%-12s %s\n", name, printable(fmt.Sprint(value))) }
	line("file", displayName(d.Path))
	line("version", d.Version)
	line("key class", d.KeyClass)
	line("value class", d.ValueClass)
	line("compression", d.Compression)
	if d.Codec != "" {
		line("codec", d.Codec)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Metadata)) {
		line("metadata", name+"="+d.Metadata[name])
	}
	if d.Error != "" {
		line("damaged", "the counts stop at the damage")
	}
	line("records", d.Records)
	line("blocks", d.Blocks)
	line("syncs", d.Syncs)
	_, err := io.WriteString(c.Stdout, out.String())
	return err
}

// printable quotes a file's text if it could drive a terminal or break a line.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }) {
		return strconv.Quote(text)
	}
	return text
}
