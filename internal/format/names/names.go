// Package names matches the names of fields with those of columns.
package names

import (
	"fmt"
	"strings"
	"unicode"
)

// Find returns the index of the column with the given name or, failing that, of
// the only one that differs from it in letter case, spaces, hyphens and underscores.
func Find(columns []string, name string) (int, error) {
	for _, form := range []func(string) string{strings.Clone, fold} {
		found := -1
		for i, column := range columns {
			if form(column) != form(name) {
				continue
			}
			if found >= 0 {
				return 0, fmt.Errorf("%q could be column %d, %q, or column %d, %q", name, found+1, columns[found], i+1, column)
			}
			found = i
		}
		if found >= 0 {
			return found, nil
		}
	}
	return 0, fmt.Errorf("no column %q among %.500s", name, strings.Join(columns, ", "))
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
