package checks

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/testenv"
)

// A block is a fenced block of a Markdown page.
type block struct {
	language, code string
	line           int
	// prints is the text block that follows straight after, if any.
	prints *block
}

var fence = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

func blocks(page, language string) []*block {
	var found []*block
	previousEnd := 0
	for _, at := range fence.FindAllStringSubmatchIndex(page, -1) {
		indent := page[at[0] : at[2]-len("```")]
		code := strings.ReplaceAll(page[at[4]-1:at[5]], "\n"+indent, "\n")[1:]
		b := &block{language: page[at[2]:at[3]], code: code, line: 1 + strings.Count(page[:at[0]], "\n")}
		if b.language == "text" && len(found) > 0 && strings.TrimSpace(page[previousEnd:at[0]]) == "" {
			found[len(found)-1].prints = b
		}
		found, previousEnd = append(found, b), at[1]
	}
	return slices.DeleteFunc(found, func(b *block) bool { return b.language != language })
}

// TestManualCommands gives each page one shell, in which it runs the page's sh
// blocks in order. Every command must succeed, and a text block straight after
// must be what was printed. Commands that need a server go in console blocks.
func TestManualCommands(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs bash on a Unix system")
	}
	sourceFiles(t, ".go")
	bin := filepath.Dir(testenv.Marfil(t))
	for name, page := range sourceFiles(t, ".md") {
		if commands := blocks(page, "sh"); len(commands) > 0 {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				runPage(t, name, commands, bin)
			})
		}
	}
}

func runPage(t *testing.T, name string, commands []*block, bin string) {
	dir, private := scratchCheckout(t), t.TempDir()
	script := "set -e\n"
	for _, b := range commands {
		script += fmt.Sprintf("echo '%s:%d' >&2\n{\n%s} >\"$PRINTED/%[2]d\"\n", name, b.line, b.code)
	}
	env := []string{"PRINTED=" + private, "GOBIN=" + private, "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")}
	check(t, os.WriteFile(filepath.Join(private, "page.sh"), []byte(script), 0o666))
	run(t, dir, env, "bash", filepath.Join(private, "page.sh"))
	for _, b := range commands {
		printed := string(must(os.ReadFile(filepath.Join(private, fmt.Sprint(b.line))))(t))
		if b.prints != nil && trimLines(printed, " \t", strings.TrimRight) != trimLines(b.prints.code, " \t", strings.TrimRight) {
			t.Errorf("%s:%d: the commands print\n%s\nbut the page shows\n%s", name, b.line, printed, b.prints.code)
		}
	}
}

// scratchCheckout makes a folder with the programs and sample data of a clone,
// where "go run" works and a page is free to make a folder called output.
func scratchCheckout(t *testing.T) string {
	root, dir := testenv.Root(t), t.TempDir()
	for _, folder := range []string{"cmd", "examples", "testdata", "orc/testdata", "avro/testdata"} {
		check(t, os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(root, folder))))
	}
	for _, file := range []string{"go.mod", "go.sum"} {
		check(t, os.WriteFile(filepath.Join(dir, file), must(os.ReadFile(filepath.Join(root, file)))(t), 0o666))
	}
	run(t, dir, nil, "go", "mod", "edit", "-module", modulePath+"/manual", "-require", modulePath+"@v0.0.0", "-replace", modulePath+"="+root)
	return dir
}

func trimLines(text, cutset string, trim func(s, cutset string) string) string {
	var trimmed strings.Builder
	for line := range strings.Lines(text) {
		trimmed.WriteString(trim(strings.TrimSuffix(line, "\n"), cutset) + "\n")
	}
	return trimmed.String()
}

// TestManualCode demands that Go in the manual is copied from code that is
// compiled and tested, indentation aside.
func TestManualCode(t *testing.T) {
	var all strings.Builder
	for _, source := range sourceFiles(t, ".go") {
		all.WriteString(trimLines(source, " \t", strings.Trim) + "\x00\n")
	}
	for name, page := range sourceFiles(t, ".md") {
		for _, b := range blocks(page, "go") {
			if !strings.Contains(all.String(), trimLines(b.code, " \t", strings.Trim)) {
				t.Errorf("%s:%d: no Go file holds this code:\n%s", name, b.line, b.code)
			}
		}
	}
}

func TestManualLinks(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^)#:\s]+)(#[^)]*)?\)`)
	for name, page := range sourceFiles(t, ".md") {
		prose := regexp.MustCompile("`[^`]*`").ReplaceAllString(fence.ReplaceAllString(page, ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			if _, err := os.Stat(filepath.Join(testenv.Root(t), path.Dir(name), match[1])); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, match[1])
			}
		}
	}
}
