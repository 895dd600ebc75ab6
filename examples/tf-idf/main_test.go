package main

import (
	"testing"

	"github.com/marfil/marfil/examples/internal/exampletest"
)

func TestSample(t *testing.T) {
	exampletest.Check(t, build, "part-r-00000:\na.txt cat\t1.386\nb.txt dog\t0.693\na.txt saw\t0.693\na.txt the\t0.000\nb.txt the\t0.000\n", "sample")
}
