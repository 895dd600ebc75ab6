package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/printed"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
)

// diffPair is the two sides of a comparison, ready to give records in one form.
type diffPair struct {
	streams [2]*diffStream
	// mismatch reports classes that cannot hold the same records.
	mismatch string
}

func (d *diffCommand) openPair(ctx context.Context) (*diffPair, error) {
	pair := &diffPair{}
	limits, limitsErr := format.ReadLimits(d.env.Conf)
	sides, err := d.findSides(ctx)
	err = cmp.Or(limitsErr, err)
	for i := 0; i < len(sides) && err == nil; i++ {
		s := &diffStream{env: d.env, longest: limits.Record, files: sides[i], asCells: needCells(sides[0], sides[1])}
		if other := sides[1-i][0]; s.asCells && sides[i][0].found.Text && !other.found.Text {
			s.env, err = lendTypes(ctx, d.env, other)
		}
		if pair.streams[i] = s; err == nil {
			err = s.openNext(ctx)
		}
	}
	if err != nil {
		pair.close()
		return nil, err
	}
	a, b := pair.streams[0], pair.streams[1]
	if a.lines != nil || b.lines != nil {
		a.asLines, b.asLines = true, true
		return pair, nil
	}
	a.target, b.target = a.classes, a.classes
	for side := range format.SideNames {
		// A field that only B has, or has wider, is compared in B's layout.
		if _, err := datum.Merge(b.classes[side], a.classes[side]); err != nil {
			a.target[side], b.target[side] = b.classes[side], b.classes[side]
		}
	}
	if errors.Join(a.adapt(), b.adapt()) != nil {
		pair.mismatch = fmt.Sprintf("the classes differ\n< %s\n> %s\n", a.describeClasses(), b.describeClasses())
	}
	return pair, nil
}

func (p *diffPair) close() {
	for _, s := range p.streams {
		if s != nil {
			s.closeFile()
		}
	}
}

// diffStream yields the records of several files in turn.
type diffStream struct {
	env *task.Env
	// longest is the limit on a line.
	longest int
	files   diffSide // still to be opened
	// asCells has every file read as lines of its cells.
	asCells bool

	// Either lines or records is open.
	file    io.Closer
	lines   *bufio.Scanner
	records *seqfile.RawReader
	place   recordPlace
	classes [2]*datum.Class

	// asLines makes every record a line of text, held as its value.
	asLines bool
	pending []byte
	// Otherwise records are converted to the target classes.
	target     [2]*datum.Class
	converters [2]datum.Converter
	buffers    [2][]byte

	record [2][]byte
	// partition spells the folders' columns, unless the record holds them.
	partition []byte
	err       error
}

func (s *diffStream) closeFile() {
	if s.file != nil {
		_ = s.file.Close() // only read
	}
	s.file, s.lines, s.records = nil, nil, nil
}

func (s *diffStream) openNext(ctx context.Context) (err error) {
	s.closeFile()
	file := s.files[0]
	s.place, s.files = recordPlace{path: cmp.Or(file.Label, file.Path)}, s.files[1:]
	var text io.ReadCloser
	switch {
	case s.asCells && (file.found.Format != nil || file.Size > 0):
		text, err = openCells(ctx, s.env, file)
	case file.found.Text:
		s.partition = partitionText(file.File.File)
		text, err = file.OpenText(ctx, s.env)
	default:
		in, err := file.Open(ctx, s.env, file.found)
		if err == nil {
			s.file, s.records, s.classes, s.partition = in, in.Source.(*seq.Source).RawReader, in.Schema.Classes, partitionText(in.File)
		}
		return err
	}
	if err == nil {
		s.file, s.lines = text, bufio.NewScanner(text)
		s.lines.Buffer(nil, s.longest)
		s.lines.Split(splitAtLineFeeds)
	}
	return err
}

// splitAtLineFeeds keeps a carriage return, which is a difference like any other.
func splitAtLineFeeds(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if line, rest, found := bytes.Cut(data, []byte("\n")); found || atEOF && len(data) > 0 {
		return len(data) - len(rest), line, nil
	}
	return 0, nil, nil
}

// adapt prepares to convert the open file's records. Other classes than Hadoop's
// may differ in name, as those of a Java job and of its port do.
func (s *diffStream) adapt() (err error) {
	if s.lines != nil {
		return fmt.Errorf("%s: text among SequenceFiles", s.place.path)
	}
	for side, class := range s.classes {
		target := s.target[side]
		_, builtin := shape.Builtin(class.Name)
		_, targetBuiltin := shape.Builtin(target.Name)
		if builtin && targetBuiltin && !seqclass.Same(class.Name, target.Name) {
			return fmt.Errorf("%s: the %s class is %s, not %s as before", s.place.path, format.SideNames[side], class.Name, target.Name)
		}
		if s.converters[side], err = datum.Merge(class, target); err != nil {
			return fmt.Errorf("%s: %w", s.place.path, err)
		}
	}
	return nil
}

