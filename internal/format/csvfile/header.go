package csvfile

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var usualSeparators = []string{",", ";", "\t", "|"}

// reading is the sample as one separator cuts it.
type reading struct {
	syntax syntax
	rows   []Row // those that hold something
	header int   // index in rows
	score  int   // how well the separator fits
}

// findHeader chooses the separator, and reads up to and including the header.
func (r *Reader) findHeader(columns []string) error {
	var best reading
	for i, separator := range r.separators() {
		next := r.readSample(separator)
		if len(columns) > 0 {
			next.headerByNames(columns)
		} else {
			next.headerByShape()
		}
		if i == 0 || next.score > best.score {
			best = next
		}
	}
	if r.syntax = best.syntax; len(best.rows) == 0 {
		return r.expectNoRows()
	}
	if r.dialect.NoHeader {
		r.sample = best.rows
		for i := range best.rows[0].Cells {
			r.Header = append(r.Header, fmt.Sprint("column", i+1))
		}
		return nil
	}
	header := best.rows[best.header]
	for r.line < header.Line {
		if _, err := r.Skip(); err != nil {
			return err
		}
	}
	r.Titles, r.sample = best.header, best.rows[best.header+1:]
	r.Header = r.namesIn(header)
	_, err := r.Find(columns)
	return err
}

// expectNoRows makes sure that a file whose sample has no row has none at all.
func (r *Reader) expectNoRows() error {
	row, err := r.Next()
	switch {
	case err == io.EOF:
		return nil
	case row.Text == "" && err != nil:
		return err
	}
	return fmt.Errorf("%s: no header is found before line %d", r.name, row.Line)
}

// namesIn leaves out the unnamed, empty columns that spreadsheets add at the end.
func (r *Reader) namesIn(header Row) []string {
	width := len(header.Cells)
	isUsed := func(row Row) bool { return len(row.Cells) >= width && row.Cells[width-1].Text != "" }
	for width > 1 && !isUsed(header) && !slices.ContainsFunc(r.sample, isUsed) {
		width--
	}
	names := make([]string, width)
	for i := range names {
		names[i] = strings.TrimSpace(header.Cells[i].Text)
	}
	return names
}

// separators lists the separators to try. It consumes Excel's "sep=;" line.
func (r *Reader) separators() []string {
	candidates := usualSeparators
	if len(r.queued) > 0 {
		if text := strings.Trim(r.queued[0].text, `"`); len(text) == 5 && strings.EqualFold(text[:4], "sep=") {
			candidates, r.queued, r.line = []string{text[4:]}, r.queued[1:], 1
		}
	}
	if r.dialect.Separator != "" {
		return []string{r.dialect.Separator}
	}
	// One that does not occur reads as the first does, and costs as much.
	return append(candidates[:1:1], slices.DeleteFunc(slices.Clone(candidates[1:]), func(separator string) bool {
		return !slices.ContainsFunc(r.queued, func(l line) bool { return strings.Contains(l.text, separator) })
	})...)
}

func (r *Reader) readSample(separator string) reading {
	sample := reading{syntax: syntax{separator}}
	trial := Reader{queued: r.queued, line: r.line, syntax: sample.syntax, keepEndings: r.keepEndings}
	for {
		row, err := trial.Skip()
		if err != nil {
			return sample
		}
		if row.Cells, err = sample.syntax.split(nil, row.Text); err != nil {
			row.Cells = []Cell{{Text: row.Text}}
		}
		if !holdsNothing(row.Cells) {
			sample.rows = append(sample.rows, row)
		}
	}
}

