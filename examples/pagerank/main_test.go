package main

import (
	"testing"

	"github.com/marfil/marfil/examples/internal/exampletest"
)

func TestSample(t *testing.T) {
	exampletest.Check(t, build, "part-r-00000:\na\t1.49\nb\t0.78\nc\t1.58\nd\t0.15\n", "sample.txt")
}
