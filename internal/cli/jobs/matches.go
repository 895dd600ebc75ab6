package jobs

import (
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// matcher finds what FindAllStringSubmatchIndex does, without holding it all.
type matcher struct {
	pattern *regexp.Regexp
	// further matches one character and then the pattern, so that a search can go on
	// in the middle of a line and ^ and \b still see what came before.
	further *regexp.Regexp
	atOnce  int
}

func newMatcher(pattern string) (*matcher, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	m := &matcher{atOnce: 4096}
	if m.pattern, err = regexp.Compile(pattern); err == nil {
		m.further, err = regexp.Compile(`(?s:.)(` + parsed.String() + `)`)
	}
	return m, err
}

// each calls found with the given group of every match in which that takes part.
func (m *matcher) each(line string, group int, found func(string)) {
	report := func(text string, match []int) {
		if start := match[2*group]; start >= 0 {
			found(text[start:match[2*group+1]])
		}
	}
	first := m.pattern.FindAllStringSubmatchIndex(line, m.atOnce)
	for _, match := range first {
		report(line, match)
	}
	if len(first) < m.atOnce {
		return
	}
	last := first[len(first)-1]
	for end, empty := last[1], last[0] == last[1]; ; {
		from := end
		if empty {
			_, width := utf8.DecodeRuneInString(line[end:])
			if from += width; width == 0 {
				return
			}
		}
		_, width := utf8.DecodeLastRuneInString(line[:from])
		base := from - width
		match := m.further.FindStringSubmatchIndex(line[base:])
		if match == nil {
			return
		}
		// An empty match just after another does not count.
		if match = match[2:]; base+match[1] > end {
			report(line[base:], match)
		}
		end, empty = base+match[1], match[0] == match[1]
	}
}
