package jobs

import (
	"slices"
	"testing"
)

func TestMatchesFoundOneByOneAreThoseFoundAtOnce(t *testing.T) {
	for _, pattern := range []string{`a`, `a*`, `^a`, `\ba`, `\Ba*`, `(?i)A|é`, `(a)|(b)`, `$`, ``, `\Qa a`, `(?m)^.`, `.*?`, `b*$`} {
		m, err := newMatcher(pattern)
		if err != nil {
			t.Fatal(err)
		}
		m.atOnce = 1
		for _, line := range []string{"", "aaa", "a a baa éa\xffab\nab", "bbéb"} {
			for group := range m.pattern.NumSubexp() + 1 {
				var got, want []string
				for _, match := range m.pattern.FindAllStringSubmatchIndex(line, -1) {
					if match[2*group] >= 0 {
						want = append(want, line[match[2*group]:match[2*group+1]])
					}
				}
				if m.each(line, group, func(text string) { got = append(got, text) }); !slices.Equal(got, want) {
					t.Errorf("group %d of %q in %q: got %q, want %q", group, pattern, line, got, want)
				}
			}
		}
	}
}
