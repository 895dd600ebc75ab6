package main

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOnlyTheRightAnswerPasses(t *testing.T) {
	write := func(content string) string {
		path := filepath.Join(t.TempDir(), "records")
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	sorter := contender{entrant{expect: digestRecords}, []string{write("b\t2\na\t1\n")}}
	for output, right := range map[string]bool{
		"a\t1\nb\t2\n": true, "b\t2\na\t1\n": false, "a\t2\nb\t1\n": false, "a\t1\n": false, "a\t1\na\t1\nb\t2\n": false, "": false,
	} {
		answer, err := readParts(outcome{out: write(output)})
		if err == nil {
			err = newAnswerKey().check(sorter, answer)
		}
		if right != (err == nil) {
			t.Errorf("output %q: error %v", output, err)
		}
	}
	peers := newAnswerKey()
	first, second := contender{entrant: entrant{name: "first"}}, contender{entrant: entrant{name: "second"}}
	if peers.check(first, digest{1, 7}) != nil || peers.check(second, digest{1, 7}) != nil || peers.check(second, digest{1, 8}) == nil {
		t.Error("peers must pass exactly when they agree")
	}
}

func TestFormsOfADatasetHoldTheSameRecords(t *testing.T) {
	var digests []digest
	for _, d := range []dataset{recordsText, recordsSeq, compressedSeq("snappy")} {
		path, err := d.ensure(t.TempDir(), 1000*lineLength)
		if err != nil {
			t.Fatal(err)
		}
		sum, err := digestRecords(path)
		if err != nil {
			t.Fatal(err)
		}
		digests = append(digests, sum)
	}
	if len(slices.Compact(slices.Clone(digests))) != 1 || digests[0].Records != 1000 {
		t.Errorf("the digests are %v, want the same 1000 records", digests)
	}
}

func TestDistinctWordsAreDistinct(t *testing.T) {
	seen := map[string]bool{}
	for line := range distinctWords(2e6) {
		for word := range bytes.FieldsSeq(line) {
			seen[string(word)] = true
		}
	}
	if len(seen) != 200_000 {
		t.Errorf("%d different words, want 200000", len(seen))
	}
}

func TestZipfFrequencies(t *testing.T) {
	counts, rank := make([]float64, 100), zipf(seeded(0), 100)
	for range 1_000_000 {
		counts[rank()]++
	}
	for _, n := range []int{2, 10, 100} {
		if got, want := counts[0]/counts[n-1], math.Pow(float64(n), zipfExponent); math.Abs(got/want-1) > 0.1 {
			t.Errorf("the first word is %.1f times as common as number %d, want %.1f", got, n, want)
		}
	}
}

func TestTargetsNameTheirCasesEntrants(t *testing.T) {
	for _, c := range allCases {
		for _, target := range c.targets {
			for _, name := range target.entrants {
				if !slices.ContainsFunc(c.entrants, func(e entrant) bool { return e.name == name }) {
					t.Errorf("%s has no entrant %q", c.name, name)
				}
			}
		}
	}
}

func TestTablesJudgeMedians(t *testing.T) {
	measured := results{"sort": {Size: 1e9, Samples: map[string][]sample{
		marfilName: {{Wall: 9}, {Wall: 1}, {Wall: 2}}, hadoopName: {{Wall: 30}}, duckdbName: {{Wall: 2.5}},
	}}}
	var tables strings.Builder
	measured.printTables(&tables, allCases)
	for _, want := range []string{"Hadoop | 15.0× | ≥ 8× | yes", "DuckDB | 1.25× | ≥ 1.3× | **no**", "GNU sort | not measured", "| 1 GB | marfil | 3 | 2.00 | 1.00–9.00 |"} {
		if !strings.Contains(tables.String(), want) {
			t.Errorf("no %q in:\n%s", want, &tables)
		}
	}
}
