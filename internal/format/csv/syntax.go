package csv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/format/lines"
)

// maxColumns keeps a line of separators from filling the memory with cells.
const maxColumns = 1 << 20

// syntax is RFC 4180, except that blanks around a cell do not count, and that a
// quote is special only at the start of a cell.
type syntax struct {
	separator string
	// backslash lets \" and \\ stand in quotes. literal makes nothing special but the separator.
	backslash, literal bool
}

// cell is one field of a row. Quotes tell the empty text "" from a cell that holds nothing.
type cell struct {
	text   string
	quoted bool
}

func (s syntax) isBlank(c byte) bool {
	return (c == ' ' || c == '\t') && c != s.separator[0] && !s.literal
}

func (s syntax) skipBlanks(text string) string {
	for text != "" && s.isBlank(text[0]) {
		text = text[1:]
	}
	return text
}

func (s syntax) trimBlanks(text string) string {
	for text != "" && s.isBlank(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return s.skipBlanks(text)
}

// cutOpeningQuote takes the blanks and the quote that a cell starts with.
func (s syntax) cutOpeningQuote(text string) (rest string, found bool) {
	if s.literal {
		return text, false
	}
	return strings.CutPrefix(s.skipBlanks(text), `"`)
}

// closingQuote returns the index of the first quote that is not doubled or escaped, or -1.
func (s syntax) closingQuote(text string) int {
	special := `"`
	if s.backslash {
		special = `"\`
	}
	for at := 0; at < len(text); at += 2 {
		i := strings.IndexAny(text[at:], special)
		if i < 0 {
			break
		}
		if at += i; text[at] == '"' && (at+1 == len(text) || text[at+1] != '"') {
			return at
		}
	}
	return -1
}

var unescaper = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `""`, `"`)

func (s syntax) unescape(text string) string {
	if s.backslash {
		return unescaper.Replace(text)
	}
	return strings.ReplaceAll(text, `""`, `"`)
}

// endsInQuotes reports whether a line, which starts inside quotes or at the start
// of a row, ends inside quotes.
func (s syntax) endsInQuotes(line string, inQuotes bool) bool {
	if strings.IndexByte(line, '"') < 0 {
		return inQuotes
	}
	for more := true; more; inQuotes = false {
		if !inQuotes {
			line, inQuotes = s.cutOpeningQuote(line)
		}
		if inQuotes {
			end := s.closingQuote(line)
			if end < 0 {
				return true
			}
			line = line[end+1:]
		}
		_, line, more = strings.Cut(line, s.separator)
	}
	return false
}

// cutRow returns the first row of text, and its size with the ending. That is 0
// if the row has no end.
func (s syntax) cutRow(text []byte) (row []byte, size int) {
	for inQuotes := false; ; {
		line, n := lines.CutLine(text[size:])
		if n == len(line) {
			return nil, 0
		}
		if inQuotes = s.endsInQuotes(mem.String(line), inQuotes); !inQuotes {
			return text[:size+len(line)], size + n
		}
		size += n
	}
}

// split appends the cells of a whole row.
func (s syntax) split(cells []cell, row string) ([]cell, error) {
	for more := true; more; {
		if len(cells) == maxColumns {
			return cells, fmt.Errorf("the row has more than %d cells", maxColumns)
		}
		var c cell
		if row, c.quoted = s.cutOpeningQuote(row); c.quoted {
			end := s.closingQuote(row)
			if end < 0 {
				return cells, fmt.Errorf("the quote that opens cell %d is never closed", len(cells)+1)
			}
			c.text = s.unescape(row[:end])
			if row, more = strings.CutPrefix(s.skipBlanks(row[end+1:]), s.separator); !more && row != "" {
				return cells, fmt.Errorf("text follows the closing quote of cell %d; a quote inside quotes must be doubled, or %s", len(cells)+1, quotesHint)
			}
		} else {
			c.text, row, more = strings.Cut(row, s.separator)
			c.text = s.trimBlanks(c.text)
		}
		cells = append(cells, c)
	}
	return cells, nil
}

var quotesHint = "see " + option.Spelling(inputQuotes.Property)

// holdsNothing reports a row of bare separators, or less.
func holdsNothing(cells []cell) bool {
	return !slices.ContainsFunc(cells, func(c cell) bool { return c != cell{} })
}
