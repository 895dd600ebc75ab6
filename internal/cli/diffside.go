package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/detect"
	"github.com/marfil/marfil/internal/format/hive"
	"github.com/marfil/marfil/internal/format/printed"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// diffFile is a file whose format has been found.
type diffFile struct {
	detect.File
	found detect.Finding
}

// diffSide is the files of A or of B.
type diffSide []diffFile

// findSides lets one side be a copy of the other, which the tables' definitions do not know.
func (d *diffCommand) findSides(ctx context.Context) (sides [2]diffSide, _ error) {
	var errs [2]error
	for i, path := range d.paths {
		sides[i], errs[i] = d.findSide(ctx, d.env, path)
	}
	for i, path := range d.paths {
		if errs[i] != nil && errs[1-i] == nil && hive.HasCatalog(d.env.Conf) {
			plain := *d.env
			plain.Conf = plain.Conf.With(map[string]string{hive.DDL.Property: "", hive.Metastore.Property: ""})
			d.env.Warnf("%v; so it is read without a definition", errs[i])
			var err error
			sides[i], err = d.findSide(ctx, &plain, path)
			return sides, err
		}
	}
	return sides, cmp.Or(errs[:]...)
}

func (d *diffCommand) findSide(ctx context.Context, env *task.Env, path string) (side diffSide, _ error) {
	files, err := d.app.list(ctx, env, []string{path})
	for i := 0; i < len(files) && err == nil; i++ {
		file := diffFile{File: files[i], found: detect.Finding{Text: true}}
		if !passesOver(ctx, env, file.File) {
			file.found, err = file.Format(ctx, env)
		} else if len(side) > 0 || i < len(files)-1 {
			continue
		}
		side = append(side, file)
	}
	return side, err
}

// hasTables reports a file that is neither text nor, it seems, a SequenceFile.
func (s diffSide) hasTables() bool {
	return slices.ContainsFunc(s, func(f diffFile) bool { return !f.found.Text && f.found.Format != nil && f.found.Format != seq.Format })
}

// needCells reports whether two sides can be compared only by the cells of their
// rows. TSV against a SequenceFile may be a job's text output, which is lines.
func needCells(a, b diffSide) bool {
	first, second := a[0].found.Format, b[0].found.Format
	lines := func(x, y *format.Format) bool { return x == nil || y == nil || x.Name == "tsv" && y == seq.Format }
	return a.hasTables() || b.hasTables() || first != second && !lines(first, second) && !lines(second, first)
}

// lendTypes returns the surroundings in which text is read with the classes of a
// file that names its own, unless the flags give some.
func lendTypes(ctx context.Context, env *task.Env, lender diffFile) (*task.Env, error) {
	flags, err := classes.Read(ctx, env)
	if err != nil || flags.Describes(format.Value) || lender.Stream != nil {
		return env, err
	}
	in, err := lender.Open(ctx, env, lender.found)
	if err != nil {
		return nil, err
	}
	properties := map[string]string{format.ValuesOnly.Property: strconv.FormatBool(in.Schema.Keyless)}
	for side, name := range [2]string{property.KeySchema, property.ValueSchema} {
		if class := in.Schema.Classes[side]; side == format.Value || !in.Schema.Keyless {
			if properties[classes.Options[side].Property] = class.Name; class.Known() {
				properties[name] = shape.New(class.Type).String()
			}
		}
	}
	lent := *env
	lent.Conf = env.Conf.With(properties)
	return &lent, in.Close()
}

// openCells returns a file's rows, each as a line that any format gives for its values.
func openCells(ctx context.Context, env *task.Env, file diffFile) (io.ReadCloser, error) {
	in, err := file.Open(ctx, env, file.found)
	if err != nil {
		return nil, err
	}
	union := &records.Union{To: printed.Cells}
	var route *records.Route
	var passage *records.Passage
	if err = union.Add(env, in); err == nil {
		route, err = records.NewRoute(ctx, env, union, records.Request{Flat: true, Partition: true})
	}
	if err == nil {
		passage, err = route.Read(env, in, file.Whole())
	}
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	r, w := io.Pipe()
	go func() {
		_, err := passage.Copy(ctx, w, env.Workers, -1)
		w.CloseWithError(cmp.Or(err, in.Close()))
	}()
	return r, nil
}

// partitionText spells the columns that a file's folders hold.
func partitionText(file format.File) (text []byte) {
	for _, value := range file.Partition {
		text = fmt.Appendf(text, "%q=%q ", value.Name, value.Text)
	}
	return text
}
