// Show prints the values of SequenceFiles as JSON. A test adds the main function.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/marfil/marfil/seqfile"
)

func show[K, V any](path string) {
	r, err := seqfile.Open[K, V](context.Background(), path, seqfile.ReaderOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, value := range r.All() {
		if err := json.NewEncoder(os.Stdout).Encode(value); err != nil {
			log.Fatal(err)
		}
	}
	if err := r.Err(); err != nil {
		log.Fatal(err)
	}
}
