package fsext

import (
	"strconv"
	"strings"
)

// Version is what our file systems put into a file's storage.Info.Version.
type Version struct {
	// ID stays the same while the file is appended to. It is empty if unknown.
	ID   string
	Size int64
	// Modified is the time of the last change, in any unit.
	Modified int64
}

// String returns the form that ParseVersion reads.
func (v Version) String() string {
	return strconv.FormatInt(v.Size, 10) + "/" + strconv.FormatInt(v.Modified, 10) + "/" + v.ID
}

// ParseVersion reports false for the version of another maker's file system.
func ParseVersion(text string) (Version, bool) {
	sizeText, rest, _ := strings.Cut(text, "/")
	modifiedText, id, complete := strings.Cut(rest, "/")
	size, sizeErr := strconv.ParseInt(sizeText, 10, 64)
	modified, modifiedErr := strconv.ParseInt(modifiedText, 10, 64)
	return Version{ID: id, Size: size, Modified: modified}, complete && sizeErr == nil && modifiedErr == nil
}

// Snapshot is an open file that gives the bytes of one version, or an error.
type Snapshot interface {
	// Version is the storage.Info.Version of what is being read.
	Version() string
}
