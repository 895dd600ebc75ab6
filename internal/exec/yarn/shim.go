package yarn

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/base/lazy"
)

// The shim is shipped as source and compiled against the user's own Hadoop.
//
//go:embed shim/*.java
var shimSources embed.FS

// shimVersion is a hash of the sources. A jar carries it as its comment.
var shimVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	for _, name := range shimFiles() {
		source, _ := shimSources.ReadFile(name) // embedded files cannot fail
		hash.Write(source)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
})

func shimFiles() []string {
	names, _ := fs.Glob(shimSources, "shim/*.java") // the pattern is well-formed
	return names
}

func findHadoop() (string, error) {
	hadoop, err := exec.LookPath("hadoop")
	if err != nil {
		return "", fmt.Errorf("the hadoop command is needed: add Hadoop's bin folder to PATH: %w", err)
	}
	return hadoop, nil
}

// shimJar returns the jar to submit: prebuilt if that is given, else a cached
// one, else one that it builds in the cache or, failing that, in scratch.
func shimJar(ctx context.Context, prebuilt, scratch string) (string, error) {
	if prebuilt != "" {
		return prebuilt, checkShim(prebuilt)
	}
	name := "shim-" + shimVersion() + ".jar"
	cache, noCache := os.UserCacheDir()
	cached := filepath.Join(cache, "marfil", name)
	if noCache == nil && checkShim(cached) == nil {
		return cached, nil
	}
	jar, err := BuildShim(ctx)
	if err != nil {
		return "", err
	}
	if noCache == nil && replaceFile(cached, jar) == nil {
		return cached, nil
	}
	path := filepath.Join(scratch, name)
	return path, os.WriteFile(path, jar, 0o600)
}

func checkShim(path string) error {
	jar, err := zip.OpenReader(path)
	if err != nil {
		return fmt.Errorf("the shim %s: %w", path, err)
	}
	defer func() { _ = jar.Close() }()
	if jar.Comment != shimVersion() {
		return fmt.Errorf("%s is not the shim of this version of marfil: build it again with \"marfil shim\"", path)
	}
	return nil
}

// replaceFile writes a file so that a concurrent run sees all of it or none.
func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".shim-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	_, err = f.Write(data)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// BuildShim compiles the shim with the hadoop command, and returns its jar.
func BuildShim(ctx context.Context) ([]byte, error) {
	hadoop, err := findHadoop()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "marfil-shim-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	classes := filepath.Join(dir, "classes")
	if err := errors.Join(os.CopyFS(dir, shimSources), os.Mkdir(classes, 0o700)); err != nil {
		return nil, err
	}
	args := []string{"-proc:none", "-nowarn", "-d", classes}
	for _, name := range shimFiles() {
		args = append(args, filepath.Join(dir, name))
	}
	if output, err := compile(ctx, hadoop, args); err != nil {
		return nil, fmt.Errorf("compile the Java shim: %w\n%s\nIf Hadoop's Java has no compiler, run \"marfil shim FILE\" on a machine with a JDK, and pass -D %s=FILE",
			err, bytes.TrimSpace(output), shimProperty)
	}

	var jar bytes.Buffer
	w := zip.NewWriter(&jar)
	err = errors.Join(w.AddFS(os.DirFS(classes)), w.SetComment(shimVersion()), w.Close())
	return jar.Bytes(), err
}

const compiler = "com.sun.tools.javac.Main"

var javaHome = lazy.Regexp(`(?m)^\s*java\.home = (.*?)\r?$`)

// compile runs the compiler of the Java that the hadoop command runs on.
func compile(ctx context.Context, hadoop string, args []string) ([]byte, error) {
	run := func(env []string, args ...string) ([]byte, error) {
		cmd := exec.CommandContext(ctx, hadoop, append([]string{compiler}, args...)...)
		cmd.Env = env
		return cmd.CombinedOutput()
	}
	// The nodes may run an older Java.
	env := withClientOptions(lightJVM)
	output, err := run(env, append([]string{"--release", "8"}, args...)...)
	if err == nil || !bytes.Contains(output, []byte("--release")) && !bytes.Contains(output, []byte(compiler)) {
		return output, err
	}
	// Java 8 does not know that option, and keeps its compiler beside its runtime.
	// Only the JVM can say where that is, as Hadoop's own scripts may choose it.
	settings, _ := run(withClientOptions("-XshowSettings:properties"), "-version")
	if home := javaHome().FindSubmatch(settings); home != nil {
		tools := filepath.Join(string(home[1]), "..", "lib", "tools.jar")
		env = append(env, "HADOOP_CLASSPATH="+strings.TrimSuffix(tools+":"+os.Getenv("HADOOP_CLASSPATH"), ":"))
	}
	return run(env, args...)
}
