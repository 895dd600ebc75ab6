package serde

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/types/column"
)

func (s *SerDe) useRegex(properties map[string]string) error {
	source, ok := properties["input.regex"]
	if !ok {
		return errors.New("its SerDe needs the property input.regex")
	}
	for _, c := range s.columns {
		if c.Type.Kind.IsNested() || c.Type.Kind == catalog.Binary {
			return fmt.Errorf("RegexSerDe cannot read column %s, of type %v", c.Name, c.Type.Kind)
		}
	}
	flags := "(?s)"
	if isTrue(properties["input.regex.case.insensitive"]) {
		flags = "(?si)"
	}
	pattern, excluded, err := compileJava(flags, source)
	if err != nil {
		return fmt.Errorf("its input.regex has what marfil cannot match, such as a look-around or a back-reference: %w", err)
	}
	if pattern.NumSubexp() != len(s.columns) {
		return fmt.Errorf("its input.regex has %d groups for %d columns", pattern.NumSubexp(), len(s.columns))
	}
	s.formats = nil
	s.row = func(d *Decoder, line []byte, out []*column.Vector) error {
		var groups []int
		if excluded == nil || !excluded.Match(line) {
			groups = pattern.FindSubmatchIndex(line)
		}
		d.putGroups(line, groups, out)
		return nil
	}
	return nil
}

func (d *Decoder) putGroups(line []byte, groups []int, out []*column.Vector) {
	if groups == nil {
		appendNulls(out)
		d.noteRow(Nulled, line)
		return
	}
	for slot, i := range d.wanted {
		d.slot = slot
		if start, end := groups[2*i+2], groups[2*i+3]; start < 0 {
			out[slot].AppendNull()
		} else if !d.parseAsJava(d.columns[i].Type, line[start:end], out[slot]) {
			d.reject(line[start:end], out[slot])
		}
	}
}

// leadingExclusion is the look-ahead by which tables of logs leave out comments.
var leadingExclusion = lazy.Regexp(`^\^?\(\?!([^()\\\[]*)\)`)

// compileJava compiles a pattern of java.util.regex to match whole lines, but for
// those that excluded, if it is set, matches.
func compileJava(flags, source string) (pattern, excluded *regexp.Regexp, err error) {
	if found := leadingExclusion().FindStringSubmatch(source); found != nil {
		if excluded, err = regexp.Compile(flags + `\A(?:` + found[1] + `)`); err != nil {
			return nil, nil, err
		}
		source = source[len(found[0]):]
	}
	if source, err = translateJava(source); err != nil {
		return nil, nil, err
	}
	if _, err = regexp.Compile(source); err == nil { // or it could close the group around it
		pattern, err = regexp.Compile(flags + `\A(?:` + source + `)\z`)
	}
	return pattern, excluded, err
}

// javaClasses are the escapes that differ in Go, as they are written between brackets.
var javaClasses = map[string]string{
	`\s`: `[:space:]`, `\S`: `[:^space:]`, `\h`: `\t\p{Zs}\x{180e}`, `\v`: `\n-\r\x{85}\x{2028}\x{2029}`, `\e`: `\x1b`,
	`\p{Lower}`: `a-z`, `\p{Upper}`: `A-Z`, `\p{ASCII}`: `[:ascii:]`, `\p{Alpha}`: `[:alpha:]`, `\p{Digit}`: `0-9`,
	`\p{Alnum}`: `[:alnum:]`, `\p{Punct}`: `[:punct:]`, `\p{Graph}`: `[:graph:]`, `\p{Print}`: `[:print:]`,
	`\p{Blank}`: `[:blank:]`, `\p{Cntrl}`: `[:cntrl:]`, `\p{XDigit}`: `[:xdigit:]`, `\p{Space}`: `[:space:]`,
}

var javaToken = lazy.Regexp(`(?s)\\Q.*?(?:\\E|$)|\\[pP]\{\w+\}|\\u[[:xdigit:]]{4}|\\0[0-3]?[0-7]{1,2}|\\.|\[\^?\]?|&&|.`)

func translateJava(source string) (string, error) {
	var out strings.Builder
	inClass := false
	for _, token := range javaToken().FindAllString(source, -1) {
		switch class, ok := javaClasses[token]; {
		case ok && inClass:
			token = class
		case ok:
			token = "[" + class + "]"
		case inClass && (token[0] == '[' || token == "&&"):
			return "", errors.New("a class lies inside a class")
		case token[0] == '[', token == "]":
			inClass = token[0] == '['
		case token == `\Z`:
			token = `\z`
		case strings.HasPrefix(token, `\Q`):
			token = regexp.QuoteMeta(strings.TrimSuffix(token[2:], `\E`))
		case strings.HasPrefix(token, `\u`):
			token = `\x{` + token[2:] + `}`
		case strings.HasPrefix(token, `\0`) && len(token) == 5:
			token = `\` + token[2:]
		case len(token) > 2 && token[0] == '\\' && token[1] >= 0x80:
			token = token[1:]
		}
		out.WriteString(token)
	}
	return out.String(), nil
}
