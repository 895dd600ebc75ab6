package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A benchCase is a set of commands that are timed in turn and compared.
type benchCase struct {
	name, about string
	// scale is the input's size, as a multiple of --size.
	scale float64
	// once limits a long case with no target on time to one run.
	once     bool
	entrants []entrant
	targets  []target
}

// An entrant is one command. In its arguments, $IN stands for the inputs, $OUT
// for the output folder, $TMP for a scratch folder and $BIN for our programs.
type entrant struct {
	name string
	peer string
	// needs is another peer, whose tools make or run this entrant.
	needs  string
	args   []string
	inputs []dataset
	// growth multiplies the case's size, unless it is 0.
	growth int64
	// read digests the answer. Entrants with no expectation must all agree.
	read   func(outcome) (digest, error)
	expect func(input string) (digest, error)
}

func (e entrant) as(name string, moreArgs ...string) entrant {
	e.name, e.args = name, slices.Concat(e.args, moreArgs)
	return e
}

func (e entrant) expecting(expect func(input string) (digest, error)) entrant {
	e.expect = expect
	return e
}

func (e entrant) reading(read func(outcome) (digest, error)) entrant {
	e.read = read
	return e
}

func (e entrant) grown(times int64) entrant {
	e.growth = times
	return e
}

func wordcount(in dataset) entrant { return job("marfil run wordcount", in) }
func sumScores() entrant           { return job("scores", scoresText) }
func sortSeq(in dataset) entrant   { return job("marfil run sort", in).expecting(digestRecords) }

var allCases = slices.Concat(headlineCases, shuffleCases(), limitCases, coreCases(), readCases(), tableCases(), estateCases())

var headlineCases = []benchCase{
	{
		name: "wordcount", about: "lines of 5 to 15 words, Zipf (s = 1.1) over a million words", scale: 1,
		entrants: []entrant{
			wordcount(proseText), hadoopJob("wordcount", proseText), duckdb(wordcountSQL, proseText),
			job("count", proseText).as("marfil, with strings.FieldsSeq", "--fold"),
		},
		targets: []target{faster(hadoopName, 20), faster(duckdbName, 1.3)},
	},
	{
		name: "scores", about: "points summed for 200,000 people, under a struct key", scale: 1,
		entrants: []entrant{sumScores(), hadoopJob("scores", scoresText), duckdb(scoresSQL, scoresText)},
		targets:  []target{faster(hadoopName, 20), faster(duckdbName, 1.5)},
	},
	{
		name: "sort", about: "10-byte random keys, 89-byte values; SequenceFiles, or text for DuckDB and GNU sort", scale: 1,
		entrants: []entrant{
			sortSeq(recordsSeq), hadoopJob("sort", recordsSeq), duckdb(sortSQL, recordsText), gnuSort("4G", recordsText),
			sortSeq(recordsSeq).as("marfil, synced", "--no-fsync=false"),
		},
		targets: []target{faster(hadoopName, 8), faster(duckdbName, 1.3), faster(gnuSortName, 0), within("marfil, synced", marfilName, 0)},
	},
	{
		name: "scan", about: "the same records in snappy blocks, read on one thread", scale: 1,
		entrants: []entrant{verify(compressedSeq("snappy")), hadoopScan(compressedSeq("snappy"))},
		targets:  []target{faster(hadoopName, 2.5)},
	},
}

func shuffleCases() []benchCase {
	hard := benchCase{
		name: "hard-keys", about: "sorts of the same number of records and bytes", scale: 0.5,
		entrants: []entrant{
			sortSeq(recordsSeq).as("random keys"),
			sortSeq(urlsSeq).as("URLs with a 40-byte prefix"),
			job("places", placesSeq).expecting(digestRecords).as("struct keys"),
			sortSeq(risingSeq).as("presorted"),
			sortSeq(skewedSeq).as("one key holds half"),
		},
	}
	for _, e := range hard.entrants[1:] {
		hard.targets = append(hard.targets, within(e.name, "random keys", 2))
	}
	count := job("count", distinctText).expecting(digestEachWordOnce)
	return []benchCase{
		hard,
		{
			name: "index", about: "an inverted index: each word's line offsets", scale: 0.2,
			entrants: []entrant{job("index", proseText), hadoopJob("index", proseText)},
			targets:  []target{faster(hadoopName, 6)},
		},
		{
			name: "join", about: "a reduce-side join of orders with a tenth as many users", scale: 0.5,
			entrants: []entrant{job("join", usersText, ordersText), hadoopJob("join", usersText, ordersText)},
			targets:  []target{faster(hadoopName, 6)},
		},
		{
			name: "distinct", about: "counting words that are all different", scale: 0.2,
			entrants: []entrant{count.as("reduce"), count.as("fold", "--fold")},
			targets:  []target{within("fold", "reduce", 1.3)},
		},
	}
}

