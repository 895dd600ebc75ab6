package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/marfil/marfil/internal/fs/fsext"
)

// retryPause is the time between tries of a call that found no active namenode.
const retryPause = 500 * time.Millisecond

// clusters holds the connections, which last as long as the process.
type clusters struct {
	mu     sync.Mutex
	byName map[string]*cluster
}

// cluster is a connection to the namenodes of one name service.
type cluster struct {
	client *hdfs.Client
	settings

	mu                        sync.Mutex
	firstFailure, lastFailure time.Time // of the current outage
}

func (cs *clusters) get(ctx context.Context, authority string) (*cluster, error) {
	// A program may point its environment at another cluster between jobs.
	id := authority
	for _, name := range []string{"HADOOP_CONF_DIR", "HADOOP_USER_NAME", "KRB5CCNAME", "KRB5_CLIENT_KTNAME", "KRB5KEYTAB", "KRB5PRINCIPAL"} {
		id += "\x00" + os.Getenv(name)
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c, ok := cs.byName[id]; ok {
		return c, nil
	}
	c, err := connect(ctx, authority)
	if err != nil {
		return nil, err
	}
	if cs.byName == nil {
		cs.byName = map[string]*cluster{}
	}
	cs.byName[id] = c
	return c, nil
}

func connect(ctx context.Context, authority string) (*cluster, error) {
	s, err := loadSettings(authority)
	if err != nil {
		return nil, err
	}
	c := &cluster{settings: s}
	c.client, err = interruptible(ctx, func() (*hdfs.Client, error) { return hdfs.NewClient(s.options) })
	if err != nil {
		return nil, fmt.Errorf("connect to %s%s: %w", strings.Join(s.options.Addresses, ", "), s.hint, err)
	}
	// The client caches these without a lock, so fetch them before it is shared.
	defaults, err := call(ctx, c, c.client.ServerDefaults)
	if err != nil {
		go c.client.Close() //nolint:errcheck // it waits for any call that is stuck
		return nil, err
	}
	c.blockSize = cmp.Or(c.blockSize, defaults.BlockSize)
	c.replication = cmp.Or(c.replication, defaults.Replication)
	return c, nil
}

// interruptible leaves op running if ctx ends first: the client takes no context.
func interruptible[T any](ctx context.Context, op func() (T, error)) (zero T, _ error) {
	if ctx.Err() != nil {
		return zero, context.Cause(ctx)
	}
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = op()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}

// call repeats op while the namenodes may be failing over. The client itself
// only tries each once, and not at all after a lost reply.
func call[T any](ctx context.Context, c *cluster, op func() (T, error)) (T, error) {
	for {
		result, err := interruptible(ctx, op)
		if ctx.Err() != nil || !c.worthRetrying(err) {
			return result, err
		}
		if err := fsext.Sleep(ctx, retryPause); err != nil {
			return result, err
		}
	}
}

// run is call for an operation without a result.
func (c *cluster) run(ctx context.Context, op func() error) error {
	_, err := call(ctx, c, func() (struct{}, error) { return struct{}{}, op() })
	return err
}

// worthRetrying gives all calls one span of patience per outage, so that the
// clean-up after a failure does not wait again at each step.
func (c *cluster) worthRetrying(err error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !mayPass(err) {
		c.firstFailure = time.Time{}
		return false
	}
	if c.firstFailure.IsZero() || time.Since(c.lastFailure) > c.patience+2*c.silenceLimit {
		c.firstFailure = time.Now()
	}
	c.lastFailure = time.Now()
	return time.Since(c.firstFailure) < c.patience
}

// remoteError is a Java exception from a server.
type remoteError interface {
	error
	hdfs.Error
}

// mayPass tells an outage from an answer.
func mayPass(err error) bool {
	if remote, ok := errors.AsType[remoteError](err); ok {
		return strings.HasSuffix(remote.Exception(), ".RetriableException") // starting up, or in safe mode
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return true
	}
	// The client keeps only the text of the reasons why it found no namenode.
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		err != nil && strings.Contains(err.Error(), "no available namenodes")
}

func isException(err error, name string) bool {
	remote, ok := errors.AsType[remoteError](err)
	return ok && strings.HasSuffix(remote.Exception(), "."+name)
}

// explain drops the client's own mention of the path, and puts in what the
// namenode said, which the client leaves out.
func explain(err error) error {
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapper may say more
		err = inner.Err
	}
	if isException(err, "ParentNotDirectoryException") {
		return syscall.ENOTDIR
	}
	if strings.Contains(err.Error(), "unexpected key size from KMS") {
		return fmt.Errorf("%w: an encryption zone whose key has more than 128 bits; run the job with --cluster yarn", errors.ErrUnsupported)
	}
	if remote, ok := errors.AsType[remoteError](err); ok {
		message, _, _ := strings.Cut(remote.Message(), "\n")
		return fmt.Errorf("%s (%s)", message, remote.Exception()[strings.LastIndex(remote.Exception(), ".")+1:])
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		// Not wrapped: this must not pass for the end of a file.
		return errors.New("the server closed the connection: " + err.Error())
	}
	return err
}
