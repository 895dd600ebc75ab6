package classfile_test

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"

	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/internal/types/jar/classfile"
)

func TestSignature(t *testing.T) {
	params, result := classfile.Signature("(I[[JLa/B;[La/I;D)[B")
	if !slices.Equal(params, []string{"I", "[[J", "La/B;", "[La/I;", "D"}) || result != "[B" {
		t.Errorf("got %q, %q", params, result)
	}
}

// FuzzParse holds that the code of whatever parses leads only to its own instructions.
func FuzzParse(f *testing.F) {
	archive, err := zip.OpenReader(filepath.Join(testenv.Root(f), "testdata", "jars", "styles.jar"))
	if err != nil {
		f.Fatal(err)
	}
	defer func() { _ = archive.Close() }()
	for _, file := range archive.File {
		data, _ := fs.ReadFile(archive, file.Name)
		if c, err := classfile.Parse(data); err != nil || c.Name+".class" != file.Name {
			f.Fatalf("%s: %v", file.Name, err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := classfile.Parse(data)
		if err != nil {
			return
		}
		for i := range c.PoolSize() {
			classfile.Signature(c.Constant(i).Desc)
		}
		for _, method := range c.Methods {
			code, _ := method.Code()
			for _, in := range code {
				if slices.ContainsFunc(in.Next, func(next int) bool { return next >= len(code) }) || in.Op == classfile.Switch && len(in.Next) != len(in.Keys)+1 {
					t.Fatalf("%s has the instruction %+v", method.Name, in)
				}
			}
		}
	})
}