// headerByNames takes the first row that has the most of the wanted names.
func (s *reading) headerByNames(columns []string) {
	wanted := make([]string, len(columns))
	for i, column := range columns {
		wanted[i] = FoldName(column)
	}
	most := 0
	for i, row := range s.rows {
		missing := slices.Clone(wanted)
		for _, cell := range row.Cells {
			name := FoldName(cell.Text)
			missing = slices.DeleteFunc(missing, func(column string) bool { return column == name })
		}
		if found := len(wanted) - len(missing); found > most {
			most, s.header = found, i
		}
		if len(missing) == 0 {
			break
		}
	}
	if len(s.rows) > 0 { // more names, then an earlier row, then more cells
		s.score = (most*sampleLines-s.header)*100 + min(len(s.rows[s.header].Cells), 99)
	}
}

// headerByShape takes the first row that does not look like a title, and scores
// the rows that are as wide as it is.
func (s *reading) headerByShape() {
	rowsOfWidth := map[int]int{}
	width, filled := 1, 0
	for _, row := range s.rows {
		n := len(row.Cells)
		if rowsOfWidth[n]++; n > 1 && (width == 1 || rowsOfWidth[n] >= rowsOfWidth[width]) {
			width = n
		}
		filled = max(filled, countFilled(row.Cells))
	}
	for s.header < len(s.rows)-1 && s.isTitle(s.header, min(width, filled)) {
		s.header++
	}
	below := len(s.rows) - s.header
	if width == 1 || s.header > 0 && (below < 2 || 2*rowsOfWidth[width] <= below) {
		s.header = 0 // one column, some of whose cells hold the separator
		return
	}
	s.score = rowsOfWidth[width]*100 + min(width, 99)
}

// isTitle reports a row that has too few cells for a header of the given width.
func (s *reading) isTitle(i, width int) bool {
	row := s.rows[i]
	filled := countFilled(row.Cells)
	unnamedIndex := filled == width-1 && row.Cells[0].Text == "" // as pandas and R write
	if filled >= width || unnamedIndex {
		return false
	}
	// A block of short rows that an empty row closes is a title too.
	for next := i + 1; next < len(s.rows) && countFilled(s.rows[next-1].Cells) < width; next++ {
		if before := s.rows[next-1]; s.rows[next].Line > before.Line+int64(strings.Count(before.Text, "\n"))+1 {
			return countFilled(s.rows[next].Cells) >= width || 2*filled <= width
		}
	}
	return 2*filled <= width
}

func countFilled(cells []Cell) (n int) {
	for _, cell := range cells {
		if cell.Text != "" {
			n++
		}
	}
	return n
}

// FoldName drops what varies when people type a name: case, spaces, _, - and dots.
func FoldName(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || c == '_' || c == '-' || c == '.' {
			return -1
		}
		return unicode.ToLower(c)
	}, name)
}

// Find returns the index in Header of each column. A name that is spelled exactly
// wins; otherwise letter case, spaces, underscores, hyphens and dots do not count.
func (r *Reader) Find(columns []string) ([]int, error) {
	indexes := make([]int, len(columns))
	var missing []string
	for i, column := range columns {
		matches := r.matching(func(name string) bool { return name == column })
		if folded := FoldName(column); matches == nil {
			matches = r.matching(func(name string) bool { return FoldName(name) == folded })
		}
		switch len(matches) {
		case 0:
			missing = append(missing, column)
		case 1:
			indexes[i] = matches[0]
		default:
			return nil, fmt.Errorf("%s: columns %d and %d of the header are both named %q", r.name, matches[0]+1, matches[1]+1, column)
		}
	}
	if missing != nil && !utf8.ValidString(strings.Join(r.Header, " ")) {
		return nil, fmt.Errorf("%s: the header lacks the columns %q, and is not UTF-8; name its encoding, as in --encoding windows-1252", r.name, missing)
	}
	if missing != nil {
		return nil, fmt.Errorf("%s: the header lacks the columns %q: with %q as the separator it has %.60q",
			r.name, missing, r.syntax.separator, r.Header[:min(len(r.Header), 30)])
	}
	return indexes, nil
}

func (r *Reader) matching(matches func(name string) bool) (indexes []int) {
	for i, name := range r.Header {
		if matches(name) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
