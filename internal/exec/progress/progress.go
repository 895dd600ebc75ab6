// Package progress shows a running job: as a bar on a terminal, and as
// timestamped lines in a log.
package progress

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/marfil/marfil/internal/exec/engine"
)

const (
	refresh = 100 * time.Millisecond
	// logEvery is how often a log gets a line within one phase.
	logEvery    = 5 * time.Second
	barWidth    = 30
	minBarWidth = 5
	clearLine   = "\r\x1b[K"
)

// Display writes one job's messages. It is safe for concurrent use.
type Display struct {
	// Terse gives warnings the form of a command that keeps no log.
	Terse bool

	name     string
	out      io.Writer
	quiet    bool
	terminal *os.File // nil in a log
	started  time.Time
	stop     chan struct{}
	follower sync.WaitGroup

	mu       sync.Mutex
	drawn    bool
	logged   string
	loggedAt time.Time
	// phase has been shown since phaseStart.
	phase      string
	phaseStart time.Time
}

// New returns a Display that, if quiet, prints only warnings.
func New(name string, out io.Writer, quiet bool) *Display {
	d := &Display{name: name, out: out, quiet: quiet, started: time.Now(), stop: make(chan struct{})}
	if IsTerminal(out) {
		d.terminal = out.(*os.File)
	}
	return d
}

// IsTerminal reports whether a bar can be drawn on out.
func IsTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Follow shows the monitor's progress until Stop.
func (d *Display) Follow(monitor *engine.Monitor) {
	if d.quiet {
		return
	}
	if d.terminal == nil {
		d.Note("started")
	}
	d.follower.Go(func() {
		ticker := time.NewTicker(refresh)
		defer ticker.Stop()
		for {
			select {
			case <-d.stop:
				return
			case <-ticker.C:
				d.show(monitor.Progress())
			}
		}
	})
}

// Stop ends Follow, and takes the bar away.
func (d *Display) Stop() {
	close(d.stop)
	d.follower.Wait()
	if d.drawn {
		fmt.Fprint(d.out, clearLine)
	}
}

func (d *Display) show(p engine.Progress) {
	phase := cmp.Or(p.Phase, "plan")
	if p.Stages > 1 {
		phase = fmt.Sprintf("stage %d/%d %s", p.Stage, p.Stages, phase)
		if p.Step != "" && d.terminal == nil {
			phase = fmt.Sprintf("stage %d/%d (%s) %s", p.Stage, p.Stages, p.Step, cmp.Or(p.Phase, "plan"))
		}
	}
	if p.Round > 0 {
		phase = fmt.Sprintf("round %d, %s", p.Round, phase)
	}
	share, percent := 0.0, ""
	if p.Total > 0 {
		share = min(max(float64(p.Done)/float64(p.Total), 0), 1)
		percent = fmt.Sprintf(" %d%%", int(100*share))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if phase != d.phase {
		d.phase, d.phaseStart = phase, time.Now()
	}
	left := timeLeft(time.Since(d.phaseStart), share)
	if d.terminal != nil {
		columns, _, err := term.GetSize(int(d.terminal.Fd()))
		if err != nil || columns < 2 {
			columns = math.MaxInt
		}
		status := fmt.Sprintf("%s%s  %s%s", phase, percent, time.Since(d.started).Round(time.Second), left)
		d.drawn = true
		// A line that wraps could not be drawn over.
		fmt.Fprint(d.out, clearLine, barLine(d.name, share, status, columns-1))
	} else if phase != d.logged && p.Round == 0 || time.Since(d.loggedAt) >= logEvery {
		d.logged, d.loggedAt = phase, time.Now()
		d.line(phase + percent + left)
	}
}

// timeLeft estimates the rest of a phase, once that has run long enough to tell.
func timeLeft(spent time.Duration, share float64) string {
	if spent < 2*time.Second || share < 0.001 || share == 1 {
		return ""
	}
	return fmt.Sprintf(", %s left", time.Duration(float64(spent)*(1-share)/share).Round(time.Second))
}

// barLine fits the progress into width. The bar gives way first, and then the
// name, because a status that is cut would show 5 for 50%.
func barLine(name string, share float64, status string, width int) string {
	size := min(barWidth, width-utf8.RuneCountInString(name+" [] "+status))
	if size < minBarWidth {
		return fmt.Sprintf("%.*s", width, status)
	}
	return fmt.Sprintf("%s [%-*s] %s", name, size, strings.Repeat("=", int(float64(size)*share)), status)
}

func (d *Display) line(message string) {
	prefix := clearLine
	if d.terminal == nil {
		prefix = time.Now().Format(time.RFC3339) + " "
	}
	fmt.Fprintf(d.out, "%s%s: %s\n", prefix, d.name, message)
}

// Note prints a line, unless the display is quiet.
func (d *Display) Note(message string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.quiet {
		d.line(message)
	}
}

// Warn prints a warning.
func (d *Display) Warn(message string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.Terse && d.terminal == nil {
		program, _, _ := strings.Cut(d.name, " ")
		fmt.Fprintf(d.out, "%s: warning: %s\n", program, message)
		return
	}
	d.line("warning: " + message)
}

// Summarise prints the end of a job that succeeded.
func (d *Display) Summarise(counters map[string]int64, skipped bool) {
	if skipped {
		d.Note("the output is finished already, so there is nothing to do")
		return
	}
	names := slices.Clone(engine.BuiltInCounters)
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		if !slices.Contains(engine.BuiltInCounters, name) {
			names = append(names, name)
		}
	}
	var summary strings.Builder
	summary.WriteString("finished in " + time.Since(d.started).Round(time.Millisecond).String())
	for _, name := range names {
		fmt.Fprintf(&summary, "\n  %-24s %12d", name, counters[name])
	}
	d.Note(summary.String())
}
