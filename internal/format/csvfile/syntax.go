package csvfile

import (
	"fmt"
	"strings"
)

// syntax is RFC 4180, except that blanks around a cell do not count, and that a
// quote is special only at the start of a cell.
type syntax struct{ separator string }

func (s syntax) isBlank(c byte) bool { return (c == ' ' || c == '\t') && c != s.separator[0] }

func (s syntax) skipBlanks(text string) string {
	for text != "" && s.isBlank(text[0]) {
		text = text[1:]
	}
	return text
}

// closingQuote returns the index of the first quote that is not doubled, or -1.
func closingQuote(text string) int {
	for at := 0; ; at += 2 {
		i := strings.IndexByte(text[at:], '"')
		if i < 0 {
			return -1
		}
		if at += i; at+1 == len(text) || text[at+1] != '"' {
			return at
		}
	}
}

// endsInQuotes reports whether a line, which starts inside quotes or at the start
// of a row, ends inside quotes.
func (s syntax) endsInQuotes(line string, inQuotes bool) bool {
	if strings.IndexByte(line, '"') < 0 {
		return inQuotes
	}
	for more := true; more; inQuotes = false {
		if !inQuotes {
			line, inQuotes = strings.CutPrefix(s.skipBlanks(line), `"`)
		}
		if inQuotes {
			end := closingQuote(line)
			if end < 0 {
				return true
			}
			line = line[end+1:]
		}
		_, line, more = strings.Cut(line, s.separator)
	}
	return false
}

// split appends the cells of a whole row.
func (s syntax) split(cells []Cell, row string) ([]Cell, error) {
	for more := true; more; {
		if len(cells) == maxColumns {
			return cells, fmt.Errorf("the row has more than %d cells", maxColumns)
		}
		var cell Cell
		if row, cell.Quoted = strings.CutPrefix(s.skipBlanks(row), `"`); cell.Quoted {
			end := closingQuote(row)
			if end < 0 {
				return cells, fmt.Errorf("the quote that opens cell %d is never closed", len(cells)+1)
			}
			cell.Text = strings.ReplaceAll(row[:end], `""`, `"`)
			if row, more = strings.CutPrefix(s.skipBlanks(row[end+1:]), s.separator); !more && row != "" {
				return cells, fmt.Errorf("text follows the closing quote of cell %d; a quote inside quotes must be doubled", len(cells)+1)
			}
		} else {
			cell.Text, row, more = strings.Cut(row, s.separator)
			for cell.Text != "" && s.isBlank(cell.Text[len(cell.Text)-1]) {
				cell.Text = cell.Text[:len(cell.Text)-1]
			}
		}
		cells = append(cells, cell)
	}
	return cells, nil
}

// holdsNothing reports a row of bare separators, or less.
func holdsNothing(cells []Cell) bool {
	for _, cell := range cells {
		if cell != (Cell{}) {
			return false
		}
	}
	return true
}
