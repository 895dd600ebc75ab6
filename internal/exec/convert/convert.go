// Package convert is the job that copies records from any formats to any other.
//
// Its input decodes, binds, filters and encodes each piece on whichever core takes
// it, so a record of the job is a chunk of many. Its output only writes them in order.
package convert

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/driver"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/detect"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/task"
)

// Conversion says what to copy where. The rest is in the job's properties.
type Conversion struct {
	Inputs []string
	Output string
	// To is the output's format.
	To *format.Format
	// Request has the columns and the rows to keep.
	Request records.Request
	Stdin   io.Reader
	Stdout  io.Writer
	// SkipsBad says that the job goes past bad records, and Cluster that it runs on one.
	SkipsBad, Cluster bool
	// OnFormats is told the inputs' formats.
	OnFormats func([]*format.Format)
}

// plan is a Conversion whose inputs have been looked at.
type plan struct {
	*Conversion
	union records.Union
	// declared says that the folders' columns are part of the inputs' tables.
	declared bool
	formats  []*format.Format
	splits   []task.Split
	// pipes can be opened only once, so they stay open for their splits, by path.
	pipes map[string]*records.Input
	route *records.Route
}

// Job reads the inputs' headers, and returns the job that copies their records.
func (c *Conversion) Job(ctx context.Context, env *task.Env) (driver.Job, error) {
	p := &plan{Conversion: c, union: records.Union{To: c.To}}
	findings := struct {
		Union    *records.Union
		Declared *bool
	}{&p.union, &p.declared}
	found, err := taskext.Once(ctx, "convert", func() ([]byte, error) {
		files, err := detect.List(ctx, env, c.Inputs, c.Stdin)
		if err == nil {
			err = p.survey(ctx, env, files)
		}
		if err != nil {
			return nil, err
		}
		c.OnFormats(p.formats)
		return json.Marshal(findings)
	})
	if err == nil && p.formats == nil {
		err = json.Unmarshal(found, &findings)
	}
	if err == nil {
		err = p.findRoute(ctx, env, true)
	}
	if err != nil {
		return driver.Job{}, err
	}
	codec, err := p.wholeCodec(env, c.Output)
	return driver.Job(marfil.Write(chunks{p}, &output{plan: p, codec: codec})), err
}

// surveyWindow bounds how many headers are held at once.
const surveyWindow = 256

// surveyed is what a file's header has told.
type surveyed struct {
	input  *records.Input
	splits []task.Split
	err    error
}

// survey looks at every header first, so that the output takes the widest schema.
func (p *plan) survey(ctx context.Context, env *task.Env, files []detect.File) error {
	if !p.Cluster && env.SplitSize == 0 {
		ctx = taskext.HideSplits(ctx)
	}
	var empty []string
	var noColumns error
	for window := range slices.Chunk(files, surveyWindow) {
		results := make([]surveyed, len(window))
		if err := parallel.Each(ctx, listing.Concurrency, len(window), func(_, i int) error {
			if len(files) == 1 || !window[i].IsEmptyPart() {
				results[i] = look(ctx, env, window[i])
			}
			return nil
		}); err != nil {
			return err
		}
		for i, r := range results {
			switch {
			case errors.Is(r.err, records.ErrNoColumns):
				noColumns = cmp.Or(noColumns, r.err)
			case r.err != nil:
				return r.err
			case r.input == nil:
				empty = append(empty, window[i].Path)
			default:
				if err := p.add(env, r); err != nil {
					return err
				}
			}
		}
	}
	if p.formats == nil && len(empty) > 0 {
		return p.survey(ctx, env, files[:1])
	} else if p.formats == nil {
		return noColumns
	}
	if len(empty) > 0 && !p.formats[0].Text {
		env.Warnf("%d file(s) have no bytes and are passed over, such as %s", len(empty), empty[0])
	}
	return nil
}

func look(ctx context.Context, env *task.Env, file detect.File) (r surveyed) {
	found, err := file.Format(ctx, env)
	if err == nil {
		r.input, err = file.Open(ctx, env, found)
	}
	if err != nil {
		return surveyed{err: err}
	}
	if r.splits, r.err = r.input.Splits(ctx, env); file.Stream == nil {
		r.err = cmp.Or(r.err, r.input.Close())
	}
	return r
}

func (p *plan) add(env *task.Env, r surveyed) error {
	if file := r.input.File; file.Stream != nil {
		if p.Cluster || p.pipes[file.Path] != nil {
			return fmt.Errorf("%s can be read only once, and only on this machine", file.Name())
		}
		if p.pipes == nil {
			p.pipes = map[string]*records.Input{}
		}
		p.pipes[file.Path] = r.input
	}
	if !slices.Contains(p.formats, r.input.Format) {
		p.formats = append(p.formats, r.input.Format)
	}
	p.splits, p.declared = append(p.splits, r.splits...), p.declared || r.input.Format.Claims != nil
	return p.union.Add(env, r.input)
}

// findRoute plans the way to the output. Merges says that the folders' names will be lost.
func (p *plan) findRoute(ctx context.Context, env *task.Env, merges bool) error {
	flags, err := classes.Read(ctx, env)
	if err != nil {
		return err
	}
	request := p.Request
	request.Verbatim = p.To == seq.Format && request.Columns == nil && !p.declared
	request.Check = request.Verbatim && (flags.Describes(format.Key) || flags.Describes(format.Value) || flags.Finder != nil)
	request.Partition = merges && !request.Verbatim
	if merges && request.Verbatim && len(p.union.Partition) > 0 {
		env.Warnf("the partition folders' columns, such as %s, are lost in one SequenceFile; --per-file keeps the folders, "+
			"and other formats make them columns", p.union.Partition[0].Name)
	}
	for side, class := range p.union.Classes {
		if !class.Known() && !request.Verbatim && (side == format.Value || !p.union.Keyless) {
			env.Warnf("class %s has no schema, so it stays raw bytes; give it one with --jar or --%s-schema, or try marfil guess", class.Name, format.SideNames[side])
		}
	}
	p.route, err = records.NewRoute(ctx, env, &p.union, request)
	return err
}

// wholeCodec returns the codec that a text output is compressed with, or nil.
func (c *Conversion) wholeCodec(env *task.Env, path string) (codec *compress.Codec, err error) {
	if !c.To.Text {
		return nil, nil
	}
	codec, _, err = format.ReadCodec(env.Conf)
	if named, ok := compress.ByExtension(path); ok {
		return named, cmp.Or(err, format.CheckWritable(named))
	}
	return codec, err
}
