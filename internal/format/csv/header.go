package csv

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// reading is the sample as one separator cuts it.
type reading struct {
	syntax syntax
	rows   []row // those that hold something
	header int   // index in rows
	score  int   // how well the separator fits
	named  bool  // the header has all the wanted names
}

// headerByNames takes the first row that has the most of the wanted names.
func (s *reading) headerByNames(columns []string) {
	seenIn := make(map[string]int, len(columns))
	for _, column := range columns {
		seenIn[FoldName(column)] = -1
	}
	most := 0
	for i := 0; i < len(s.rows) && !s.named; i++ {
		found := 0
		for _, c := range s.rows[i].cells {
			name := FoldName(c.text)
			if last, wanted := seenIn[name]; wanted && last < i {
				seenIn[name], found = i, found+1
			}
		}
		if found > most {
			most, s.header, s.named = found, i, found == len(seenIn)
		}
	}
	if len(s.rows) > 0 { // more names, then an earlier row, then more cells
		s.score = (most*sampleLines-s.header)*100 + min(len(s.rows[s.header].cells), 99)
	}
}

// headerByShape takes the first row that does not look like a title, and scores
// the rows that are as wide as it is.
func (s *reading) headerByShape() {
	rowsOfWidth := map[int]int{}
	width, filled := 1, 0
	for _, row := range s.rows {
		n := len(row.cells)
		if rowsOfWidth[n]++; n > 1 && (width == 1 || rowsOfWidth[n] >= rowsOfWidth[width]) {
			width = n
		}
		filled = max(filled, countFilled(row.cells))
	}
	for s.header < len(s.rows)-1 && s.isTitle(s.header, min(width, filled)) {
		s.header++
	}
	below := len(s.rows) - s.header
	if width == 1 || s.header > 0 && (below < 2 || 2*rowsOfWidth[width] <= below) || s.couldBeOneColumn() && rowsOfWidth[1] > s.header {
		s.header = 0 // one column, some of whose cells hold the separator
		return
	}
	s.score = rowsOfWidth[width]*100 + min(width, 99)
}

// couldBeOneColumn reports that nothing tells the titles from the first rows of a
// single column: no empty row follows them, and no column has numbers under a name.
func (s *reading) couldBeOneColumn() bool {
	if s.header == 0 || s.named || s.syntax.separator == "," {
		return false
	}
	for i, title := range s.rows[:s.header] {
		if len(title.cells) > 1 || s.rows[i+1].first.number > title.last.number+1 {
			return false
		}
	}
	hasDigit := func(r row, column int) bool {
		return column < len(r.cells) && strings.ContainsAny(r.cells[column].text, "0123456789")
	}
	for column, c := range s.rows[s.header].cells {
		count := 0
		for _, r := range s.rows[s.header+1:] {
			if hasDigit(r, column) {
				count++
			}
		}
		if c.quoted || !hasDigit(s.rows[s.header], column) && 2*count >= len(s.rows)-s.header {
			return false
		}
	}
	return true
}

// isTitle reports a row that has too few cells for a header of the given width.
func (s *reading) isTitle(i, width int) bool {
	row := s.rows[i]
	filled := countFilled(row.cells)
	unnamedIndex := filled == width-1 && row.cells[0].text == "" // as pandas and R write
	if filled >= width || unnamedIndex {
		return false
	}
	// A block of short rows that an empty row closes is a title too.
	for next := i + 1; next < len(s.rows) && countFilled(s.rows[next-1].cells) < width; next++ {
		if before := s.rows[next-1]; s.rows[next].first.number > before.last.number+1 {
			return countFilled(s.rows[next].cells) >= width || 2*filled <= width
		}
	}
	return 2*filled <= width
}

func countFilled(cells []cell) (n int) {
	for _, cell := range cells {
		if cell.text != "" {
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
func (t *Table) Find(columns []string) ([]int, error) {
	indexes := make([]int, len(columns))
	var missing []string
	for i, column := range columns {
		matches := t.matching(func(name string) bool { return name == column })
		if folded := FoldName(column); matches == nil {
			matches = t.matching(func(name string) bool { return FoldName(name) == folded })
		}
		switch len(matches) {
		case 0:
			missing = append(missing, column)
		case 1:
			indexes[i] = matches[0]
		default:
			return nil, fmt.Errorf("%s: columns %d and %d of the header are both named %q", t.name, matches[0]+1, matches[1]+1, column)
		}
	}
	if missing != nil && !utf8.ValidString(strings.Join(t.Header, " ")) {
		return nil, fmt.Errorf("%s: the header lacks the columns %q, and is not UTF-8; name its encoding, as in --encoding windows-1252", t.name, missing)
	}
	if missing != nil {
		return nil, fmt.Errorf("%s: the header lacks the columns %q: with %q as the separator it has %.60q",
			t.name, missing, t.syntax.separator, t.Header[:min(len(t.Header), 30)])
	}
	return indexes, nil
}

func (t *Table) matching(matches func(name string) bool) (indexes []int) {
	for i, name := range t.Header {
		if matches(name) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
