package serde

import (
	"bytes"
	"encoding/hex"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/conf/limit"
)

// jsonText walks the members of an object or the elements of an array. After a
// failure it has no more.
type jsonText struct {
	rest   []byte
	d      *Decoder
	closer byte
	begun  bool
}

func skipSpace(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t' || text[0] == '\r' || text[0] == '\n') {
		text = text[1:]
	}
	return text
}

// enter starts on the object or array that text must start with.
func (d *Decoder) enter(text []byte, opener byte) jsonText {
	j := jsonText{rest: text, d: d, closer: opener + 2} // in ASCII, a bracket closes two places on
	j.expect(opener)
	return j
}

func (j *jsonText) accept(c byte) bool {
	j.rest = skipSpace(j.rest)
	found := len(j.rest) > 0 && j.rest[0] == c
	if found {
		j.rest = j.rest[1:]
	}
	return found
}

func (j *jsonText) expect(c byte) {
	if !j.accept(c) {
		j.expected(string(rune(c)))
	}
}

func (j *jsonText) expected(what string) {
	if len(j.rest) == 0 {
		j.d.fail("the JSON ends where %s is expected", what)
	} else {
		j.d.fail("the JSON has %.30q where %s is expected", j.rest, what)
	}
}

// next returns the text of the next value and, in an object, that of its name.
func (j *jsonText) next(depth int) (name, value []byte, ok bool) {
	if j.d.err != nil || j.accept(j.closer) {
		return nil, nil, false
	}
	if j.begun {
		j.expect(',')
	}
	if j.begun = true; j.closer == '}' {
		if j.rest = skipSpace(j.rest); !bytes.HasPrefix(j.rest, []byte(`"`)) {
			j.expected("a name")
		}
		name = j.value(depth)
		j.expect(':')
	}
	value = j.value(depth)
	return name, value, j.d.err == nil
}

func (j *jsonText) value(depth int) []byte {
	text, n := skipSpace(j.rest), 0
	switch j.rest = text; {
	case len(text) == 0 || j.d.err != nil:
	case text[0] == '"':
		n = stringLength(text)
	case depth > limit.Depth:
		j.d.fail("the JSON nests more than %d levels", limit.Depth)
	case text[0] == '{', text[0] == '[':
		inner := j.d.enter(text, text[0])
		for more := true; more; {
			_, _, more = inner.next(depth + 1)
		}
		n = len(text) - len(inner.rest)
	default:
		n = wordLength(text)
	}
	if n == 0 {
		j.expected("a whole value")
	}
	j.rest = text[n:]
	return text[:n]
}

// stringLength gives 0 for a string that is not closed.
func stringLength(text []byte) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return 0
}

// wordLength measures a number or a literal, among them those that Hive writes for floats.
func wordLength(text []byte) (n int) {
	for n < len(text) && (isDigit(text[n]) || (text[n]|0x20)-'a' <= 25 || text[n] == '.' || text[n] == '-' || text[n] == '+') {
		n++
	}
	switch word, _ := cutSign(text[:n]); {
	case len(word) > 0 && isDigit(word[0]) && isDigit(word[len(word)-1]), string(word) == "NaN", string(word) == "Infinity":
		return n
	case len(word) == n && (string(word) == "null" || string(word) == "true" || string(word) == "false"):
		return n
	}
	return 0
}

var jsonEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unquote returns a string's text, which may lie in d.text.
func (d *Decoder) unquote(quoted []byte) []byte {
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	for d.text = d.text[:0]; len(text) > 0; {
		if r, ok := unitAt(text); ok {
			text = text[6:]
			if low, _ := unitAt(text); utf16.DecodeRune(r, low) != utf8.RuneError {
				r, text = utf16.DecodeRune(r, low), text[6:]
			} else if utf16.IsSurrogate(r) { // as Java encodes half a pair
				r = '?'
				d.note(Altered, quoted)
			}
			d.text = utf8.AppendRune(d.text, r)
		} else if text[0] != '\\' {
			d.text, text = append(d.text, text[0]), text[1:]
		} else if c := jsonEscapes[text[1]]; c != 0 {
			d.text, text = append(d.text, c), text[2:]
		} else {
			d.fail("the JSON has the unknown escape %q", text[:2])
			break
		}
	}
	return d.text
}

func unitAt(text []byte) (rune, bool) {
	var unit [2]byte
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	_, err := hex.Decode(unit[:], text[2:6])
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
}
