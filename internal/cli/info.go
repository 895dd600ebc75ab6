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
	"github.com/marfil/marfil/internal/format/detect"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
)

func init() { commands = append(commands, newInfoCommand) }

type infoCommand struct {
	*App
	json, summary bool
	flags         readFlags
	env           *task.Env
}

func newInfoCommand(a *App) *cobra.Command {
	c := &infoCommand{App: a}
	cmd := &cobra.Command{
		Use:   "info PATH...",
		Short: "Describe files in any format",
		Long: `Print each file's classes or columns, its compression and metadata, and count its
records, and a SequenceFile's blocks and sync entries.

With --summary, read only headers and group the files by what they hold. Files
of unknown formats are named, and are no error.`,
		Example: "  marfil info part-r-00000\n  marfil info --summary /archive",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withEnv(cmd.Context(), &c.flags, func(ctx context.Context, env *task.Env) error {
				files, err := a.list(ctx, env, args)
				if c.env = env; err != nil {
					return err
				}
				if c.summary {
					return c.summarise(ctx, files)
				}
				return c.describeAll(ctx, files)
			})
		},
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print one JSON object a line")
	cmd.Flags().BoolVar(&c.summary, "summary", false, "read only headers, and group the files")
	c.flags.register(cmd)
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
	Path   string `json:"path"`
	Format string `json:"format"`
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

func (c *infoCommand) describeAll(ctx context.Context, files []detect.File) (status error) {
	printed := 0
	for _, file := range files {
		d, failure := c.describe(ctx, file)
		if err := ctx.Err(); err != nil {
			return err
		}
		if d != nil {
			if failure != nil {
				d.fail(failure)
			}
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

// description is what info prints of one file.
type description interface {
	print(line func(name string, value any))
	fail(err error)
}

// describe gives a description as well as an error if the header is sound.
func (c *infoCommand) describe(ctx context.Context, file detect.File) (description, error) {
	found, err := file.Format(ctx, c.env)
	if err != nil {
		return nil, err
	}
	if !isSeq(found) {
		d, err := describeTable(ctx, c.env, file, found)
		if d == nil {
			return nil, err
		}
		return d, err
	}
	r, err := seq.OpenRaw(ctx, c.env, file.File)
	if err == nil {
		d := describeHeader(file.Path, r.Header())
		return d, c.count(d, r)
	}
	// The header may name a codec that we do not have.
	if file.Stream == nil {
		if h, headerErr := c.readHeader(ctx, file); headerErr == nil {
			return describeHeader(file.Path, h), err
		}
	}
	return nil, err
}

func describeHeader(path string, h seqfile.Header) *fileDescription {
	return &fileDescription{
		Path: path, Format: seq.Format.Name, fileFormat: formatOf(h), Metadata: h.Metadata,
		Marker: nullable(hex.EncodeToString(h.Marker)), HeaderLength: h.Length, SyncOffsets: []int64{},
	}
}

func (d *fileDescription) fail(err error) { d.Error = err.Error() }

func (c *infoCommand) count(d *fileDescription, r *seqfile.RawReader) (err error) {
	h := r.Header()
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
	return cmp.Or(r.Err(), r.Close())
}

func (c *infoCommand) print(d description, first bool) error {
	if c.json {
		return json.NewEncoder(c.Stdout).Encode(d)
	}
	var out strings.Builder
	if !first {
		out.WriteByte('\n')
	}
	d.print(func(name string, value any) { fmt.Fprintf(&out, "%-12s %s\n", name, printable(fmt.Sprint(value))) })
	_, err := io.WriteString(c.Stdout, out.String())
	return err
}

func (d *fileDescription) print(line func(name string, value any)) {
	line("file", displayName(d.Path))
	line("version", d.Version)
	line("key class", d.KeyClass)
	line("value class", d.ValueClass)
	line("compression", d.Compression)
	if d.Codec != "" {
		line("codec", d.Codec)
	}
	printMetadata(line, d.Metadata, d.Error)
	line("records", d.Records)
	line("blocks", d.Blocks)
	line("syncs", d.Syncs)
}

func printMetadata(line func(name string, value any), metadata map[string]string, damage string) {
	for _, name := range slices.Sorted(maps.Keys(metadata)) {
		line("metadata", name+"="+metadata[name])
	}
	if damage != "" {
		line("damaged", "the counts stop at the damage")
	}
}

// printable quotes a file's text if it could drive a terminal or break a line.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }) {
		return strconv.Quote(text)
	}
	return text
}
