package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/yarn/link"
)

const (
	// maxHosts is within what Hadoop keeps for a split.
	maxHosts = 10
	// A job is polled often at first, so that a short one ends promptly, and always
	// well within the five seconds for which a finished application master answers.
	minPoll, maxPoll = 100 * time.Millisecond, time.Second
	whole            = 1e6 // progress travels in millionths
)

// attemptCounters are those of Hadoop's own counters that a job's result includes.
var attemptCounters = []string{
	"TOTAL_LAUNCHED_MAPS", "DATA_LOCAL_MAPS", "NUM_FAILED_MAPS", "NUM_KILLED_MAPS", "MILLIS_MAPS",
	"TOTAL_LAUNCHED_REDUCES", "NUM_FAILED_REDUCES", "NUM_KILLED_REDUCES", "MILLIS_REDUCES",
}

// application is one run of a stage.
type application struct {
	*jobRun
	plan *engine.Plan
	// home and private are as in stageSpec.
	home, private string
	// tasks has the splits of each map task, which follow one another in the input.
	tasks [][]engine.Split
}

func (r *application) run(ctx context.Context) error {
	r.assignSplits(ctx)
	err := r.submit(ctx)
	if err == nil {
		err = r.watch(ctx)
	}
	// Tasks must have stopped before their folder is removed.
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTime)
	defer cancel()
	if killErr := r.jvm.Do(stopping, link.Kill); err != nil {
		if killErr != nil {
			r.env.Warnf("the application may still be running: %v", killErr)
		}
		return err
	}
	return r.collect(ctx)
}

// assignSplits gives a task several splits, unless the user has chosen their size.
func (r *application) assignSplits(ctx context.Context) {
	splits := slices.SortedFunc(slices.Values(r.plan.Splits), func(a, b engine.Split) int { return a.Rank - b.Rank })
	lengths, ends := make([]int64, len(splits)), make([]int, len(splits))
	for i, split := range splits {
		lengths[i], ends[i] = split.Length, i+1
	}
	// A mapper with state, as a script is, may rely on having a task to itself.
	stateful := slices.ContainsFunc(r.job.Stages[r.plan.Stage].Inputs, func(in engine.Input) bool { return in.Whole })
	if r.env.SplitSize == 0 && !stateful {
		ends = r.groupSplits(ctx, lengths)
	}
	start := 0
	for _, end := range ends {
		r.tasks, start = append(r.tasks, splits[start:end]), end
	}
}

func (r *application) submit(ctx context.Context) error {
	plan := *r.plan
	plan.Splits = nil
	spec, specErr := encode(stageSpec{
		Shape: shapeOf(r.job, r.env), Plan: plan, Home: r.home, Private: r.private, NoSync: r.noSync, Witnessed: r.env.Witness != nil,
		Memo: r.env.Memo.Encode(), Rounds: r.Rounds, Map: r.maps, Reduce: r.reduces,
	})
	command, commandErr := encode(r.Command)
	specPath := filepath.Join(r.scratch.Path(), specName)
	if err := errors.Join(specErr, commandErr, os.WriteFile(specPath, spec, 0o600), r.sendSplits(ctx)); err != nil {
		return err
	}
	fields := []any{command, plan.Reducers, r.home, filepath.Join(r.scratch.Path(), binaryName), specPath}
	for name, value := range r.properties {
		fields = append(fields, name, value)
	}
	var id, url string
	if err := r.jvm.Call(ctx, link.Submit, func(reply *link.Reply) { id, url = reply.Text(), reply.Text() }, fields...); err != nil {
		return fmt.Errorf("submit to YARN: %w", err)
	}
	r.Note(fmt.Sprintf("submitted %s (maps: %d, reducers: %d); track it at %s", id, len(r.tasks), plan.Reducers, url))
	return nil
}

func (r *application) sendSplits(ctx context.Context) error {
	for _, splits := range r.tasks {
		var length int64
		held := map[string]int64{}
		for i, split := range splits {
			for _, host := range split.Hosts {
				held[host] += split.Length
			}
			splits[i].Hosts, length = nil, length+split.Length
		}
		data, err := encode(splits)
		if err != nil {
			return err
		}
		fields := []any{data, length}
		hosts := slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) })
		for _, host := range hosts[:min(len(hosts), maxHosts)] {
			fields = append(fields, host)
		}
		if err := r.jvm.Do(ctx, link.Split, fields...); err != nil {
			return err
		}
	}
	return nil
}