func (s *diffStream) describeClasses() string {
	text := displayName(s.place.path) + ":"
	for side, class := range s.classes {
		text += fmt.Sprintf(" %s %s", format.SideNames[side], class.Name)
		if class.Stored() != "" {
			text += " (" + class.Type.String() + ")"
		}
	}
	return text
}

// next moves to the next record. If it returns false, check err.
func (s *diffStream) next(ctx context.Context) bool {
	for s.err == nil {
		if s.place.number%1024 == 0 && ctx.Err() != nil {
			s.err = context.Cause(ctx)
			break
		}
		if s.nextInFile() {
			return true
		}
		if s.err != nil || len(s.files) == 0 {
			break
		}
		if s.err = s.openNext(ctx); s.err == nil && !s.asLines {
			s.err = s.adapt()
		}
	}
	return false
}

func (s *diffStream) nextInFile() bool {
	switch {
	case s.lines != nil:
		return s.nextLine()
	case !s.asLines:
		return s.nextRecord() && s.convert()
	}
	for len(s.pending) == 0 {
		if !s.nextRecord() || !s.render() {
			return false
		}
	}
	s.record[0] = nil
	s.record[1], s.pending, _ = bytes.Cut(s.pending, []byte("\n"))
	return true
}

func (s *diffStream) nextLine() bool {
	s.place.number++
	if s.lines.Scan() {
		s.record = [2][]byte{nil, s.lines.Bytes()}
		return true
	}
	if err := s.lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		s.err = fmt.Errorf("%s: longer than the limit of %d bytes (--max-record-size)", s.where(), s.longest)
	} else if s.err = err; err != nil && !s.asCells {
		s.err = fmt.Errorf("%s: %w", s.where(), err)
	}
	return false
}

func (s *diffStream) nextRecord() bool {
	key, value, err := s.records.Borrow()
	if err != nil {
		s.err = s.records.Err()
		return false
	}
	s.record = [2][]byte{key, value}
	s.place.number, s.place.offset = s.place.number+1, s.records.Offset()
	return true
}

func (s *diffStream) convert() bool {
	for side, convert := range s.converters {
		if convert == nil {
			continue
		}
		var err error
		if s.buffers[side], err = convert(s.buffers[side][:0], s.record[side]); err != nil {
			return s.fail(side, err)
		}
		s.record[side] = s.buffers[side]
	}
	return true
}

func (s *diffStream) fail(side int, err error) bool {
	s.err = fmt.Errorf("%v: %s: %w", s.place, format.SideNames[side], err)
	return false
}

// render writes the record as TextOutputFormat does, which leaves NullWritable out.
func (s *diffStream) render() bool {
	text := s.buffers[0][:0]
	for side, class := range s.classes {
		if class.Type.Kind == shape.Null {
			continue
		}
		var err error
		if text, err = class.Descriptor().AppendText(text, s.record[side]); err != nil {
			return s.fail(side, err)
		}
		text = append(text, '\t')
	}
	if len(text) > 0 {
		text[len(text)-1] = '\n'
	}
	s.buffers[0], s.pending = text, text
	return true
}

func (s *diffStream) where() string {
	if s.asCells {
		return fmt.Sprintf("%s: record %d", displayName(s.place.path), s.place.number)
	} else if s.lines != nil {
		return fmt.Sprintf("%s: line %d", s.place.path, s.place.number)
	}
	return s.place.String()
}

// show returns the record in the text or hex format; in hex if it does not decode.
func (s *diffStream) show(ctx context.Context, to *format.Format) string {
	if s.asLines && to == printed.Hex {
		return fmt.Sprintf("%s%x", s.partition, s.record[1])
	} else if s.asLines {
		return string(s.partition) + string(bytes.ToValidUTF8(s.record[1], []byte("\ufffd")))
	}
	schema, quiet := format.Schema{Classes: s.target}, *s.env
	for side, class := range schema.Classes {
		if !class.Known() {
			schema.Classes[side] = s.classes[side]
		}
	}
	quiet.OnWarning = nil
	_, line, err := printRecord(ctx, &quiet, to, schema, s.record[0], s.record[1])
	if err != nil && to != printed.Hex {
		return s.show(ctx, printed.Hex)
	}
	return string(s.partition) + strings.TrimSuffix(line, "\n")
}
