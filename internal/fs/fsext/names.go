package fsext

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// MaxName is the most bytes that a name may have, on HDFS and most disks.
const MaxName = 255

// ChecksumName returns the name of the file in which Hadoop keeps the checksums
// of a local file. It reports false if that would be too long to exist.
func ChecksumName(name string) (string, bool) {
	companion := "." + name + ".crc"
	return companion, len(companion) <= MaxName
}

// Companion returns prefix+name+suffix. If that is too long, a digest takes the
// place of the end of name.
func Companion(prefix, name, suffix string) string {
	if room := MaxName - len(prefix) - len(suffix); len(name) > room {
		digest := fmt.Sprintf("~%.8x", sha256.Sum256([]byte(name)))
		name = strings.ToValidUTF8(name[:room-len(digest)], "") + digest
	}
	return prefix + name + suffix
}