// status is an application's state, as Hadoop tells it.
type status struct {
	state, failure  string
	mapped, reduced int64
	counters        map[string]int64
}

func (s *status) read(r *link.Reply) {
	*s = status{r.Text(), r.Text(), r.Int(), r.Int(), map[string]int64{}}
	for r.More() {
		s.counters[r.Text()] = r.Int()
	}
}

// watch follows the application until it ends.
func (r *application) watch(ctx context.Context) error {
	var s status
	var lastFailure string
	for start := time.Now(); ; {
		if err := r.jvm.Call(ctx, link.Status, s.read); err != nil {
			return fmt.Errorf("ask YARN about the job: %w", err)
		}
		if s.state != "PREP" {
			r.diagnose(ctx, &lastFailure)
		}
		switch {
		case s.state == "SUCCEEDED":
			for _, name := range attemptCounters {
				r.env.Counters.Add(name, s.counters[name])
			}
			return nil
		case s.state == "FAILED" && lastFailure != "" && strings.Contains(s.failure, "tasks failed"):
			return errors.New(r.advise(lastFailure))
		case s.state == "FAILED", s.state == "KILLED":
			return fmt.Errorf("the application ended as %s: %s", s.state, r.advise(strings.TrimSpace(s.failure)))
		case s.state == "PREP":
			r.env.Monitor.SetProgress("waiting for YARN", 0, 0)
		case s.mapped < whole || r.plan.Reducers == 0:
			r.env.Monitor.SetProgress("map", s.mapped, whole)
		default:
			r.env.Monitor.SetProgress("reduce", s.reduced, whole)
		}
		if err := r.checkSkipped(s.counters[engine.SkippedRecords]); err != nil {
			return err
		}
		select {
		case <-time.After(min(max(time.Since(start)/100, minPoll), maxPoll)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// diagnose warns of each attempt that has failed since the last call, and keeps
// the latest one's whole story. The job's fate does not depend on it.
func (r *jobRun) diagnose(ctx context.Context, latest *string) {
	for {
		var attempt, text string
		err := r.jvm.Call(ctx, link.Diagnose, func(reply *link.Reply) {
			if reply.More() {
				attempt, text = reply.Text(), reply.Text()
			}
		})
		if err != nil || attempt == "" {
			return
		}
		*latest = attempt + " failed: " + causeIn(text)
		summary, _, _ := strings.Cut(*latest, "\n")
		r.env.Warnf("%s", summary)
	}
}

var goFailure = lazy.Regexp(`(?s)<marfil>(.*?)</marfil>`)

// causeIn returns Go's own words if an attempt's diagnostics hold them.
func causeIn(diagnostics string) string {
	if match := goFailure().FindStringSubmatch(diagnostics); match != nil {
		diagnostics = match[1]
	}
	diagnostics, _, _ = strings.Cut(diagnostics, "Dump of the process-tree")
	return strings.TrimSpace(diagnostics)
}

// advise adds the cure to a failure that has a well-known one.
func (c *Client) advise(failure string) string {
	mentions := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(strings.ToLower(failure), p) })
	}
	const larger = "-D mapreduce.map.memory.mb and -D mapreduce.reduce.memory.mb"
	switch {
	case mentions("'virtual' memory limit", "beyond virtual memory"):
		return failure + "\nYARN counts the address space that Go and the JVM reserve but do not use. Ask for larger containers with " + larger +
			", or have yarn.nodemanager.vmem-check-enabled switched off."
	case mentions("'physical' memory limit", "beyond physical memory"):
		return failure + "\nAsk for larger containers with " + larger + ", or leave more room for the job's own data with a smaller --memory."
	case mentions("capability required is more than", "greater than maximum allowed allocation"):
		return failure + "\nAsk for smaller containers with " + larger + "."
	case mentions("timed out after"):
		return failure + "\nIf the job's functions are slow rather than stuck, raise -D mapreduce.task.timeout (in milliseconds)."
	case mentions("exec format error", "cannot execute binary"):
		return failure + "\nThe nodes have another processor: build for it, and pass -D " + binaryProperty + " and -D " + archProperty + "."
	case c.dynamic && mentions("glibc", "shared librar", "status 127"):
		return failure + "\nThe job's binary needs a C library that the node lacks: build it with CGO_ENABLED=0."
	}
	return failure
}
