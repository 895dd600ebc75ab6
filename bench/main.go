// Bench makes seeded inputs, runs marfil and its peers on them in turn, checks
// that their answers agree, and prints the costs as Markdown. Run it from the
// repository's root:
//
//	go run ./bench --cases wordcount,sort --size 100MB
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/conf/exit"
)

var (
	home, _ = os.UserHomeDir()
	size    = bytesize.Size(1e9)

	caseNames   = pflag.StringSlice("cases", nil, "cases to run, or groups such as cores (default: all)")
	peerNames   = pflag.StringSlice("peers", []string{"hadoop", "duckdb", "sort"}, "peers to run beside marfil, also spark, or none")
	python      = pflag.String("python", "python3", "Python that has pyspark and pyarrow, for the peer spark")
	runs        = pflag.Int("runs", 3, "runs of each command; 0 only prints the saved results")
	dataDir     = pflag.String("data", filepath.Join(home, ".cache", "marfil", "bench"), "folder for inputs and outputs; the full size needs 60 GB")
	resultsFile = pflag.String("results", "", "JSON file that gathers the results of separate runs (default: in the data folder)")
	chartFile   = pflag.String("chart", "", "draw the headline results in this SVG file")
	inputsOnly  = pflag.Bool("inputs-only", false, "make the inputs, print their paths and stop")
	otherReader = pflag.String("other-reader", "", "program to compare with the raw reader: it takes a SequenceFile and prints \"N records\"")
)

func main() {
	log.SetFlags(log.Ltime)
	pflag.Var(&size, "size", "size of the headline inputs; the others are in proportion")
	pflag.Lookup("size").DefValue = "1GB"
	pflag.Usage = usage
	pflag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := bench(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
	os.Exit(exit.Status(err))
}

func usage() {
	fmt.Fprintf(os.Stderr, "Usage: go run ./bench [flags]\n\n%s\nCases, with their input as a multiple of --size:\n", pflag.CommandLine.FlagUsages())
	for _, c := range allCases {
		fmt.Fprintf(os.Stderr, "  %-18s %-6g %s\n", c.name, c.scale, c.about)
	}
	fmt.Fprintln(os.Stderr, "\nbench/cluster runs the benchmark on YARN.")
}

func bench(ctx context.Context) error {
	cases, err := selectCases(*caseNames)
	if err != nil {
		return err
	}
	r, err := newRunner()
	if err != nil {
		return err
	}
	if *inputsOnly {
		return printInputs(r, cases)
	}
	path := cmp.Or(*resultsFile, r.path("results.json"))
	saved, err := loadResults(path)
	if err != nil {
		return err
	}
	if r.runs > 0 {
		err = measureAll(ctx, r, cases, saved, path)
	}
	saved.printTables(os.Stdout, cases)
	if *chartFile != "" {
		err = errors.Join(err, saved.writeChart(*chartFile))
	}
	return err
}

// measureAll goes on past a failed case, whose earlier results it drops.
func measureAll(ctx context.Context, r *runner, cases []benchCase, saved results, path string) error {
	if err := r.build(ctx, cases); err != nil {
		clear(saved)
		return err
	}
	var failures error
	for _, c := range cases {
		result, err := r.measure(ctx, c)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if saved[c.name] = result; err != nil {
			delete(saved, c.name)
		}
		failures = errors.Join(failures, err, saved.save(path))
	}
	return failures
}

func selectCases(names []string) ([]benchCase, error) {
	if len(names) == 0 {
		return allCases, nil
	}
	var cases []benchCase
	for _, name := range names {
		before := len(cases)
		for _, c := range allCases {
			if c.name == name || strings.HasPrefix(c.name, name+"/") {
				cases = append(cases, c)
			}
		}
		if len(cases) == before {
			return nil, exit.Usagef("no case is called %q; --help lists them", name)
		}
	}
	return cases, nil
}

func newRunner() (*runner, error) {
	if pflag.NArg() > 0 {
		return nil, exit.Usagef("unexpected argument %q; --cases names cases", pflag.Arg(0))
	}
	if _, err := os.Stat(hadoopScript); err != nil {
		return nil, exit.Usagef("run this from the repository's root: %w", err)
	}
	r := &runner{size: int64(size), runs: *runs, peers: []string{marfilName}, otherReader: *otherReader}
	for _, name := range *peerNames {
		peer, ok := peersByFlag[name]
		if !ok && name != "none" {
			return nil, exit.Usagef("no peer is called %q; there are hadoop, duckdb, sort and spark", name)
		}
		r.peers = append(r.peers, peer)
	}
	if r.otherReader != "" {
		r.peers = append(r.peers, otherReaderName)
	}
	tools := cmp.Or(os.Getenv("MARFIL_TOOLS"), filepath.Join(home, ".cache", "marfil", "tools"))
	var err error
	r.data, err = filepath.Abs(*dataDir)
	return r, errors.Join(err, os.Setenv("PATH", os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Join(tools, "bin")))
}

func printInputs(r *runner, cases []benchCase) error {
	var paths []string
	for _, c := range cases {
		contenders, err := r.prepare(c)
		if err != nil {
			return err
		}
		for _, e := range contenders {
			paths = append(paths, e.paths...)
		}
	}
	slices.Sort(paths)
	fmt.Println(strings.Join(slices.Compact(paths), "\n"))
	return nil
}
