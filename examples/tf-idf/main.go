// Tf-idf weighs each word of each file by how often it is there, and in how few others.
package main

import (
	"fmt"
	"math"
	"path"
	"strings"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/writable"
)

// Term is a word in a file.
type Term struct{ File, Word string }

// Count is how often a word is in a file.
type Count struct {
	File  string
	Times int64
}

func main() { marfil.Main("tf-idf", build) }

func build(args marfil.Args, _ struct{}) (marfil.Job, error) {
	terms := marfil.Fold(marfil.Map(input.Text(args.In...), words), marfil.Sum)
	files := marfil.Distinct(marfil.MapEach(terms, func(t Term, _ int64) (string, writable.Null) { return t.File, writable.Null{} }))
	fileCount := marfil.Total(marfil.MapEach(files, one), marfil.Sum)

	counts := marfil.MapEach(terms, func(t Term, times int64) (string, Count) { return t.Word, Count{t.File, times} })
	rarity := marfil.MapWith(marfil.Fold(marfil.MapEach(counts, one), marfil.Sum), fileCount,
		func(word string, holders, all int64, out *marfil.Emitter[string, float64]) error {
			out.Emit(word, math.Log(float64(all)/float64(holders)))
			return nil
		})
	weights := marfil.Join(counts, rarity, func(word string, c Count, rarity float64, out *marfil.Emitter[Term, string]) error {
		out.Emit(Term{c.File, word}, fmt.Sprintf("%.3f", float64(c.Times)*rarity))
		return nil
	})
	return marfil.Write(weights, output.Text(args.Out)), nil
}

func words(_ int64, line string, out *marfil.Emitter[Term, int64]) error {
	for word := range strings.FieldsSeq(strings.ToLower(line)) {
		out.Emit(Term{path.Base(out.Split().Path), word}, 1)
	}
	return nil
}

func one[V any](key string, _ V) (string, int64) { return key, 1 }
