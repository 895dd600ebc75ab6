package main

import (
	"testing"

	"github.com/marfil/marfil/examples/internal/exampletest"
	"github.com/marfil/marfil/internal/testing/testenv"
)

func TestSample(t *testing.T) {
	exampletest.Check(t, build, "part-r-00000:\nAldonza Lorenzo Nogales\t9\nAlonso Quijano Bueno\t10\nSancho Panza \t12\n", "sample.txt")
}

func TestGivesHadoopsParts(t *testing.T) {
	for job, reducers := range map[string]string{"scores-r1": "1", "scores-r3": "3"} {
		want := exampletest.Listing(t, testenv.Vectors(t, "jobs", job, "expected"))
		exampletest.Check(t, build, want, "--reducers", reducers, testenv.Vectors(t, "jobs", job, "input"))
	}
}