var limitCases = []benchCase{
	{
		name: "tiny", about: "wordcount, where starting and stopping is all the work", scale: 1e-6,
		entrants: []entrant{wordcount(proseText), wordcount(proseText).as("marfil, synced", "--no-fsync=false")},
		targets:  []target{endsWithin(marfilName, 50*time.Millisecond), endsWithin("marfil, synced", 0)},
	},
	{
		name: "small-files", about: "wordcount over files of 10 KB, and over the same bytes in one file", scale: 0.2,
		entrants: []entrant{wordcount(proseText).as("one file"), wordcount(proseFiles).as("small files")},
		targets:  []target{within("small files", "one file", 2)},
	},
	{
		name: "spill", about: "sort with 128 MiB of memory", scale: 1,
		entrants: []entrant{
			sortSeq(recordsSeq).as(marfilName, "--memory", "128MiB"), sortSeq(recordsSeq).as("in memory"), gnuSort("128M", recordsText),
		},
		targets: []target{within(marfilName, "in memory", 2), faster(gnuSortName, 1)},
	},
	{
		name: "growth", about: "sort with 1 GiB of memory, of this input and of ten times as much", scale: 1,
		entrants: []entrant{
			sortSeq(recordsSeq).as("once", "--memory", "1GiB"), sortSeq(recordsSeq).grown(10).as("ten times", "--memory", "1GiB"),
		},
		targets: []target{within("ten times", "once", 13), peakUnder("ten times", 1280<<20)},
	},
	{
		name: "memory", about: "wordcount of words that are all different, with 256 MiB of memory", scale: 4, once: true,
		entrants: []entrant{wordcount(distinctText).expecting(digestEachWordOnce).as(marfilName, "--memory", "256MiB")},
		targets:  []target{peakUnder(marfilName, 400<<20)},
	},
}

func coreCases() []benchCase {
	var cases []benchCase
	for _, e := range []entrant{wordcount(proseText).as("wordcount"), sumScores().as("scores"), sortSeq(recordsSeq).as("sort")} {
		c := benchCase{name: "cores/" + e.name, about: "one worker against two", scale: 1}
		for _, reducers := range []string{"2", "1"} {
			with := func(workers string) entrant {
				return e.as(fmt.Sprintf("workers %s, reducers %s", workers, reducers), "--workers", workers, "--reducers", reducers)
			}
			one, two := with("1"), with("2")
			c.entrants = append(c.entrants, one, two)
			c.targets = append(c.targets, speedUp(one.name, two.name, 1.7))
		}
		cases = append(cases, c)
	}
	return cases
}

func readCases() []benchCase {
	zlib := compressedSeq("default")
	cases := []benchCase{{
		name: "cat", about: "printing zlib blocks, against hadoop fs -text", scale: 0.25,
		entrants: []entrant{
			printer(marfilName, zlib, "$BIN/marfil", "cat"), printer(hadoopName, zlib, hadoopScript, "fs", "-text"),
		},
		targets: []target{faster(hadoopName, 4)},
	}, {
		name: "convert", about: "recompressing zlib blocks as Snappy, in input order", scale: 0.25,
		entrants: []entrant{{
			name: marfilName, peer: marfilName, args: strings.Fields("$BIN/marfil convert --no-fsync --workers 2 --codec snappy $IN $OUT"),
			inputs: []dataset{zlib}, read: func(o outcome) (digest, error) { return digestRecords(o.out) }, expect: digestRecords,
		}},
	}}
	for _, codec := range []string{"none", "default", "gzip", "snappy", "zstd"} {
		in := compressedSeq(codec)
		if codec == "none" {
			in = recordsSeq
		}
		cases = append(cases, benchCase{
			name: "reader/" + codec, about: "a library's raw reader, on one thread", scale: 0.25,
			entrants: []entrant{counter(marfilName, in, "$BIN/read"), counter(otherReaderName, in, "$READER")},
			targets:  []target{faster(otherReaderName, 1)},
		})
	}
	return cases
}
