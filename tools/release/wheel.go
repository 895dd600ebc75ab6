package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
)

const wheelMetadata = `Metadata-Version: 2.4
Name: marfil
Version: %s
Summary: Hadoop's SequenceFiles and Hive tables as Arrow, with no JVM
License-Expression: Apache-2.0
License-File: LICENSE
License-File: THIRD-PARTY-NOTICES.txt
Requires-Python: >=3.10
Requires-Dist: pyarrow>=15
`

// wheelPlatforms are pip's names. A static binary runs with any C library.
var wheelPlatforms = map[platform]string{
	{"linux", "amd64"}:   "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
	{"linux", "arm64"}:   "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
	{"darwin", "amd64"}:  "macosx_12_0_x86_64",
	{"darwin", "arm64"}:  "macosx_12_0_arm64",
	{"windows", "amd64"}: "win_amd64",
	{"windows", "arm64"}: "win_arm64",
}

// pythonVersion spells a version as pip demands: v1.2.3-4-gabc becomes 1.2.3+4.gabc.
func pythonVersion(version string) string {
	release, rest := "0", version
	if match := regexp.MustCompile(`^v?(\d+(?:\.\d+)+)(.*)`).FindStringSubmatch(version); match != nil {
		release, rest = match[1], match[2]
	}
	words := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(rest), -1)
	return strings.TrimSuffix(release+"+"+strings.Join(words, "."), "+")
}

// wheel returns the Python package, with the binary as its script.
func (p platform) wheel(c contents) (name string, content []byte, err error) {
	tag, ok := wheelPlatforms[p]
	if !ok {
		return "", nil, nil
	}
	stem := "marfil-" + pythonVersion(*version)
	about, tags := stem+".dist-info/", "Wheel-Version: 1.0\nGenerator: marfil\nRoot-Is-Purelib: false\n"
	for platform := range strings.SplitSeq(tag, ".") {
		tags += "Tag: py3-none-" + platform + "\n"
	}
	members, err := pythonSources()
	members = append(members,
		member{stem + ".data/scripts/" + p.program(), 0o755, c.binary},
		member{about + "METADATA", 0o644, fmt.Appendf(nil, wheelMetadata, pythonVersion(*version))},
		member{about + "WHEEL", 0o644, []byte(tags)},
		member{about + "licenses/LICENSE", 0o644, c.licence},
		member{about + "licenses/THIRD-PARTY-NOTICES.txt", 0o644, c.notices})
	var record []byte
	for _, m := range members {
		sum := sha256.Sum256(m.content)
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", m.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(m.content))
	}
	if err == nil {
		content, err = packZip(append(members, member{about + "RECORD", 0o644, append(record, about+"RECORD,,\n"...)}))
	}
	return stem + "-py3-none-" + tag + ".whl", content, err
}

func pythonSources() (members []member, _ error) {
	sources := os.DirFS("python/src")
	names, err := fs.Glob(sources, "marfil/*.py")
	for _, name := range append(names, "marfil/py.typed") {
		content, err := fs.ReadFile(sources, name)
		if err != nil {
			return nil, err
		}
		members = append(members, member{name, 0o644, content})
	}
	return members, err
}
