package yarn

import (
	"cmp"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
)

// architectures maps Java's names for processors to Go's, where they differ.
var architectures = map[string]string{"aarch64": "arm64", "x86_64": "amd64", "x86": "386", "i386": "386"}

// jobBinary returns the program that tasks run: this one, or its twin. The nodes'
// processor is arch, or unknown if that is empty.
func jobBinary(twin, arch string) (string, error) {
	path := twin
	if twin == "" {
		var err error
		if path, err = os.Executable(); err != nil {
			return "", err
		}
	}
	theirs, err := buildinfo.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("the job's binary: %w", err)
	}
	arch = cmp.Or(architectures[arch], arch, setting(theirs, "GOARCH"))
	if platform := setting(theirs, "GOOS") + "/" + setting(theirs, "GOARCH"); platform != "linux/"+arch {
		return "", fmt.Errorf("%s is built for %s, but the cluster's nodes need linux/%s: build it with CGO_ENABLED=0 GOOS=linux GOARCH=%[3]s and pass -D %s=FILE, or name the nodes' processor with -D %s",
			path, platform, arch, binaryProperty, archProperty)
	}
	if ours, ok := debug.ReadBuildInfo(); ok && identity(ours) != identity(theirs) {
		return "", fmt.Errorf("%s is %s, but this program is %s: build both from the same source", path, identity(theirs), identity(ours))
	}
	return path, nil
}

func setting(info *debug.BuildInfo, key string) string {
	for _, s := range info.Settings {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// identity is the same for one program built for different platforms.
func identity(info *debug.BuildInfo) string {
	return strings.TrimSpace(info.Path + " " + info.Main.Version)
}

// needsLibraries reports a binary that a node cannot run without the right C library.
func needsLibraries(path string) bool {
	f, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	return f.Section(".interp") != nil
}
