package checks

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/testenv"
)

// TestEveryPlatform type-checks our code for each platform of a release. Unlike
// go build and go vet it does not compile the dependencies, which takes minutes.
func TestEveryPlatform(t *testing.T) {
	testenv.Real(t, "the dependencies of other platforms")
	for _, platform := range []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"} {
		t.Run(platform, func(t *testing.T) {
			goos, goarch, _ := strings.Cut(platform, "/")
			checked := map[string]*types.Package{"unsafe": types.Unsafe}
			positions := token.NewFileSet()
			for _, p := range listPackages(t, "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0") {
				if checked[p.ImportPath] != nil {
					continue
				}
				var files []*ast.File
				for _, name := range p.GoFiles {
					files = append(files, must(parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution))(t))
				}
				_, ours := p.ours()
				config := types.Config{IgnoreFuncBodies: !ours, Sizes: types.SizesFor("gc", goarch), Importer: importer{checked, p.ImportMap}}
				checked[p.ImportPath] = must(config.Check(p.ImportPath, positions, files, nil))(t)
			}
		})
	}
}

type importer struct {
	checked  map[string]*types.Package
	vendored map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	return i.checked[cmp.Or(i.vendored[path], path)], nil
}
