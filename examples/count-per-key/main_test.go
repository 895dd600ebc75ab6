package main

import (
	"testing"

	"github.com/marfil/marfil/examples/internal/exampletest"
	"github.com/marfil/marfil/internal/testing/testenv"
)

func TestSample(t *testing.T) {
	exampletest.Check(t, build, "part-r-00000:\n2026-03-01\t3\n2026-03-02\t1\n2026-03-03\t2\n", "sample.txt")
}

func TestGivesHadoopsParts(t *testing.T) {
	for job, reducers := range map[string]string{"count-per-key": "1"} {
		want := exampletest.Listing(t, testenv.Vectors(t, "jobs", job, "expected"))
		exampletest.Check(t, build, want, "--reducers", reducers, testenv.Vectors(t, "jobs", job, "input"))
	}
}
