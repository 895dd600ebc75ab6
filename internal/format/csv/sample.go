package csv

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// The sample is the start of a file, in which the header must be.
const (
	sampleLines = 200
	sampleBytes = 1 << 20
)

var usualSeparators = []string{",", ";", "\t", "|"}

// line is a line of the sample. End is the offset of the next.
type line struct {
	text, ending string
	number, end  int64
}

// row is a row of the sample that holds something.
type row struct {
	cells       []cell
	first, last line
}

func (t *Table) takeSample() (sample []line, err error) {
	for filled := 0; filled < sampleLines && len(sample) < 50*sampleLines && t.text.Offset() < sampleBytes; {
		text, _, err := t.text.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		if text != "" {
			filled++
		}
		sample = append(sample, line{text, t.text.Ending(), int64(len(sample) + 1), t.text.Offset()})
	}
	t.keepEndings = len(sample) > 0 && sample[0].ending == "\n"
	return sample, nil
}

// findHeader chooses the separator, and reads up to and including the header.
func (t *Table) findHeader(names Names) error {
	t.text.Mark()
	sample, err := t.takeSample()
	if err != nil {
		return err
	}
	separators, above := t.separators(sample)
	sample = sample[above.number:]
	best := t.bestReading(sample, separators, names)
	t.setSyntax(best.syntax)
	switch {
	case len(best.rows) == 0:
		t.text.Rewind(above.end, above.number+1)
		return t.expectNoRows()
	case t.dialect.NoHeader:
		t.sample = best.rows
		for i := range best.rows[0].cells {
			t.Header = append(t.Header, fmt.Sprint("column", i+1))
		}
		t.doubtsQuotes = t.dialect.Quotes == "" && t.syntax.separator == "\t" && len(t.Header) > 1
	default:
		header := best.rows[best.header]
		t.Titles, t.sample, above = best.header, best.rows[best.header+1:], header.last
		t.Header = t.namesIn(header)
	}
	t.text.Rewind(above.end, above.number+1)
	if len(separators) > 1 && best.syntax.separator != separators[0] && best.couldBeOneColumn() {
		return fmt.Errorf("%s: the header is either line %d, with %q as the separator, or line %d, of one column: say --separator %[3]q or --separator ,",
			t.name, best.rows[best.header].first.number, best.syntax.separator, best.rows[0].first.number)
	}
	if !names.Optional {
		_, err = t.Find(names.Columns)
	}
	return err
}

// bestReading tries each separator on the sample.
func (t *Table) bestReading(sample []line, separators []string, names Names) (best reading) {
	for i, separator := range separators {
		next := t.readSample(sample, separator)
		byShape := next
		if len(names.Columns) > 0 {
			next.headerByNames(names.Columns)
		}
		if len(names.Columns) == 0 || names.Optional {
			// Names that are further down than titles reach are a record's cells.
			if byShape.headerByShape(); !next.named || next.header > byShape.header {
				next = byShape
			}
		}
		if i == 0 || next.named && !best.named || next.named == best.named && next.score > best.score {
			best = next
		}
	}
	return best
}

// expectNoRows makes sure that a file whose sample has no row has none at all.
func (t *Table) expectNoRows() error {
	for {
		block, err := t.text.NextBlock(t.rawSyntax.cut)
		if err != nil {
			return ignoreEOF(err)
		}
		for at := 0; at < len(block.Text); {
			text, size := t.rawSyntax.cutRow(block.Text[at:])
			if size == 0 {
				return t.errNeverClosed(block, at)
			}
			if cells, err := t.rawSyntax.split(nil, string(text)); err != nil || !holdsNothing(cells) {
				return fmt.Errorf("%s: no header is found before line %d", t.name, block.Line(at))
			}
			at += size
		}
		block.Release()
	}
}

func ignoreEOF(err error) error {
	if err == io.EOF {
		return nil
	}
	return err
}

// namesIn leaves out the unnamed, empty columns that spreadsheets add at the end.
func (t *Table) namesIn(header row) []string {
	width := len(header.cells)
	isUsed := func(r row) bool { return len(r.cells) >= width && r.cells[width-1].text != "" }
	for width > 1 && !isUsed(header) && !slices.ContainsFunc(t.sample, isUsed) {
		width--
	}
	names := make([]string, width)
	for i := range names {
		names[i] = strings.TrimSpace(header.cells[i].text)
	}
	return names
}

// separators lists the separators to try. It also returns Excel's "sep=;" line, if there is one.
func (t *Table) separators(sample []line) (candidates []string, hint line) {
	candidates = usualSeparators
	if len(sample) > 0 {
		if text := strings.Trim(sample[0].text, `"`); len(text) == 5 && strings.EqualFold(text[:4], "sep=") {
			candidates, hint = []string{text[4:]}, sample[0]
		}
	}
	if t.dialect.Separator != "" {
		return []string{t.dialect.Separator}, hint
	}
	if usual := t.dialect.usual; usual != "" && hint.number == 0 {
		return []string{t.usualOrEvident(sample)}, hint
	}
	// One that does not occur reads as the first does, and costs as much.
	return append(candidates[:1:1], slices.DeleteFunc(slices.Clone(candidates[1:]), func(separator string) bool {
		return !slices.ContainsFunc(sample, func(l line) bool { return strings.Contains(l.text, separator) })
	})...), hint
}

// usualOrEvident returns the format's own separator, unless the sample has none of
// them, and another cuts each row, the header too, into as many cells.
func (t *Table) usualOrEvident(sample []line) string {
	usual := t.dialect.usual
	if t.dialect.NoHeader || slices.ContainsFunc(sample, func(l line) bool { return strings.Contains(l.text, usual) }) {
		return usual
	}
	for _, other := range usualSeparators {
		rows := t.readSample(sample, other).rows
		if len(rows) > 1 && len(rows[0].cells) > 1 && !slices.ContainsFunc(rows, func(r row) bool { return len(r.cells) != len(rows[0].cells) }) {
			t.env.Warnf("%s has no %q, so %q is taken as the separator; --separator names another", t.name, usual, other)
			return other
		}
	}
	return usual
}

func (t *Table) readSample(sample []line, separator string) reading {
	s := syntax{separator, t.dialect.Quotes == backslashQuotes, t.dialect.Quotes == noQuotes}
	result := reading{syntax: s}
	var text strings.Builder
	first, inQuotes := 0, false
	for i, l := range sample {
		text.WriteString(l.text)
		if inQuotes = s.endsInQuotes(l.text, inQuotes); inQuotes && t.keepEndings {
			text.WriteString(l.ending)
		} else if inQuotes {
			text.WriteByte('\n')
		} else {
			cells, err := s.split(nil, text.String())
			if err != nil {
				cells = []cell{{text: text.String()}}
			}
			if !holdsNothing(cells) {
				result.rows = append(result.rows, row{cells, sample[first], l})
			}
			text.Reset()
			first = i + 1
		}
	}
	return result
}
