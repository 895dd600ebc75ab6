// Package names matches the names of fields with those of columns.
package names

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/marfil/marfil/internal/types/shape"
)

// Index finds columns by name.
type Index struct {
	columns []string
	// exact and folded list the columns of each spelling.
	exact, folded map[string][]int
}

// Of returns the Index of some columns.
func Of(columns []string) *Index {
	x := &Index{columns, map[string][]int{}, map[string][]int{}}
	for i, name := range columns {
		x.exact[name], x.folded[fold(name)] = append(x.exact[name], i), append(x.folded[fold(name)], i)
	}
	return x
}

// OfFields is Of for fields.
func OfFields(fields []shape.Field) *Index {
	columns := make([]string, len(fields))
	for i, f := range fields {
		columns[i] = f.Name
	}
	return Of(columns)
}

// Find returns the index of the column with the given name or, failing that, of
// the only one that differs from it in letter case, spaces, hyphens and underscores.
func (x *Index) Find(name string) (int, error) {
	found := x.exact[name]
	if found == nil {
		found = x.folded[fold(name)]
	}
	switch len(found) {
	case 0:
		return 0, missingError{name, x.columns}
	case 1:
		return found[0], nil
	}
	return 0, fmt.Errorf("%q could be column %d, %q, or column %d, %q", name, found[0]+1, x.columns[found[0]], found[1]+1, x.columns[found[1]])
}

// Find is Index.Find for a single search.
func Find(columns []string, name string) (int, error) { return Of(columns).Find(name) }

type missingError struct {
	name    string
	columns []string
}

func (e missingError) Error() string {
	return fmt.Sprintf("no column %q among %.500s", e.name, strings.Join(e.columns, ", "))
}

// IsMissing reports whether Find found no column, rather than several.
func IsMissing(err error) bool { return errors.As(err, new(missingError)) }

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
