package main

import (
	"testing"

	"github.com/marfil/marfil/examples/internal/exampletest"
)

func TestSample(t *testing.T) {
	exampletest.Check(t, build, "part-r-00000:\nkitchen\tkettle 700\noffice\tnotebook 450\noffice\tpencil 360\noffice\truler 300\nunknown\tP9 50\n",
		"--products", "products.csv", "sample.csv")
}
