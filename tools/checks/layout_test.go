package checks

import (
	"path"
	"slices"
	"strings"
	"testing"
)

// layers is the layout, top first. A package may use only the layers below its
// own, directly or through the small internal packages, which are not listed.
var layers = [][]string{
	{"./cmd", "./examples", "./bench", "./tools", "./interop"},
	{"./internal/cli"},
	{"./internal/exec/migrate"},
	{"./marfiltest", "./internal/exec/streaming", "./internal/exec/convert"},
	{"."},
	{"./internal/exec/driver"},
	{"./internal/exec/yarn"},
	{"./internal/exec/engine"},
	{"./internal/exec/shuffle", "./input", "./output", "./parquet", "./orc", "./avro", "./hive", "./protobuf"},
	{"./internal/format/records"},
	{"./task"},
	{"./seqfile"},
	{"./schema"},
	{"./writable", "./compress", "./storage"},
}

// layerOf returns the entry of layers that holds a folder, and its depth.
func layerOf(dir string) (entry string, depth int) {
	for depth, layer := range layers {
		for _, entry := range layer {
			if dir == entry || entry != "." && strings.HasPrefix(dir, entry+"/") {
				return entry, depth
			}
		}
	}
	return "", -1
}

func isPublic(p goPackage) bool {
	dir, ours := p.ours()
	_, depth := layerOf(dir)
	return ours && depth != 0 && !strings.Contains(dir, "/internal/")
}

func byImportPath(packages []goPackage) map[string]goPackage {
	index := map[string]goPackage{}
	for _, p := range packages {
		index[p.ImportPath] = p
	}
	return index
}

func TestImportsRunOneWay(t *testing.T) {
	packages := byImportPath(listPackages(t))
	for _, p := range packages {
		dir, ours := p.ours()
		entry, depth := layerOf(dir)
		if isPublic(p) && depth < 0 {
			t.Errorf("%s is public, and has no place in the layout", dir)
		}
		if !ours || depth < 0 {
			continue
		}
		for _, dep := range p.Deps {
			depDir, ours := packages[dep].ours()
			if depEntry, depDepth := layerOf(depDir); ours && depDepth >= 0 && depDepth <= depth && depEntry != entry {
				t.Errorf("%s depends on %s, which is not below it", dir, depDir)
			}
		}
	}
}

func TestTheEngineKnowsNoDatabase(t *testing.T) {
	engine := byImportPath(listPackages(t))[modulePath+"/internal/exec/engine"]
	if len(engine.Deps) == 0 || slices.Contains(engine.Deps, modulePath+"/internal/format/database") {
		t.Errorf("the engine depends on %v", engine.Deps)
	}
}

func TestPayForWhatYouImport(t *testing.T) {
	small := []string{
		"github.com/klauspost/compress", "github.com/pierrec/lz4/v4", "github.com/dsnet/compress", "github.com/anchore/go-lzo",
		"github.com/ulikunitz/xz",
		"golang.org/x/sys", // For renaming without replacing, and for file locks.
	}
	// Each is linked only through the packages named, or by the command itself.
	heavy := map[string][]string{
		"github.com/aws/aws-sdk-go-v2":     {"./storage/s3"},
		"github.com/colinmarc/hdfs/v2":     {"./storage/hdfs"},
		"github.com/parquet-go/parquet-go": {"./parquet", "./hive"},
		"github.com/twmb/avro":             {"./avro", "./hive"},
		"google.golang.org/protobuf":       {"./orc", "./hive", "./protobuf", "./storage/hdfs"},
		"github.com/bufbuild/protocompile": {"./protobuf"},
		"github.com/apache/thrift":         nil,
		"github.com/apache/arrow-go/v18":   nil,
		"github.com/expr-lang/expr":        nil,
		"github.com/jackc/pgx/v5":          nil,
		"github.com/go-sql-driver/mysql":   nil,
		"modernc.org/sqlite":               nil,
	}
	packages := byImportPath(listPackages(t))
	for _, p := range packages {
		if !isPublic(p) {
			continue
		}
		dir, _ := p.ours()
		_, depth := layerOf(dir)
		_, seqfileDepth := layerOf("./seqfile")
		lean := depth >= seqfileDepth && path.Dir(dir) != "storage"
		for _, dep := range p.Deps {
			module := packages[dep].Module.Path
			owners, isHeavy := heavy[module]
			foreign := module != "" && module != modulePath && !slices.Contains(small, module)
			if isHeavy && !slices.Contains(owners, dir) || lean && foreign {
				t.Errorf("importing %s links %s", dir, dep)
			}
		}
	}
}

func TestEachPublicPackageHasARunnableExample(t *testing.T) {
	exemplified := map[string]bool{}
	for file, source := range sourceFiles(t, ".go") {
		if strings.HasSuffix(file, "_test.go") && strings.Contains(source, "\nfunc Example") {
			exemplified[path.Dir(file)] = true
		}
	}
	for _, p := range listPackages(t) {
		if dir, _ := p.ours(); isPublic(p) && !exemplified[path.Clean(dir)] {
			t.Errorf("%s has no Example", dir)
		}
	}
}
