package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/cli/jobs"
)

// BenchmarkContention runs jobs on 64 workers inside the test binary, which can
// then give mutex and block profiles. docs/performance.md has the command.
func BenchmarkContention(b *testing.B) {
	wordcount := func(ctx context.Context, args []string) int {
		return marfil.Exec(ctx, "wordcount", args, os.Stdout, os.Stderr, jobs.WordCount)
	}
	sort := func(ctx context.Context, args []string) int {
		return marfil.Exec(ctx, "sort", args, os.Stdout, os.Stderr, jobs.Sort)
	}
	for _, c := range []struct {
		name     string
		job      func(context.Context, []string) int
		in       dataset
		reducers string
	}{
		{"wordcount", wordcount, proseText, "64"},
		{"sort", sort, recordsSeq, "64"},
		{"one-reducer", sort, recordsSeq, "1"},
	} {
		b.Run(c.name, func(b *testing.B) {
			in, err := c.in.ensure(filepath.Join(*dataDir, "inputs"), int64(size))
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				args := []string{"--quiet", "--no-fsync", "--workers", "64", "--split-size", "4MiB", "--reducers", c.reducers, in, filepath.Join(b.TempDir(), "out")}
				if status := c.job(b.Context(), args); status != 0 {
					b.Fatalf("exit status %d", status)
				}
			}
		})
	}
}
