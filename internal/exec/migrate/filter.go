package migrate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
)

// filter is --include and --exclude.
type filter struct{ include, exclude []*regexp.Regexp }

func newFilter(include, exclude []string) (f filter, err error) {
	if f.include, err = compileGlobs("--include", include); err == nil {
		f.exclude, err = compileGlobs("--exclude", exclude)
	}
	return f, err
}

// compileGlobs has a glob match a path or any folder above it. One without a slash
// matches at any depth.
func compileGlobs(flag string, globs []string) (compiled []*regexp.Regexp, _ error) {
	for _, glob := range globs {
		start, bare := "^", strings.TrimRight(glob, "/")
		if !strings.Contains(bare, "/") {
			start = "(^|/)"
		}
		pattern, err := regexp.Compile("(?s)" + start + translate(strings.TrimPrefix(strings.TrimPrefix(bare, "./"), "/")) + "(/|$)")
		if err != nil || bare == "" {
			return nil, exit.Usagef("%s: %q is not a glob", flag, glob)
		}
		compiled = append(compiled, pattern)
	}
	return compiled, nil
}

var globToken = lazy.Regexp(`(?s)\\.|\*\*/?|\[[!^]?[^\]]+\]|.`)

func translate(glob string) string {
	open := 0
	return globToken().ReplaceAllStringFunc(glob, func(token string) string {
		switch {
		case token == "**/":
			return "(.*/)?"
		case token == "**":
			return ".*"
		case token == "*":
			return "[^/]*"
		case token == "?":
			return "[^/]"
		case token == "{":
			open++
			return "("
		case token == "," && open > 0:
			return "|"
		case token == "}" && open > 0:
			open--
			return ")"
		case token[0] == '[':
			return strings.Replace(token, "[!", "[^", 1)
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	})
}

// refusal says why a file, which may belong to a Hive table, is left out, or gives "".
func (f filter) refusal(path manifest.Path, table string) string {
	matches := func(glob *regexp.Regexp) bool {
		return glob.MatchString(string(path)) || table != "" && glob.MatchString(table)
	}
	switch {
	case slices.ContainsFunc(f.exclude, matches):
		return "--exclude leaves it out"
	case len(f.include) > 0 && !slices.ContainsFunc(f.include, matches):
		return "no --include takes it"
	}
	return ""
}
