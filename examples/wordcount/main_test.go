package main

import (
	"testing"

	"github.com/marfil/marfil/examples/internal/exampletest"
	"github.com/marfil/marfil/internal/testing/testenv"
)

func TestSample(t *testing.T) {
	exampletest.Check(t, build, "part-r-00000:\nbe\t2\nnot\t1\nor\t1\nto\t2\n", "sample.txt")
}

func TestGivesHadoopsParts(t *testing.T) {
	for job, reducers := range map[string]string{"wordcount-r1": "1", "wordcount-r3": "3"} {
		want := exampletest.Listing(t, testenv.Vectors(t, "jobs", job, "expected"))
		exampletest.Check(t, build, want, "--reducers", reducers, testenv.Vectors(t, "jobs", job, "input"))
	}
}
