package format

import (
	"slices"
	"strings"

	"github.com/marfil/marfil/compress"
)

var registry []*Format

// Register adds a format. It is for a package's variables, so a program has the
// formats that it imports.
func Register(f Format) *Format {
	registry = append(registry, &f)
	slices.SortFunc(registry, func(a, b *Format) int { return strings.Compare(a.Name, b.Name) })
	return &f
}

// All returns the formats, by name.
func All() []*Format { return registry }

func find(match func(*Format) bool) *Format {
	if i := slices.IndexFunc(registry, match); i >= 0 {
		return registry[i]
	}
	return nil
}

// ByName returns the format of a name in any letter case, or nil.
func ByName(name string) *Format {
	return find(func(f *Format) bool { return strings.EqualFold(f.Name, name) })
}

// ByMagic returns the format that a file's first bytes show, or nil.
func ByMagic(head []byte) *Format {
	return find(func(f *Format) bool { return f.Magic != nil && f.Magic(head) })
}

// ByExtension returns the format that a path names, or nil, and the path without
// that extension and any codec's after it.
func ByExtension(path string) (f *Format, stem string) {
	stem = path
	if codec, ok := compress.ByExtension(path); ok {
		stem = path[:len(path)-len(codec.Extension())]
	}
	if dot := strings.LastIndexByte(stem, '.'); dot >= 0 {
		if f = find(func(f *Format) bool { return slices.Contains(f.Extensions, strings.ToLower(stem[dot:])) }); f != nil {
			return f, stem[:dot]
		}
	}
	return nil, path
}
