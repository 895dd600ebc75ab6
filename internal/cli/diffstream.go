package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/seqfile"
)

// diffPair is the two sides of a comparison, ready to give records in one form.
type diffPair struct {
	streams [2]*diffStream
	// mismatch reports classes that cannot hold the same records.
	mismatch string
}

func (d *diffCommand) openPair(ctx context.Context) (*diffPair, error) {
	pair := &diffPair{}
	for i, path := range d.paths {
		files, err := d.app.expandPaths(ctx, []string{path})
		if err == nil {
			opener := recordOpener{app: d.app, options: d.limits.readerOptions()}
			pair.streams[i] = &diffStream{flags: &d.readFlags, opener: opener, files: files}
			err = pair.streams[i].openNext(ctx)
		}
		if err != nil {
			pair.close()
			return nil, err
		}
	}
	a, b := pair.streams[0], pair.streams[1]
	if a.lines != nil || b.lines != nil {
		a.asLines, b.asLines = true, true
		return pair, nil
	}
	a.target, b.target = a.classes, a.classes
	for side := range recordSides {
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
	flags  *readFlags
	opener recordOpener
	files  []inputFile // still to be opened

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
	err    error
}

func (s *diffStream) closeFile() {
	if s.file != nil {
		_ = s.file.Close() // only read
	}
	s.file, s.lines, s.records = nil, nil, nil
}

func (s *diffStream) openNext(ctx context.Context) error {
	s.closeFile()
	s.place, s.files = recordPlace{path: s.files[0].Path}, s.files[1:]
	records, text, err := s.opener.open(ctx, s.place.path)
	if err != nil {
		return err
	}
	if text != nil {
		s.file, s.lines = text, bufio.NewScanner(text)
		s.lines.Buffer(nil, s.opener.options.MaxRecordSize)
		s.lines.Split(splitAtLineFeeds)
		return nil
	}
	s.file, s.records = records, records
	s.classes, err = s.flags.classes(s.place.path, records.Header())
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
			return fmt.Errorf("%s: the %s class is %s, not %s as before", s.place.path, recordSides[side], class.Name, target.Name)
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
		text += fmt.Sprintf(" %s %s", recordSides[side], class.Name)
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
		s.err = fmt.Errorf("%s: longer than the limit of %d bytes (--max-record-size)", s.where(), s.opener.options.MaxRecordSize)
	} else if err != nil {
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
	s.err = fmt.Errorf("%v: %s: %w", s.place, recordSides[side], err)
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
	if s.lines != nil {
		return fmt.Sprintf("%s: line %d", s.place.path, s.place.number)
	}
	return s.place.String()
}

// show returns the record in the text or hex format; in hex if it does not decode.
func (s *diffStream) show(format printFormat) string {
	if s.asLines && format == printHex {
		return fmt.Sprintf("%x", s.record[1])
	} else if s.asLines {
		return string(bytes.ToValidUTF8(s.record[1], []byte("\ufffd")))
	}
	classes := s.target
	for side, class := range classes {
		if !class.Known() {
			classes[side] = s.classes[side]
		}
	}
	line, err := newRecordPrinter(format, classes, s.flags.bytesAsText).appendRecord(nil, s.record[0], s.record[1])
	if err != nil {
		return s.show(printHex)
	}
	return string(line[:len(line)-1])
}
