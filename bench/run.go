package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A runner measures cases.
type runner struct {
	data        string
	size        int64
	runs        int
	peers       []string
	otherReader string
}

func (r *runner) path(elem ...string) string { return filepath.Join(r.data, filepath.Join(elem...)) }

func (r *runner) caseSize(c benchCase) int64 {
	return max(1, int64(math.Round(c.scale*float64(r.size))))
}

func (e entrant) size(caseSize int64) int64 { return caseSize * max(1, e.growth) }

// A contender is an entrant that is ready to run.
type contender struct {
	entrant
	paths []string
}

// prepare makes the inputs of the entrants whose peers take part.
func (r *runner) prepare(c benchCase) ([]contender, error) {
	var contenders []contender
	for _, e := range c.entrants {
		if !slices.Contains(r.peers, e.peer) || e.needs != "" && !slices.Contains(r.peers, e.needs) {
			continue
		}
		ready := contender{entrant: e}
		for _, in := range e.inputs {
			path, err := in.ensure(r.path("inputs"), e.size(r.caseSize(c)))
			if err != nil {
				return nil, err
			}
			ready.paths = append(ready.paths, path)
		}
		contenders = append(contenders, ready)
	}
	return contenders, nil
}

// measure runs a case's entrants in turn, again and again, checking each answer.
func (r *runner) measure(ctx context.Context, c benchCase) (caseResult, error) {
	result := caseResult{Size: r.caseSize(c), Samples: map[string][]sample{}}
	contenders, err := r.prepare(c)
	if err != nil {
		return result, err
	}
	runs := r.runs
	if c.once {
		runs = 1
	}
	answers := newAnswerKey()
	for range runs {
		for _, e := range contenders {
			cost, answer, err := r.runOnce(ctx, e)
			if err == nil {
				err = answers.check(e, answer)
			}
			if err != nil {
				return result, fmt.Errorf("%s, %s: %w", c.name, e.name, err)
			}
			log.Printf("%s, %s: %.3f s, %.2f s of CPU, %d MiB, %d records", c.name, e.name, cost.Wall, cost.CPU, cost.Peak>>20, answer.Records)
			result.Samples[e.name] = append(result.Samples[e.name], cost)
		}
	}
	return result, nil
}

// An answerKey knows what a case's answers must be.
type answerKey struct {
	expected map[string]digest  // By input.
	first    map[int64]answered // By growth.
}

type answered struct {
	digest
	by string
}

func newAnswerKey() *answerKey { return &answerKey{map[string]digest{}, map[int64]answered{}} }

// check compares an answer with what the input implies, or else with the first.
func (k *answerKey) check(e contender, answer digest) (err error) {
	if k.first[e.growth].by == "" {
		k.first[e.growth] = answered{answer, e.name}
	}
	want, source := k.first[e.growth].digest, k.first[e.growth].by
	if e.expect != nil {
		known := false
		if want, known = k.expected[e.paths[0]]; !known {
			if want, err = e.expect(e.paths[0]); err != nil {
				return err
			}
			k.expected[e.paths[0]] = want
		}
		source = "the input"
	}
	if answer != want || answer.Records == 0 {
		return fmt.Errorf("wrong answer: it has the digest %+v, and %s gives %+v", answer, source, want)
	}
	return nil
}

func (r *runner) runOnce(ctx context.Context, e contender) (_ sample, _ digest, err error) {
	work := r.path("work")
	if err := errors.Join(os.RemoveAll(work), os.MkdirAll(filepath.Join(work, "tmp"), 0o777)); err != nil {
		return sample{}, digest{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	for _, path := range e.paths {
		if err := warm(path); err != nil {
			return sample{}, digest{}, err
		}
	}
	o := outcome{out: filepath.Join(work, "out"), stdout: filepath.Join(work, "stdout")}
	cost, err := timeCommand(ctx, r.expand(e, o.out, filepath.Join(work, "tmp")), o.stdout)
	if err == nil && e.peer == sparkName {
		cost.Wall, err = readSparkSeconds(o)
	}
	if err != nil {
		return cost, digest{}, err
	}
	answer, err := e.read(o)
	return cost, answer, err
}

func (r *runner) expand(e contender, out, tmp string) []string {
	places := strings.NewReplacer("$$", "$", "$IN", e.paths[0], "$OUT", out, "$TMP", tmp, "$BIN", r.path("bin"), "$READER", r.otherReader,
		"$LAST", e.paths[len(e.paths)-1], "$PYTHON", *python)
	var args []string
	for _, arg := range e.args {
		if arg == "$IN" {
			args = append(args, e.paths...)
		} else {
			args = append(args, places.Replace(arg))
		}
	}
	return args
}

// warm reads an input into the page cache.
func warm(path string) error {
	return filepath.WalkDir(path, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, file)
		return errors.Join(err, file.Close())
	})
}

func timeCommand(ctx context.Context, args []string, stdoutPath string) (sample, error) {
	stdout, err := os.Create(stdoutPath)
	if err != nil {
		return sample{}, err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	settle()
	start := time.Now()
	err = cmd.Run()
	wall := time.Since(start)
	if err = errors.Join(err, stdout.Close()); err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	state := cmd.ProcessState
	return sample{wall.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peakMemory(state)}, nil
}
