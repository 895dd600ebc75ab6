package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	marfilName      = "marfil"
	hadoopName      = "Hadoop"
	duckdbName      = "DuckDB"
	gnuSortName     = "GNU sort"
	sparkName       = "Spark"
	otherReaderName = "other reader"

	hadoopScript = "interop/hadoop"
	sparkScript  = "bench/python/spark.py"
)

// peersByFlag gives the names that --peers takes.
var peersByFlag = map[string]string{"hadoop": hadoopName, "duckdb": duckdbName, "sort": gnuSortName, "spark": sparkName}

// job runs one of our programs. No peer syncs its output, so neither do we.
func job(command string, inputs ...dataset) entrant {
	args := strings.Fields("$BIN/" + command + " --quiet --no-fsync --workers 2 --reducers 2 --temp-dir $TMP $IN $OUT")
	return entrant{name: marfilName, peer: marfilName, args: args, inputs: inputs, read: readParts}
}

// printer runs a command that prints every record of a SequenceFile.
func printer(peer string, in dataset, command ...string) entrant {
	return entrant{name: peer, peer: peer, args: append(command, "$IN"), inputs: []dataset{in}, read: readStdout, expect: digestRecords}
}

// counter runs a command that reads a SequenceFile, and prints "N records".
func counter(peer string, in dataset, command ...string) entrant {
	e := printer(peer, in, append([]string{"env", "GOMAXPROCS=1"}, command...)...)
	e.read, e.expect = readCount, countRecords
	return e
}

func verify(in dataset) entrant { return counter(marfilName, in, "$BIN/marfil", "verify") }

func hadoopScan(in dataset) entrant {
	return counter(hadoopName, in, slices.Concat(hadoopCommand(localTuning), []string{"scan"})...)
}

const hadoopOptions = "-Xms4g -Xmx4g -XX:+UseParallelGC -XX:ActiveProcessorCount=2"

// localTuning is what a careful user of two cores would set.
var localTuning = []string{
	"mapreduce.framework.name=local",
	"mapreduce.local.map.tasks.maximum=2",
	"mapreduce.local.reduce.tasks.maximum=2",
	"mapreduce.task.io.sort.mb=512",
	"mapreduce.task.io.sort.factor=100",
	"mapreduce.reduce.memory.totalbytes=1500000000",
	"mapreduce.reduce.input.buffer.percent=0.7",
	"mapreduce.client.completion.pollinterval=50",
	"mapreduce.client.progressmonitor.pollinterval=50",
	"fs.local.block.size=67108864",
	"io.file.buffer.size=131072",
	"fs.file.impl=Bench$$NoChecksums",
	"hadoop.tmp.dir=$TMP",
	"mapreduce.jobtracker.staging.root.dir=$TMP/staging",
}

func hadoopCommand(tuning []string) []string {
	args := []string{"env", "HADOOP_OPTS=" + hadoopOptions, "HADOOP_CLASSPATH=$BIN/bench.jar", hadoopScript, "Bench"}
	for _, property := range tuning {
		args = append(args, "-D", property)
	}
	return args
}

func hadoopJob(name string, inputs ...dataset) entrant {
	args := append(hadoopCommand(localTuning), name, "$IN", "$OUT")
	return entrant{name: hadoopName, peer: hadoopName, args: args, inputs: inputs, read: readParts}
}

// The queries sort their answers, as a MapReduce job does.
const (
	wordcountSQL = `SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word
		FROM read_csv(getvariable('input'), columns = {line: 'VARCHAR'}, delim = '\t', ` + plainCSV + `))
		GROUP BY word ORDER BY word`
	// Splitting at spaces in the reader is quicker than splitting strings in SQL.
	scoresSQL = `SELECT concat_ws(' ', name, surname1, surname2), total FROM (
		SELECT a[12:] AS name, b AS surname1, if(d IS NULL, '', c) AS surname2, sum(coalesce(d, try_cast(c AS INTEGER))) AS total
		FROM read_csv(getvariable('input'), columns = {a: 'VARCHAR', b: 'VARCHAR', c: 'VARCHAR', d: 'INTEGER'},
			delim = ' ', null_padding = true, ` + plainCSV + `)
		GROUP BY ALL) ORDER BY name, surname1, surname2`
	sortSQL = `SELECT * FROM read_csv(getvariable('input'), columns = {key: 'VARCHAR', value: 'VARCHAR'}, delim = '\t', ` + plainCSV + `)
		ORDER BY key`
	plainCSV = `header = false, auto_detect = false, quote = '', escape = ''`
)

func duckdb(query string, inputs ...dataset) entrant { return duckdbScript(copyText(query), inputs...) }

func copyText(query string) string {
	return `COPY (` + query + `) TO (getenv('OUTPUT')) (FORMAT csv, DELIMITER '\t', HEADER false, QUOTE '')`
}

// duckdbScript takes its paths from the environment, which needs no quoting.
func duckdbScript(script string, inputs ...dataset) entrant {
	script = `SET threads = 2; SET temp_directory = getenv('SCRATCH'); SET VARIABLE input = getenv('INPUT'); ` + script
	args := []string{"env", "INPUT=$IN", "SECOND=$LAST", "OUTPUT=$OUT", "SCRATCH=$TMP", "duckdb", "-init", "/dev/null", "-bail", "-c", script}
	return entrant{name: duckdbName, peer: duckdbName, args: args, inputs: inputs, read: readParts}
}

// spark times itself, to leave out starting and warming up.
func spark(in dataset, args ...string) entrant {
	return entrant{name: sparkName, peer: sparkName, args: append([]string{"env", "PYSPARK_PYTHON=$PYTHON", "$PYTHON", sparkScript}, args...), inputs: []dataset{in}}
}

var sparkSeconds = regexp.MustCompile(`in ([\d.]+) seconds`)

func readSparkSeconds(o outcome) (float64, error) {
	printed, err := os.ReadFile(o.stdout)
	match := sparkSeconds.FindSubmatch(printed)
	if match == nil {
		return 0, errors.Join(err, fmt.Errorf("no time in %q", printed))
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

// gnuSort compares whole lines, its quickest way, which orders these keys too.
func gnuSort(memory string, in dataset) entrant {
	args := []string{"env", "LC_ALL=C", "sort", "--parallel=2", "-S", memory, "-T", "$TMP", "-o", "$OUT", "$IN"}
	return entrant{name: gnuSortName, peer: gnuSortName, args: args, inputs: []dataset{in}, read: readParts, expect: digestRecords}
}
