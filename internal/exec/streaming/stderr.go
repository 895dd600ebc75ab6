package streaming

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	longestStderrLine = 2 << 10
	tailLines         = 20
	shownLines        = 1000
)

// A stderrReader takes a script's reporter lines, and keeps the end of the rest.
type stderrReader struct {
	prefix   string
	show     func(line string)
	counters map[string]int64
	tail     []string
	// alive, if set, is called for a reporter line, at most once a second.
	alive     func()
	lastAlive time.Time
}

func (s *stderrReader) read(stderr io.Reader) {
	r := bufio.NewReaderSize(stderr, 64<<10)
	for {
		start, more, err := r.ReadLine()
		if err != nil {
			return
		}
		line := string(start[:min(len(start), longestStderrLine)])
		if len(start) > len(line) {
			line += "…"
		}
		for more && err == nil {
			_, more, err = r.ReadLine()
		}
		s.take(line)
	}
}

func (s *stderrReader) take(line string) {
	if report, ok := strings.CutPrefix(line, s.prefix); ok {
		if s.alive != nil && time.Since(s.lastAlive) > time.Second {
			s.lastAlive = time.Now()
			s.alive()
		}
		if status, ok := strings.CutPrefix(report, "status:"); ok {
			s.show("status: " + strings.TrimSpace(status))
			return
		}
		if counter, ok := strings.CutPrefix(report, "counter:"); ok && s.count(counter) {
			return
		}
		line = "cannot parse the reporter line: " + line
	}
	s.show(line)
	s.tail = append(s.tail[max(0, len(s.tail)+1-tailLines):], line)
}

// count takes GROUP,COUNTER,AMOUNT.
func (s *stderrReader) count(text string) bool {
	fields := strings.Split(strings.TrimSpace(text), ",")
	if len(fields) != 3 {
		return false
	}
	amount, err := strconv.ParseInt(fields[2], 10, 64)
	if err == nil {
		s.counters[fields[0]+": "+fields[1]] += amount
	}
	return err == nil
}

// ending is what to add to the script's error.
func (s *stderrReader) ending() string {
	if len(s.tail) == 0 {
		return ""
	}
	return "\nits stderr ended with:\n  " + strings.Join(s.tail, "\n  ")
}

// A scriptLog shows the start of what a job's scripts print on stderr.
type scriptLog struct {
	mu    sync.Mutex
	w     io.Writer
	lines int64
}

func (l *scriptLog) print(task, line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lines++; l.lines <= shownLines {
		fmt.Fprintf(l.w, "%s: %s\n", task, line)
	} else if l.lines == shownLines+1 {
		fmt.Fprintln(l.w, "no more of the scripts' stderr will be shown, unless one fails")
	}
}
