package yarn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/marfil/marfil/internal/exec/yarn/link"
)

// stopTime is how long the JVM gets to kill a job and end.
const stopTime = time.Minute

// jvm is the shim's Submitter, running beside the submitting process.
type jvm struct {
	*link.Link
	cmd      *exec.Cmd
	requests *os.File
	log      string
	exited   chan struct{}
}

func startJVM(hadoop, jar, scratch string) (*jvm, error) {
	j := &jvm{cmd: exec.Command(hadoop, "jar", jar, "marfil.Submitter"), log: filepath.Join(scratch, "hadoop.log"), exited: make(chan struct{})}
	if err := ignoreTerminal(j.cmd); err != nil {
		return nil, err
	}
	j.cmd.Env = withClientOptions(lightJVM)
	log, logErr := os.Create(j.log)
	theirIn, requests, inErr := os.Pipe()
	replies, theirOut, outErr := os.Pipe()
	defer closeAll(log, theirIn, theirOut)
	j.cmd.Stdout, j.cmd.Stderr, j.cmd.ExtraFiles = log, log, []*os.File{theirIn, theirOut}
	err := errors.Join(logErr, inErr, outErr)
	if err == nil {
		err = j.cmd.Start()
	}
	if err != nil {
		closeAll(requests, replies)
		return nil, fmt.Errorf("start %s: %w", hadoop, err)
	}
	j.Link, j.requests = link.New(replies, requests), requests
	go func() {
		_ = j.cmd.Wait() // its log says more than its status
		closeAll(replies)
		close(j.exited)
	}()
	return j, nil
}

// withClientOptions returns an environment in which the hadoop command's JVM gets
// the options, before the user's own.
func withClientOptions(options string) []string {
	const variable = "HADOOP_CLIENT_OPTS"
	return append(os.Environ(), variable+"="+options+" "+os.Getenv(variable))
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// get returns a property of Hadoop's configuration, or "".
func (j *jvm) get(ctx context.Context, name string) (value string, err error) {
	err = j.Call(ctx, link.Get, func(r *link.Reply) { value = r.Text() }, name)
	return value, err
}

// explain adds the end of the JVM's log to an error that its death caused.
func (j *jvm) explain(err error) error {
	const shown = 2000
	if !errors.Is(err, link.ErrClosed) {
		return err
	}
	log, _ := os.ReadFile(j.log)
	return fmt.Errorf("%w; the hadoop command's output ends:\n%s", err, bytes.TrimSpace(log[max(0, len(log)-shown):]))
}

// stop closes the link, at which the JVM kills any running job and ends.
func (j *jvm) stop() {
	closeAll(j.requests)
	select {
	case <-j.exited:
	case <-time.After(stopTime):
		_ = j.cmd.Process.Kill()
		<-j.exited
	}
}
