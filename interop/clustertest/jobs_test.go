package clustertest

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	_ "modernc.org/sqlite"
)

func sameAsEmbedded(t *testing.T, job string, messages ...string) map[string]int64 {
	t.Helper()
	setUp(t)
	onCluster(t, job).ends(t, 0, messages...)
	return matchEmbedded(t, job)
}

func TestWordcount(t *testing.T) {
	const job = "marfil run wordcount --reducers 2 --split-size 128k -D mapreduce.job.queuename=other in/pairs/b"
	counters := sameAsEmbedded(t, job, "track it at http://", "MAP_INPUT_RECORDS")
	if counters["DATA_LOCAL_MAPS"] == 0 {
		t.Errorf("no map ran where its block is: %v", counters)
	}
	if queue := lastApplication(t).Queue; !strings.HasSuffix(queue, "other") {
		t.Errorf("ran in the queue %q", queue)
	}

	before := lastApplication(t).ID
	onCluster(t, job).ends(t, 1, "output TestWordcount already exists")
	onCluster(t, job+" --if-exists skip").ends(t, 0, "nothing to do")
	onCluster(t, "marfil run wordcount --if-exists replace hdfs:///user/root/TestWordcount/part-r-00000").ends(t, 1, "refusing to replace")
	onCluster(t, "marfil run wordcount --if-exists replace in/missing").ends(t, 1, "in/missing")
	if lastApplication(t).ID != before {
		t.Error("a job that was refused was submitted")
	}
}

func TestScoresReplacingAnOutput(t *testing.T) {
	setUp(t)
	succeed(t, "hadoop fs -cp in/holds "+t.Name())
	sameAsEmbedded(t, "scores --if-exists replace vectors/scores-r1/input")
	leftNothing(t, ".marfil")
}

func TestSortInTotalOrder(t *testing.T) {
	sameAsEmbedded(t, "marfil run sort --total-order --reducers 2 --compression block --codec snappy vectors/sort-text-r1/input")
}

func TestMultipleInputs(t *testing.T) {
	// This budget makes the tasks spill.
	sameAsEmbedded(t, "jobs multiple-inputs --memory 256k --split-size 1m in/pairs/a vectors/multiple-inputs/input/amounts.seq")
}

func TestMapOnlySkippingBadRecords(t *testing.T) {
	const job = "jobs map-only --split-size 20k --output-format seq --skip-bad 2 in/dirty"
	sameAsEmbedded(t, job, "bad records skipped: 2")
}

func TestSkipLimitIsForTheWholeJob(t *testing.T) {
	setUp(t)
	onCluster(t, "jobs map-only --split-size 20k --skip-bad 1 in/dirty").ends(t, 1, "more than 1 bad records")
	leftNothing(t, t.Name())
}

func TestChain(t *testing.T) {
	sameAsEmbedded(t, "jobs chain --split-size 300k in/pairs/a in/stop", "stage 2/2")
}

func TestStreaming(t *testing.T) {
	setUp(t)
	script := `#!/bin/sh
exec awk -v file="${mapreduce_map_input_file##*/}" '$2 ~ /[a-z]/ { exit 1 } { print "LongValueSum:" file $1 "\t" $2 }'`
	check(t, os.WriteFile(filepath.Join(home, "sum.sh"), []byte(script), 0o600))
	sameAsEmbedded(t, "marfil stream -files sum.sh -mapper sum.sh -reducer aggregate --skip-bad 2 -input in/dirty -output", "bad records skipped: 2")
}

// TestArchiveAndOpenFile reads an archive, and a file whose writer has only flushed it.
func TestArchiveAndOpenFile(t *testing.T) {
	setUp(t)
	check(t, os.CopyFS(filepath.Join(home, "sales.har"), os.DirFS("../../internal/fs/har/testdata/daily_sales.har")))
	check(t, os.WriteFile(filepath.Join(home, "open.log"), []byte(strings.Repeat("flushed\n", 1000)), 0o600))
	succeed(t, "hadoop fs -put sales.har")
	client, err := hdfs.New("localhost:8020")
	check(t, err)
	log, err := client.Create("/user/" + client.User() + "/open.log")
	check(t, err)
	for range 10 {
		_, err = log.Write([]byte(strings.Repeat("flushed\n", 100)))
		check(t, errors.Join(err, log.Sync()))
	}
	sameAsEmbedded(t, "marfil run wordcount open.log sales.har/day=2024-03-01/*/*")
	check(t, errors.Join(log.Close(), client.Close()))
}

func TestTableToTable(t *testing.T) {
	setUp(t)
	path := filepath.Join(t.TempDir(), "sample.db")
	db, err := sql.Open("sqlite", path)
	check(t, err)
	defer func() { check(t, db.Close()) }()
	_, err = db.Exec(`CREATE TABLE amounts (id INTEGER PRIMARY KEY, word TEXT, number INTEGER);
		CREATE TABLE totals (word TEXT, total INTEGER);
		INSERT INTO amounts VALUES (1, 'a', 1), (2, 'b', 2), (3, 'a', 4), (4, 'c', 8)`)
	check(t, err)
	succeed(t, "jobs table --cluster yarn sqlite:"+path+" sqlite:"+path)
	var got string
	check(t, db.QueryRow(`SELECT group_concat(word || '=' || total, ' ' ORDER BY word) || ' in ' ||
		(SELECT count(*) FROM sqlite_schema WHERE type = 'table') FROM totals`).Scan(&got))
	if want := "a=5 b=2 c=8 in 2"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	leftNothing(t, ".marfil")
}

func TestRefusalsBeforeSubmitting(t *testing.T) {
	setUp(t)
	const job = "marfil run wordcount --cluster yarn in/stop refused "
	start(t, job, "PATH="+t.TempDir()).ends(t, 1, "the hadoop command is needed")
	start(t, job, "HADOOP_CONF_DIR="+t.TempDir()).ends(t, 1, "not set up for YARN")
	start(t, job, "HADOOP_CLIENT_OPTS=-XX:+NoSuchOption").ends(t, 1, "NoSuchOption")
	start(t, job+"-D marfil.yarn.arch=riscv64").ends(t, 1, "need linux/riscv64")
	start(t, job+"-D marfil.yarn.binary="+filepath.Join(os.Getenv(binVariable), "scores")).ends(t, 1, "build both from the same source")
	start(t, job+"-D mapreduce.map.memory.mb=512").ends(t, 2, "too small")

	succeed(t, "marfil shim shim.jar")
	start(t, job+"-D marfil.yarn.shim=shim.jar -D mapreduce.job.queuename=nowhere").ends(t, 1, "nowhere")
	leftNothing(t, "refused")
}
