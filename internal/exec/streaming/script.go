package streaming

import (
	"bufio"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/exec/yarn"
	"github.com/marfil/marfil/internal/format/lines"
)

// A script is a job's mapper, combiner or reducer, and how records become lines.
type script struct {
	role, command string
	process       process
	files         *shipment
	log           *scriptLog
	environment   *environment

	valuesOnly                      bool
	inputSeparator, outputSeparator string
	keyFields                       int
	reporterPrefix                  string
}

var javaClass = lazy.Regexp(`^([a-z]\w*\.){2,}[A-Z][\w$]*$`)

// script returns nil for no command, and for the Java class that changes nothing.
func (b *builder) script(role, command, identity string) *script {
	if command == "" || simpleName(command) == identity {
		return nil
	}
	side := "reduce"
	if role == "mapper" {
		side = "map"
	}
	s := &script{
		role: role, command: command, files: &b.files, log: b.log, environment: b.environment,
		inputSeparator:  b.conf.String("stream."+side+".input.field.separator", "\t"),
		outputSeparator: b.separator("stream." + side + ".output.field.separator"),
		keyFields:       max(1, b.number("stream.num."+side+".output.key.fields", 1, 0)),
		reporterPrefix:  b.conf.String("stream.stderr.reporter.prefix", "reporter:"),
		process:         process{args: splitCommand(command), anyStatus: !b.boolean("stream.non.zero.exit.is.failure", true)},
	}
	// The input's delimiter and encoding do not apply to a script's output.
	var err error
	s.process.lines, err = lines.ReadSettings(nil)
	b.note(err)
	s.process.lines.MaxSize, err = lines.MaxRecordSize(b.conf)
	b.note(err)

	if len(s.process.args) == 0 {
		b.note(fmt.Errorf("-%s names no program", role))
		return s
	}
	s.process.path, err = b.files.find(s.process.args[0])
	switch {
	case err != nil && javaClass().MatchString(command):
		b.note(fmt.Errorf("-%s %s is not supported: it is a Java class", role, command))
	case b.files.travels && errors.Is(err, exec.ErrNotFound): // the nodes may have it
	case err != nil:
		b.note(fmt.Errorf("-%s: %w", role, err))
	}
	return s
}

// run pipes records through one process, and emits the lines that it prints.
func (s *script) run(t *marfil.Task, records iter.Seq2[string, string], emit func(key, value string) error) error {
	counters, err := s.pipe(t, records, s.shower(t), func(line string) error { return emit(s.split(line)) })
	count(t, counters)
	return err
}

func count(t *marfil.Task, counters map[string]int64) {
	for name, n := range counters {
		t.Count(name, n)
	}
}

// shower returns what prints a line of the script's stderr.
func (s *script) shower(t *marfil.Task) func(line string) {
	name := fmt.Sprint(s.role, " ", t.Number())
	return func(line string) { s.log.print(name, line) }
}

// pipe gives the lines of one process's stderr to show and those of its stdout to
// take, and returns the counters that it reported.
func (s *script) pipe(t *marfil.Task, records iter.Seq2[string, string], show func(string), take func(string) error) (_ map[string]int64, err error) {
	p := s.process
	if p.dir, err = s.files.taskFolder(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(p.dir)) }()
	p.env = s.environment.ofTask(t, s.role != "reducer")
	p.stderr = &stderrReader{prefix: s.reporterPrefix, counters: map[string]int64{}, show: show}
	if attempt := yarn.Current(); attempt != nil {
		p.stderr.alive = func() { attempt.Alive(t.Context()) }
	}
	if err = p.run(t.Context(), func(w *bufio.Writer) { s.write(w, records) }, take); err != nil {
		err = fmt.Errorf("%s %q: %w%s", s.role, s.command, err, p.stderr.ending())
	}
	return p.stderr.counters, err
}

// write stops at the first error, which w remembers.
func (s *script) write(w *bufio.Writer, records iter.Seq2[string, string]) {
	for key, value := range records {
		line := w.AvailableBuffer()
		if !s.valuesOnly {
			line = append(append(line, key...), s.inputSeparator...)
		}
		if _, err := w.Write(append(append(line, value...), '\n')); err != nil {
			return
		}
	}
}

// split takes a line with too few fields for a key with no value.
func (s *script) split(line string) (key, value string) {
	start := fieldStart(line, s.outputSeparator, s.keyFields+1)
	if start < 0 {
		return line, ""
	}
	return line[:start-len(s.outputSeparator)], line[start:]
}

// into is what run takes to emit records as they are.
func into(out *emitter) func(key, value string) error {
	return func(key, value string) error {
		out.Emit(key, value)
		return nil
	}
}
