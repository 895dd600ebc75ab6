package fsext

import (
	"errors"
	"path/filepath"
	"strings"
)

// URI is a path on a named store. As in Hadoop, nothing in it is
// percent-decoded, and "?" and "#" have no special meaning.
type URI struct {
	// Scheme is in lower case.
	Scheme string
	// Authority is a host, name service or bucket; it may be empty.
	Authority string
	// Path is empty or starts with a slash.
	Path string
}

// ParseURI reads scheme://authority/path or scheme:/path. It reports false for
// a plain path.
func ParseURI(path string) (URI, bool) {
	scheme := Scheme(path)
	if scheme == "" {
		return URI{}, false
	}
	uri := URI{Scheme: scheme, Path: path[len(scheme)+1:]}
	if rest, ok := strings.CutPrefix(uri.Path, "//"); ok {
		uri.Authority, _, _ = strings.Cut(rest, "/")
		uri.Path = rest[len(uri.Authority):]
	}
	return uri, true
}

// Scheme returns a URI's scheme in lower case, or "" for a plain path. A single
// letter is a Windows drive.
func Scheme(path string) string {
	for i := range len(path) {
		switch c := path[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
		case i > 0 && ('0' <= c && c <= '9' || c == '+' || c == '-'):
		case i > 1 && strings.HasPrefix(path[i:], ":/"):
			return strings.ToLower(path[:i])
		default:
			return ""
		}
	}
	return ""
}

// IsLocal reports a plain path or a file: URI.
func IsLocal(path string) bool {
	scheme := Scheme(path)
	return scheme == "" || scheme == "file"
}

// LocalName returns the operating system's name for a plain path or file: URI.
func LocalName(path string) (string, error) {
	uri, ok := ParseURI(path)
	switch {
	case !ok:
		return path, nil
	case uri.Authority != "" && uri.Authority != "localhost":
		return "", errors.New(path + ": a file: URI takes no host; write file:///absolute/path")
	case uri.Path != "" && filepath.VolumeName(uri.Path[1:]) != "":
		return filepath.FromSlash(uri.Path[1:]), nil
	}
	return filepath.FromSlash(uri.Path), nil
}
