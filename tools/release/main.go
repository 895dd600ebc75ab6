// Release builds static archives of the marfil command and its Python wheels, with licence notices and
// checksums. Run it from the repository's root:
//
//	go run ./tools/release --version v1.0.0
package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/spf13/pflag"
)

const command = "./cmd/marfil"

var (
	version   = pflag.String("version", "", "what marfil --version prints (default: from git describe)")
	outDir    = pflag.String("out", "dist", "folder for the archives and SHA256SUMS")
	wheelOnly = pflag.Bool("wheel-only", false, "build only this machine's wheel, as pip does")
	platforms = pflag.StringSlice("platforms",
		[]string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}, "what to build for")
)

func main() {
	log.SetFlags(0)
	pflag.Parse()
	if err := release(); err != nil {
		log.Fatal("release: ", err)
	}
}

func release() error {
	if pflag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; see --help", pflag.Arg(0))
	}
	if *version == "" {
		described, err := exec.Command("git", "describe", "--tags", "--always", "--dirty").Output()
		if err != nil && !*wheelOnly {
			return fmt.Errorf("git describe: %w; give --version", err)
		}
		*version = cmp.Or(strings.TrimSpace(string(described)), "unknown")
	}
	if !regexp.MustCompile(`^[\w.+-]+$`).MatchString(*version) {
		return fmt.Errorf("version %q cannot be part of a file's name", *version)
	}
	if err := os.MkdirAll(*outDir, 0o777); err != nil {
		return err
	}
	if *wheelOnly {
		_, err := platform{runtime.GOOS, runtime.GOARCH}.write(platform.wheel)
		return err
	}
	var sums []byte
	for _, name := range *platforms {
		goos, goarch, ok := strings.Cut(name, "/")
		if !ok {
			return fmt.Errorf("platform %q is not of the form linux/amd64", name)
		}
		lines, err := platform{goos, goarch}.write(platform.archive, platform.wheel)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		sums = append(sums, lines...)
	}
	return os.WriteFile(filepath.Join(*outDir, "SHA256SUMS"), sums, 0o666)
}

type platform struct{ goos, goarch string }

// goCommand runs the go command for the platform, and returns its stdout.
func (p platform) goCommand(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+p.goos, "GOARCH="+p.goarch, "CGO_ENABLED=0")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}

func (p platform) binary() (_ []byte, err error) {
	dir, err := os.MkdirTemp("", "marfil-release-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "marfil")
	if _, err := p.goCommand("build", "-trimpath", "-ldflags", "-s -w -X main.version="+*version, "-o", path, command); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// contents is what every package of a platform holds.
type contents struct{ binary, notices, licence []byte }

// write makes packages of one build, and returns their checksums. A package with no name is left out.
func (p platform) write(packers ...func(platform, contents) (name string, content []byte, err error)) (sums []byte, _ error) {
	binary, binaryErr := p.binary()
	notices, noticesErr := p.notices()
	licence, licenceErr := os.ReadFile("LICENSE")
	if err := errors.Join(binaryErr, noticesErr, licenceErr); err != nil {
		return nil, err
	}
	for _, pack := range packers {
		file, content, err := pack(p, contents{binary, notices, licence})
		if err == nil && file != "" {
			err = os.WriteFile(filepath.Join(*outDir, file), content, 0o666)
			fmt.Println(filepath.Join(*outDir, file))
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), file)
		}
		if err != nil {
			return nil, err
		}
	}
	return sums, nil
}

func (p platform) program() string {
	if p.goos == "windows" {
		return "marfil.exe"
	}
	return "marfil"
}

func (p platform) archive(c contents) (name string, content []byte, err error) {
	extension, pack := ".tar.gz", packTar
	if p.goos == "windows" {
		extension, pack = ".zip", packZip
	}
	readme, err := os.ReadFile("README.md")
	if err != nil {
		return "", nil, err
	}
	folder := fmt.Sprintf("marfil_%s_%s_%s", *version, p.goos, p.goarch)
	content, err = pack([]member{
		{folder + "/" + p.program(), 0o755, c.binary},
		{folder + "/LICENSE", 0o644, c.licence},
		{folder + "/README.md", 0o644, readme},
		{folder + "/THIRD-PARTY-NOTICES.txt", 0o644, c.notices},
	})
	return folder + extension, content, err
}
