package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"text/tabwriter"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format/detect"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/seqfile"
)

// fileKind is what a file's first bytes show.
type fileKind struct {
	kind    string // "SequenceFile", "MapFile", another format, or "unreadable"
	format  fileFormat
	failure error
}

type fileGroup struct {
	Kind string `json:"kind"`
	*fileFormat
	Files int      `json:"files"`
	Bytes int64    `json:"bytes"`
	Paths []string `json:"paths"`
}

func (c *infoCommand) summarise(ctx context.Context, files []detect.File) (status error) {
	var groups []*fileGroup
	byKind := map[fileKind]*fileGroup{}
	err := eachInOrder(ctx, files, listing.Concurrency, c.identify, func(file detect.File, kind fileKind) error {
		if kind.failure != nil {
			fmt.Fprintf(c.Stderr, "marfil info: %v\n", kind.failure)
			status, kind.failure = exit.Reported(exit.Failure), nil
		}
		group := byKind[kind]
		if group == nil {
			group = &fileGroup{Kind: kind.kind}
			if kind.format.Version != 0 {
				group.fileFormat = &kind.format
			}
			byKind[kind], groups = group, append(groups, group)
		}
		group.Files++
		group.Bytes += file.Size
		group.Paths = append(group.Paths, cmp.Or(file.MapDir, file.Label, file.Path))
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(groups, func(a, b *fileGroup) int { return b.Files - a.Files })
	return cmp.Or(c.printGroups(groups), status)
}

func (c *infoCommand) identify(ctx context.Context, input detect.File) fileKind {
	found, err := input.Format(ctx, c.env)
	if err == nil && found.Format != nil && !isSeq(found) {
		return fileKind{kind: found.Format.Title}
	}
	h, err := c.readHeader(ctx, input)
	var foreign *seqfile.ForeignError
	switch {
	case errors.As(err, &foreign):
		return fileKind{kind: foreign.Kind}
	case err != nil:
		return fileKind{kind: "unreadable", failure: err}
	case input.MapDir != "":
		return fileKind{kind: "MapFile", format: formatOf(h)}
	}
	return fileKind{kind: "SequenceFile", format: formatOf(h)}
}

func (c *infoCommand) readHeader(ctx context.Context, input detect.File) (seqfile.Header, error) {
	options := seqfile.ReaderOptions{Name: input.Name()}
	if input.Stream != nil {
		return seqfile.ReadHeader(input.Stream, options)
	}
	file, err := c.FS.Open(ctx, input.Path)
	if err != nil {
		return seqfile.Header{}, err
	}
	defer file.Close() //nolint:errcheck // only read
	return seqfile.ReadHeader(file, options)
}

func (c *infoCommand) printGroups(groups []*fileGroup) error {
	if c.json {
		for _, group := range groups {
			if err := json.NewEncoder(c.Stdout).Encode(group); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(c.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "files\tsize\tkind\tversion\tkey\tvalue\tcompression\tcodec\tfirst file")
	short := func(class string) string { return printable(strings.TrimPrefix(class, "org.apache.hadoop.io.")) }
	for _, g := range groups {
		format := "-\t-\t-\t-\t-"
		if g.fileFormat != nil {
			codec := cmp.Or(strings.TrimPrefix(short(string(g.Codec)), "compress."), "-")
			format = fmt.Sprintf("%d\t%s\t%s\t%s\t%s", g.Version, short(g.KeyClass), short(g.ValueClass), g.Compression, codec)
		}
		fmt.Fprintf(table, "%d\t%v\t%s\t%s\t%s\n", g.Files, bytesize.Size(g.Bytes), g.Kind, format, printable(g.Paths[0]))
	}
	return table.Flush()
}

// eachInOrder runs work on up to n files at once, and passes the results to use
// in the files' order.
func eachInOrder[R any](ctx context.Context, files []detect.File, n int,
	work func(context.Context, detect.File) R, use func(detect.File, R) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var next atomic.Int64
	results := make([]chan R, len(files))
	for i := range results {
		results[i] = make(chan R, 1)
	}
	for range min(n, len(files)) {
		go func() {
			for i := int(next.Add(1)) - 1; i < len(files) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				results[i] <- work(ctx, files[i])
			}
		}()
	}
	for i, file := range files {
		select {
		case result := <-results[i]:
			if err := cmp.Or(ctx.Err(), use(file, result)); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
