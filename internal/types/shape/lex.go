package shape

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	end tokenKind = iota
	word
	quoted
	mark
)

type token struct {
	kind tokenKind
	text string
	at   int
}

func (t token) String() string {
	if t.kind == end {
		return "the end"
	}
	return strconv.Quote(t.text)
}

func (t token) is(text string) bool { return t.kind != quoted && t.text == text }

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '.' || r == '$' || r == '-'
}

// scan returns the token at or after offset at, and the offset after it.
func scan(src string, at int) (token, int) {
	rest := strings.TrimLeftFunc(src[at:], unicode.IsSpace)
	for strings.HasPrefix(rest, "#") {
		_, rest, _ = strings.Cut(rest, "\n")
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
	}
	at = len(src) - len(rest)
	if rest == "" {
		return token{end, "", at}, at
	}
	if n := len(rest) - len(strings.TrimLeftFunc(rest, isWordRune)); n > 0 {
		return token{word, rest[:n], at}, at + n
	}
	if literal, err := strconv.QuotedPrefix(rest); err == nil {
		text, _ := strconv.Unquote(literal)
		return token{quoted, text, at}, at + len(literal)
	}
	_, n := utf8.DecodeRuneInString(rest)
	return token{mark, rest[:n], at}, at + n
}

// lexer keeps the first error, and after it yields only the end.
type lexer struct {
	src   string
	token token
	after int
	err   error
}

func (l *lexer) next() token {
	t := l.token
	if l.err == nil {
		l.token, l.after = scan(l.src, l.after)
	}
	return t
}

func (l *lexer) peek() token {
	t, _ := scan(l.src, l.after)
	return t
}

func (l *lexer) accept(text string) bool {
	if !l.token.is(text) {
		return false
	}
	l.next()
	return true
}

func (l *lexer) expect(text string) {
	if !l.accept(text) {
		l.failf(l.token, "expected %q, found %s", text, l.token)
	}
}

func (l *lexer) name(what string) token {
	if l.token.kind != word && l.token.kind != quoted || l.token.text == "" || !utf8.ValidString(l.token.text) {
		l.failf(l.token, "expected %s, found %s", what, l.token)
	}
	return l.next()
}

func (l *lexer) number(what string, least, greatest int) int {
	t := l.next()
	n, err := strconv.Atoi(t.text)
	if err != nil || n < least || n > greatest {
		l.failf(t, "expected %s from %d to %d, found %s", what, least, greatest, t)
	}
	return n
}

func (l *lexer) failf(t token, format string, args ...any) {
	if l.err != nil {
		return
	}
	before := l.src[:t.at]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	l.err = fmt.Errorf("line %d, column %d: %s", strings.Count(before, "\n")+1, column, fmt.Sprintf(format, args...))
	l.token = token{at: t.at}
}
