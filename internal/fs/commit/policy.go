package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
)

// ErrFinished means that the policy Skip found a finished output.
var ErrFinished = errors.New("the output is already finished")

// Policy says what to do about an output that exists. A *Policy is a flag value.
type Policy int

// The policies.
const (
	// Fail refuses the output, with an error that matches fs.ErrExist.
	Fail Policy = iota
	// Skip reports ErrFinished for a finished output, and refuses any other.
	Skip
	// Replace removes the old output once the new one has committed.
	Replace
)

var policyNames = []string{"fail", "skip", "replace"}

// String returns the policy's name on the command line.
func (p Policy) String() string { return policyNames[p] }

// Set reads a policy's name.
func (p *Policy) Set(name string) error {
	i := slices.Index(policyNames, strings.ToLower(name))
	if i < 0 {
		return errors.New("must be fail, skip or replace")
	}
	*p = Policy(i)
	return nil
}

// Type names the flag's values in help texts.
func (Policy) Type() string { return strings.Join(policyNames, "|") }

// Options says how an output is committed.
type Options struct {
	// IfExists is what to do about an existing output; the default is Fail.
	IfExists Policy
	// NoSync gives up safety from power loss, for speed.
	NoSync bool
	// NoMarker leaves the Marker out of a folder, which then counts as finished
	// if it holds anything, and as missing if it does not.
	NoMarker bool
}

// target is the place of an output.
type target struct {
	fsys  storage.FileSystem
	path  string
	isDir bool
	Options
}

// normalize drops a folder's trailing separator, and refuses a path that has no
// name of its own to be renamed to.
func (t *target) normalize() error {
	switch base := storage.Base(t.path); {
	case t.path == "":
		return errors.New("the output's path is empty")
	case t.path == "-":
		return errors.New("this output cannot go to standard output; write ./- for a path of that name")
	case base == "" || base == "." || base == "..":
		return fmt.Errorf("%s cannot be an output: name a new file or folder in it", t.path)
	case !t.isDir && !strings.HasSuffix(t.path, base):
		return fmt.Errorf("the output is one file, but %s names a folder", t.path)
	default:
		t.path = t.path[:strings.LastIndex(t.path, base)+len(base)]
		return nil
	}
}

func (t *target) marked() bool { return t.isDir && !t.NoMarker }

// existsError refuses an output that exists.
type existsError struct{ path, advice string }

func (e existsError) Error() string { return "output " + e.path + " already exists" + e.advice }

func (existsError) Is(target error) bool { return target == fs.ErrExist }

func (t *target) lostRace() error {
	return existsError{t.path, ": another run wrote it in the meantime"}
}

// check applies the policy to what is at the target now.
func (t *target) check(ctx context.Context) error {
	info, err := t.fsys.Stat(ctx, t.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Dir && !t.isDir:
		return existsError{t.path, " as a folder, but this output is a file"}
	case !info.Dir && t.isDir:
		return existsError{t.path, " as a file, but this output is a folder"}
	case t.IfExists == Replace, t.isVacant(ctx):
		return nil
	case t.IfExists == Fail:
		return existsError{t.path, "; remove it, or pass --if-exists skip or --if-exists replace"}
	case !t.marked():
		return ErrFinished
	}
	finished, err := exists(ctx, t.fsys, storage.Join(t.path, Marker))
	if err != nil {
		return err
	}
	if !finished {
		return existsError{t.path, " but has no " + Marker + ", so it is not finished; remove it, or pass --if-exists replace"}
	}
	return ErrFinished
}

func (t *target) isVacant(ctx context.Context) bool {
	if !t.isDir || t.marked() {
		return false
	}
	entries, err := t.fsys.List(ctx, t.path)
	return err == nil && len(entries) == 0
}

func exists(ctx context.Context, fsys storage.FileSystem, path string) (bool, error) {
	_, err := fsys.Stat(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// removeChecksum deletes the companion that Hadoop keeps beside a local file,
// since it refuses a file that does not match.
func (t *target) removeChecksum(ctx context.Context) error {
	crc, possible := fsext.ChecksumName(storage.Base(t.path))
	if t.isDir || !fsext.IsLocal(t.path) || !possible {
		return nil
	}
	return storage.Remove(ctx, t.fsys, storage.Join(storage.Dir(t.path), crc))
}
