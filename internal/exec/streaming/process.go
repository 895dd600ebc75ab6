package streaming

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/format/lines"
)

const (
	// inputBuffer is Streaming's, so that a script can leave as much unread.
	inputBuffer = 128 << 10
	// lingering is how long a pipe may stay open and silent after its script has ended.
	lingering = 3 * time.Second
)

// A process is one run of a script.
type process struct {
	path      string
	args, env []string
	dir       string
	// anyStatus makes a success of every exit status.
	anyStatus bool
	lines     lines.Settings
	stderr    *stderrReader
}

// run starts the script, has feed write its input, and gives each line that it
// prints to take. Only take is called on the caller's goroutine. Whatever
// fails, no process and no goroutine is left.
func (p *process) run(parent context.Context, feed func(*bufio.Writer), take func(line string) error) error {
	ctx, stop := context.WithCancel(parent)
	defer stop()
	child, err := p.start(ctx, p.path, p.args)
	if errors.Is(err, syscall.ENOEXEC) { // Java too gives a script with no #! line to the shell.
		child, err = p.start(ctx, "/bin/sh", append([]string{"sh", p.path}, p.args[1:]...))
	}
	if err != nil {
		return err
	}

	var feedErr, exitErr error
	var helpers sync.WaitGroup
	drained := make(chan struct{})
	helpers.Go(func() { feedErr = writeInput(child.stdin, feed) })
	helpers.Go(func() { p.stderr.read(child.stderr) })
	helpers.Go(func() {
		exitErr = child.Wait()
		child.stdout.scriptEnded()
		child.stderr.scriptEnded()
		<-drained
		killFamily(child.Process)
	})
	readErr := parallel.Guard(func() error { return p.readOutput(ctx, child.stdout, take) })
	if readErr != nil {
		stop()
	}
	close(drained)
	helpers.Wait()

	// A script that we stopped is not to blame for its exit status.
	if p.anyStatus || readErr != nil && !errors.Is(readErr, errLingers) {
		exitErr = nil
	}
	return cmp.Or(context.Cause(parent), exitErr, readErr, feedErr, child.stdout.Close(), child.stderr.Close())
}

type child struct {
	*exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr *outputPipe
}

func (p *process) start(ctx context.Context, path string, args []string) (child, error) {
	c := child{Cmd: exec.CommandContext(ctx, path)}
	c.Args, c.Env, c.Dir, c.SysProcAttr = args, p.env, p.dir, newFamily()
	c.Cancel = func() error {
		killFamily(c.Process)
		return nil
	}
	// Our own pipes, as Wait would close those of StdoutPipe with output unread.
	outReader, outWriter, outErr := os.Pipe()
	errReader, errWriter, errErr := os.Pipe()
	err := cmp.Or(outErr, errErr)
	if err == nil {
		c.Stdout, c.Stderr = outWriter, errWriter
		c.stdout, c.stderr = &outputPipe{File: outReader}, &outputPipe{File: errReader}
		c.stdin, err = c.StdinPipe()
	}
	if err == nil {
		err = c.Start()
	}
	_, _ = outWriter.Close(), errWriter.Close()
	if err != nil {
		_, _ = outReader.Close(), errReader.Close()
	}
	return c, err
}

var (
	errUnread  = errors.New("it ended without reading all of its input; if it is meant to, end it with `cat >/dev/null`")
	errLingers = errors.New("it ended, but a process that it started still holds its output open")
)

func writeInput(stdin io.WriteCloser, feed func(*bufio.Writer)) error {
	w := bufio.NewWriterSize(stdin, inputBuffer)
	err := parallel.Guard(func() error {
		feed(w)
		return nil
	})
	if _, broken := w.Write(nil); broken != nil {
		err = errUnread
	}
	// As in Hadoop, the last buffer may go unread: a pipe would hide that anyway.
	_, _ = w.Flush(), stdin.Close()
	return err
}

func (p *process) readOutput(ctx context.Context, stdout io.Reader, take func(line string) error) error {
	// Hadoop drops a byte order mark from the first line of a file, but not of a
	// command's output. So the scanner gets another first line.
	scanner := p.lines.NewScanner(ctx, "its output", io.MultiReader(strings.NewReader("\n"), stdout))
	if _, _, err := scanner.Next(); err != nil {
		return err
	}
	for {
		line, _, err := scanner.Next()
		if err == nil {
			err = take(line)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// An outputPipe does not wait for ever for a script's background processes.
type outputPipe struct {
	*os.File
	ended atomic.Bool
}

func (p *outputPipe) scriptEnded() {
	p.ended.Store(true)
	p.extendDeadline()
}

func (p *outputPipe) extendDeadline() {
	_ = p.SetReadDeadline(time.Now().Add(lingering)) // Windows has none for pipes.
}

func (p *outputPipe) Read(b []byte) (int, error) {
	if p.ended.Load() {
		p.extendDeadline()
	}
	n, err := p.File.Read(b)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = errLingers
	}
	return n, err
}
