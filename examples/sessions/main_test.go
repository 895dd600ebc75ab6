package main

import (
	"testing"

	"github.com/marfil/marfil/examples/internal/exampletest"
)

func TestSample(t *testing.T) {
	exampletest.Check(t, build, `sessions/day=2026-03-01/part-r-00000:
key,Start,End,Clicks
ana,2026-03-01T23:30:00Z,2026-03-02T00:10:00Z,3
beto,2026-03-01T09:00:00Z,2026-03-01T09:20:00Z,2
sessions/day=2026-03-02/part-r-00000:
key,Start,End,Clicks
ana,2026-03-02T08:00:00Z,2026-03-02T08:00:00Z,1
summary/part-r-00000:
2026-03-01	2 5
2026-03-02	1 1
`, "sample.csv")
}
