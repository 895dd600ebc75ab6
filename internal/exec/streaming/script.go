package streaming

import (
	"bufio"
	"errors"
	"fmt"
	"iter"
	"os"
	"regexp"
	"slices"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/format/lines"
)

// A script is a job's mapper, combiner or reducer, and how records become lines.
type script struct {
	role, command string
	process       process
	files         *shipment
	log           *scriptLog
	userEnv       []string

	valuesOnly                      bool
	inputSeparator, outputSeparator string
	keyFields                       int
	reporterPrefix                  string
}

var javaClass = regexp.MustCompile(`^([a-z]\w*\.){2,}[A-Z][\w$]*$`)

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
		role: role, command: command, files: &b.files, log: b.log, userEnv: b.options.env,
		inputSeparator:  b.conf.String("stream."+side+".input.field.separator", "\t"),
		outputSeparator: b.separator("stream." + side + ".output.field.separator"),
		keyFields:       max(1, b.number("stream.num."+side+".output.key.fields", 1, 0)),
		reporterPrefix:  b.conf.String("stream.stderr.reporter.prefix", "reporter:"),
		process:         process{args: splitCommand(command), env: b.jobEnv, anyStatus: !b.boolean("stream.non.zero.exit.is.failure", true)},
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
	if err != nil && javaClass.MatchString(command) {
		b.note(fmt.Errorf("-%s %s is not supported: it is a Java class", role, command))
	} else if err != nil {
		b.note(fmt.Errorf("-%s: %w", role, err))
	}
	return s
}

// run pipes records through one process, and emits the lines that it prints.
func (s *script) run(t *marfil.Task, records iter.Seq2[string, string], emit func(key, value string) error) (err error) {
	p := s.process
	if p.dir, err = s.files.taskFolder(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(p.dir)) }()
	p.env = slices.Concat(p.env, taskEnvironment(t, s.role != "reducer"), s.userEnv)
	name := fmt.Sprint(s.role, " ", t.Number())
	p.stderr = &stderrReader{prefix: s.reporterPrefix, counters: map[string]int64{}, show: func(line string) { s.log.print(name, line) }}

	err = p.run(t.Context(), func(w *bufio.Writer) { s.write(w, records) }, func(line string) error { return emit(s.split(line)) })
	for counter, n := range p.stderr.counters {
		t.Count(counter, n)
	}
	if err != nil {
		return fmt.Errorf("%s %q: %w%s", s.role, s.command, err, p.stderr.ending())
	}
	return nil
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
