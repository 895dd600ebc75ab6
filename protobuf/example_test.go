package protobuf_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/output"
	_ "github.com/marfil/marfil/protobuf"
	"github.com/marfil/marfil/seqfile"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// The property stands for the flag --proto.
func Example() {
	dir, err := os.MkdirTemp("", "pets")
	must(err)
	defer func() { must(os.RemoveAll(dir)) }()
	proto, pets, out := filepath.Join(dir, "pet.proto"), filepath.Join(dir, "pets.seq"), filepath.Join(dir, "out")
	must(os.WriteFile(proto, []byte(`syntax = "proto3"; message Pet { string name = 1; sint32 age = 2; }`), 0o666))
	file, err := seqfile.Create[int32, []byte](context.Background(), pets, seqfile.WriterOptions{})
	must(err)
	must(file.Write(1, []byte("\x0a\x03Rex\x10\x06")))
	must(file.Close())

	type Pet struct {
		Name string
		Age  int
	}
	job := marfil.Write(input.Seq[int32, Pet](pets), output.Text(out))
	_, err = marfil.Run(context.Background(), job, marfil.Options{NoFsync: true, Properties: map[string]string{"marfil.input.proto": proto}})
	must(err)
	text, err := os.ReadFile(filepath.Join(out, "part-m-00000"))
	must(err)
	fmt.Printf("%q\n", text)
	// Output: "1\tRex 3\n"
}
