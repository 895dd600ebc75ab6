package ddl

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// scanner reads one statement. After its first failure it is at the end.
type scanner struct {
	text string
	pos  int
	// firstLine is the line of the file that text starts on.
	firstLine int
	err       error
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
		if s.firstLine > 0 {
			s.err = fmt.Errorf("line %d: %w", s.firstLine+strings.Count(s.text[:s.pos], "\n"), s.err)
		}
	}
	s.pos = len(s.text)
}

func (s *scanner) expected(what string) {
	if s.atEnd() {
		s.fail("expected %s, but the statement ends", what)
		return
	}
	line, _, _ := strings.Cut(s.text[s.pos:], "\n")
	s.fail("expected %s before %.30q", what, line)
}

// rest passes over blanks and comments, and returns what follows.
func (s *scanner) rest() string {
	for {
		rest := strings.TrimLeftFunc(s.text[s.pos:], unicode.IsSpace)
		s.pos = len(s.text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--"):
			_, rest, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			_, rest, _ = strings.Cut(rest[2:], "*/")
		default:
			return rest
		}
		s.pos = len(s.text) - len(rest)
	}
}

func (s *scanner) atEnd() bool { return s.rest() == "" }

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= utf8.RuneSelf || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// word takes letters and digits, if they come next.
func (s *scanner) word() string {
	rest, n := s.rest(), 0
	for n < len(rest) && isWordByte(rest[n]) {
		n++
	}
	s.pos += n
	return rest[:n]
}

// accept takes all of some keywords or signs, which blanks part, or none of them.
func (s *scanner) accept(phrase string) bool {
	s.rest()
	start := s.pos
	for token := range strings.SplitSeq(phrase, " ") {
		if !isWordByte(token[0]) && strings.HasPrefix(s.rest(), token) {
			s.pos += len(token)
		} else if !strings.EqualFold(s.word(), token) {
			s.pos = start
			return false
		}
	}
	return true
}

func (s *scanner) peek(phrase string) bool {
	defer func(pos int) { s.pos = pos }(s.pos)
	return s.accept(phrase)
}

func (s *scanner) acceptAny(phrases ...string) bool {
	for _, phrase := range phrases {
		if s.accept(phrase) {
			return true
		}
	}
	return false
}

func (s *scanner) expect(phrase string) {
	if !s.accept(phrase) {
		s.expected(strings.ToUpper(phrase))
	}
}

// name takes a word, or anything in backquotes or double quotes, in lower case.
func (s *scanner) name() string {
	var name string
	if rest := s.rest(); strings.HasPrefix(rest, "`") || strings.HasPrefix(rest, `"`) {
		quote, n := rest[:1], quotedLength(rest)
		name = strings.ReplaceAll(strings.TrimSuffix(rest[1:n], quote), quote+quote, quote)
		s.pos += n
	} else {
		name = s.word()
	}
	if name == "" {
		s.expected("a name")
	}
	return strings.ToLower(name)
}

func (s *scanner) number() int {
	start := s.pos
	n, err := strconv.Atoi(s.word())
	if err != nil {
		s.pos = start
		s.expected("a number")
	}
	return n
}

// quotedLength measures the string or name that text starts with. One that is
// not closed takes the rest.
func quotedLength(text string) int {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case quote != '`' && text[i] == '\\', quote == '`' && strings.HasPrefix(text[i:], "``"):
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}

func (s *scanner) atString() bool {
	rest := s.rest()
	return rest != "" && (rest[0] == '\'' || rest[0] == '"')
}

// literal takes a string, which may be written as several.
func (s *scanner) literal() string {
	if !s.atString() {
		s.expected("a string in quotes")
	}
	var text strings.Builder
	for s.atString() {
		rest := s.rest()
		n := quotedLength(rest)
		if n < 2 || rest[n-1] != rest[0] {
			s.fail("a string is not closed")
			break
		}
		text.WriteString(unescape(rest[1 : n-1]))
		s.pos += n
	}
	return text.String()
}

// value takes a string, or a number or dotted word that stands for one.
func (s *scanner) value() string {
	if s.atString() {
		return s.literal()
	}
	rest, n := s.rest(), 0
	for n < len(rest) && (isWordByte(rest[n]) || rest[n] == '.' || rest[n] == '-') {
		n++
	}
	if s.pos += n; n == 0 {
		s.expected("a value")
	}
	return rest[:n]
}

// comment takes the string after COMMENT. Old releases print it without escapes,
// so a quote inside a line's last string does not end it.
func (s *scanner) comment() {
	rest := s.rest()
	if n := commentLength(rest); n > 0 {
		s.pos += n
	} else {
		s.literal()
	}
}

// commentLength measures a string that is closed too early, by an apostrophe
// inside a word, up to the last quote of its line. It is 0 for any other text.
func commentLength(text string) int {
	if !strings.HasPrefix(text, "'") {
		return 0
	}
	n := quotedLength(text)
	if n == len(text) || !isWordByte(text[n]) {
		return 0
	}
	line, _, _ := strings.Cut(text[n:], "\n")
	return n + strings.LastIndexByte(line, '\'') + 1
}

// skipToken passes over a word, a sign, a string or a group in parentheses.
func (s *scanner) skipToken() {
	for depth := 0; !s.atEnd(); {
		rest := s.rest()
		switch rest[0] {
		case '\'', '"', '`':
			s.pos += quotedLength(rest)
		case '(':
			depth, s.pos = depth+1, s.pos+1
		case ')':
			depth, s.pos = depth-1, s.pos+1
		default:
			if s.word() == "" {
				s.pos++
			}
		}
		if depth <= 0 {
			return
		}
	}
}

// list reads items between parentheses and commas.
func (s *scanner) list(item func()) {
	s.expect("(")
	for s.err == nil && !s.accept(")") {
		if item(); !s.peek(")") {
			s.expect(",")
		}
	}
}

var letterEscapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

// unescape undoes the backslashes of a string as Hive does.
func unescape(text string) string {
	var plain []byte
	for {
		before, after, found := strings.Cut(text, `\`)
		if plain = append(plain, before...); !found || after == "" {
			return string(plain)
		}
		if r, ok := unicodeEscape(after); ok {
			text = after[5:]
			if low, ok := unicodeEscape(strings.TrimPrefix(text, `\`)); ok && utf16.IsSurrogate(r) && text[0] == '\\' {
				r, text = utf16.DecodeRune(r, low), text[6:]
			}
			plain = utf8.AppendRune(plain, r)
		} else if code, err := strconv.ParseUint(after[:min(3, len(after))], 8, 7); err == nil && len(after) >= 3 {
			plain, text = append(plain, byte(code)), after[3:]
		} else if escape, ok := letterEscapes[after[0]]; ok {
			plain, text = append(plain, escape...), after[1:]
		} else {
			plain, text = append(plain, after[0]), after[1:]
		}
	}
}

func unicodeEscape(text string) (rune, bool) {
	if len(text) < 5 || text[0] != 'u' {
		return 0, false
	}
	code, err := strconv.ParseUint(text[1:5], 16, 16)
	return rune(code), err == nil
}
