package storage

import (
	"path/filepath"
	"strings"

	"github.com/marfil/marfil/internal/fs/fsext"
)

// Join adds names to a path or URI. Unlike filepath.Join it never resolves
// "..", whose meaning depends on symbolic links and is literal in an S3 key.
func Join(dir string, elem ...string) string {
	for _, name := range elem {
		if name != "" {
			dir = childPrefix(dir) + name
		}
	}
	return dir
}

// childPrefix returns what precedes the name in the path of an entry of dir.
func childPrefix(dir string) string {
	root, rest := splitRoot(dir)
	switch {
	case rest == "" && (root == "" || root == filepath.VolumeName(root)), root == "" && rest == ".":
		return root
	case isSeparator(dir[len(dir)-1]):
		return dir
	case fsext.Scheme(dir) != "":
		return dir + "/"
	}
	return dir + string(filepath.Separator)
}

// Base returns the last name in a path or URI; a root has none.
func Base(path string) string {
	_, rest := splitRoot(path)
	return rest[lastSeparator(rest)+1:]
}

// Dir returns the parent of a path or URI. A root is its own parent, and the
// parent of a bare name is ".".
func Dir(path string) string {
	root, rest := splitRoot(path)
	if parent := root + trimSeparators(rest[:lastSeparator(rest)+1]); parent != "" {
		return parent
	}
	return "."
}

// splitRoot cuts path after its scheme and authority, or volume, and the
// separators that follow. The rest has no trailing separator.
func splitRoot(path string) (root, rest string) {
	n := len(filepath.VolumeName(path))
	if uri, ok := fsext.ParseURI(path); ok {
		n = len(path) - len(uri.Path)
	}
	for n < len(path) && isSeparator(path[n]) {
		n++
	}
	return path[:n], trimSeparators(path[n:])
}

func isSeparator[C byte | rune](c C) bool { return c == '/' || c == filepath.Separator }

func lastSeparator(path string) int { return strings.LastIndexFunc(path, isSeparator) }

func trimSeparators(path string) string { return strings.TrimRightFunc(path, isSeparator) }
