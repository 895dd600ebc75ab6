package ddl

import (
	"bytes"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/marfil/marfil/internal/base/lazy"
)

// decode returns a file's text, in whichever encoding an editor or a shell saved it.
func decode(file []byte) string {
	switch {
	case bytes.HasPrefix(file, []byte("\xff\xfe")), bytes.HasPrefix(file, []byte("\xfe\xff")):
		file, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(file)
	case !utf8.Valid(file):
		file, _ = charmap.ISO8859_1.NewDecoder().Bytes(file)
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(file), "\ufeff"), "\r\n", "\n")
}

var (
	border = lazy.Regexp(`^\+-[-+]*\+$`)
	prompt = lazy.Regexp(`^(\d+: jdbc:\S*>|(hive|spark-sql)( \(\w+\))?>|(\. )+\.?>|beeline>)`)
	// quotedRow is a line of columns in beeline's csv2 format.
	quotedRow = lazy.Regexp("^\"  [`'].*[,)] ?\"$")
	// chatter is what Hive's shells print around their results.
	chatter = lazy.Regexp(`^(OK$|createtab_stmt$|Time taken: |(\d[\d,]*|No) rows? (selected|affected)|(INFO|WARN|DEBUG) +:|SLF4J: |WARNING: ` +
		`|Connect(ing|ed) to|Closing: |Driver: |Transaction isolation: |Beeline version |Logging initialized |Hive Session ID )`)
	lineOfCreate = lazy.Regexp(`(?i)^create\s+(\w+\s+){0,3}(table|view|database|schema)\s`)
)

// clean takes away what beeline and Hive's shell add to statements, and keeps the
// lines where they are.
func clean(text string) string {
	lines, boxed := strings.Split(text, "\n"), false
	for i, line := range lines {
		line = strings.TrimSpace(line)
		switch {
		case border().MatchString(line):
			lines[i], boxed = ";", true
		case boxed && (strings.HasPrefix(line, "|") || strings.HasSuffix(line, " |")):
			// Spark's whole statement is one cell, so only its ends have bars.
			lines[i] = strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|")
		case quotedRow().MatchString(line):
			lines[i] = strings.ReplaceAll(line[1:len(line)-1], `""`, `"`)
		case chatter().MatchString(line):
			lines[i] = ";"
		case prompt().MatchString(line):
			lines[i] = prompt().ReplaceAllString(line, "")
		}
	}
	return strings.Join(lines, "\n")
}

// statements cuts text at semicolons and, as SHOW CREATE TABLE prints none, before
// a line that starts another statement.
func statements(text string) iter.Seq[*scanner] {
	return func(yield func(*scanner) bool) {
		s := scanner{text: text}
		for line, counted := 1, 0; !s.atEnd(); {
			start := s.pos
			end := s.skipStatement()
			line, counted = line+strings.Count(text[counted:start], "\n"), start
			if !yield(&scanner{text: text[start:end], firstLine: line}) {
				return
			}
		}
	}
}

// skipStatement returns where the statement ends.
func (s *scanner) skipStatement() int {
	for start, afterComment := s.pos, false; ; {
		end := s.pos
		rest := s.rest()
		startsLine := end > start && strings.Contains(s.text[end:s.pos], "\n")
		switch {
		case rest == "", s.accept(";"), startsLine && s.atStatement():
			return end
		case afterComment && commentLength(rest) > 0:
			s.pos += commentLength(rest)
		case strings.IndexByte("'\"`", rest[0]) >= 0:
			s.pos += stringLength(rest)
		default:
			word := s.word()
			if afterComment = strings.EqualFold(word, "comment"); word == "" {
				s.pos++
			}
			continue
		}
		afterComment = false
	}
}

// stringLength is quotedLength, but a stray quote does not swallow the tables after it.
func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && text[0] != '`':
			i++
		case text[i] == text[0]:
			return i + 1
		case text[i] == '\n' && lineOfCreate().MatchString(strings.TrimLeft(text[i+1:min(i+80, len(text))], " \t")):
			return i
		}
	}
	return len(text)
}

func (s *scanner) atStatement() bool {
	rest := s.rest()
	return s.peek("create") && lineOfCreate().MatchString(rest[:min(80, len(rest))]) || s.peek("alter table") || s.peek("drop table") || s.peek("show create")
}
