package clustertest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func putExample(t *testing.T, name string) {
	t.Helper()
	setUp(t)
	check(t, os.CopyFS(filepath.Join(home, name), os.DirFS("../../examples/"+name)))
	succeed(t, "hadoop fs -put "+name)
}

func TestSeveralOutputsAndPartitions(t *testing.T) {
	putExample(t, "sessions")
	sameAsEmbedded(t, "sessions sessions/sample.csv")
}

func TestRoundsOfArgsRun(t *testing.T) {
	setUp(t)
	sameAsEmbedded(t, "jobs rounds in/holds/a", "round 1: finished")
}

func TestResumingALoop(t *testing.T) {
	setUp(t)
	armed := filepath.Join(t.TempDir(), "fail")
	check(t, os.WriteFile(armed, nil, 0o666))
	job := "jobs loop --resume -D mapreduce.map.maxattempts=1 --signals " + armed + " in/holds/a"
	onCluster(t, job).ends(t, 1, "round 2 took", "MapEach at main.go:", "told to fail")
	check(t, os.Remove(armed))
	if log := onCluster(t, job).ends(t, 0, "resuming at stage").stderr.String(); strings.Count(log, "submitted") != 1 {
		t.Errorf("only the last stage should run again:\n%s", log)
	}
	matchEmbedded(t, job)
	leftNothing(t, ".marfil")
}

func TestConvertToOneFile(t *testing.T) {
	setUp(t)
	const convert = "marfil convert --split-size 200k --input-format text --output-format jsonl in/pairs/b "
	want := succeed(t, convert+"-")
	succeed(t, convert+"one.jsonl --cluster yarn")
	if got := succeed(t, "hadoop fs -cat one.jsonl"); got != want || want == "" {
		t.Errorf("the cluster wrote %d bytes, the embedded engine %d", len(got), len(want))
	}
}

// TestExamples takes minutes, most of them for PageRank's rounds.
func TestExamples(t *testing.T) {
	if os.Getenv("MARFIL_SLOW") == "" {
		t.Skip("set MARFIL_SLOW=1 to run the other examples on the cluster")
	}
	for name, arguments := range map[string]string{
		"best-sellers": "--products best-sellers/products.csv best-sellers/sample.csv", "tf-idf": "tf-idf/sample", "pagerank": "--tolerance 1 pagerank/sample.txt",
	} {
		t.Run(name, func(t *testing.T) {
			putExample(t, name)
			succeed(t, "hadoop fs -mkdir -p TestExamples")
			check(t, os.MkdirAll(filepath.Join(home, "TestExamples"), 0o777))
			sameAsEmbedded(t, name+" "+arguments)
		})
	}
}
