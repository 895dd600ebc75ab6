package hdfs

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/marfil/marfil/internal/fs/fsext"
)

// A lock is the lease on an empty file that is open for writing. The namenode
// gives it to another client once its holder has been silent for leaseTime. A
// process on the holder's own machine need not wait: ownerAttribute lets it see
// that the holder is dead.
const (
	leaseTime      = time.Minute
	ownerAttribute = "user.marfil.owner"
)

func (f *fileSystem) Lock(ctx context.Context, uri string) (func(), error) {
	return at(ctx, f, "lock", uri, func(t file) (func(), error) { return t.lock(ctx) })
}

func (f file) lock(ctx context.Context) (unlock func(), err error) {
	if _, err = f.create(ctx); errors.Is(err, fs.ErrExist) {
		if f.ownerIsDead() {
			_, _ = f.client.RecoverLease(f.name) // the append shows whether it worked
		}
		_, err = f.append(ctx)
		if errors.Is(err, fs.ErrNotExist) || isException(err, "AlreadyBeingCreatedException") || isException(err, "RecoveryInProgressException") {
			err = fsext.ErrLocked
		}
	}
	if err != nil {
		return nil, err
	}
	if space := processSpace(); space != "" {
		_ = f.client.SetXAttr(f.name, ownerAttribute, space+strconv.Itoa(os.Getpid()))
	}
	// Removing the file ends the lease. If that fails, the process's end does.
	return func() {
		_ = f.run(context.WithoutCancel(ctx), func() error { return f.client.Remove(f.name) })
	}, nil
}

func (f file) ownerIsDead() bool {
	attributes, _ := f.client.GetXAttrs(f.name, ownerAttribute)
	number, sameSpace := strings.CutPrefix(attributes[ownerAttribute], processSpace())
	pid, err := strconv.Atoi(number)
	if processSpace() == "" || !sameSpace || err != nil {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer process.Release() //nolint:errcheck // only a handle
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// processSpace names the machine, boot and container within which a process ID
// means something. It is empty outside Linux.
var processSpace = sync.OnceValue(func() string {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, namespaceErr := os.Readlink("/proc/self/ns/pid")
	if bootErr != nil || namespaceErr != nil {
		return ""
	}
	return strings.TrimSpace(string(boot)) + " " + namespace + " "
})
