package convert

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/detect"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// ledgerName is the file in a mirror that says which version of its source each output is of.
const ledgerName = "_mirrored.json"

// ledger only saves work: an output that it lacks is read, and compared with its source.
type ledger struct {
	fsys storage.FileSystem
	dir  string

	mu      sync.Mutex
	entries map[string]versions
	changed bool
}

type versions struct{ Source, Output string }

func versionOf(info storage.Info) string { return fmt.Sprint(info.Size, " ", info.Version) }

func readLedger(ctx context.Context, fsys storage.FileSystem, dir string) (*ledger, error) {
	l := &ledger{fsys: fsys, dir: dir}
	file, err := fsys.Open(ctx, storage.Join(dir, ledgerName))
	if err == nil {
		if json.NewDecoder(file).Decode(&l.entries) != nil {
			clear(l.entries)
		}
		err = file.Close()
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if l.entries == nil {
		l.entries = map[string]versions{}
	}
	return l, err
}

// key is escaped, since JSON would change a name that is not UTF-8.
func (l *ledger) key(out string) string {
	return (&url.URL{Path: strings.Join(format.Below(l.dir, out), "/")}).EscapedPath()
}

func (l *ledger) find(out string) (versions, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry, found := l.entries[l.key(out)]
	return entry, found
}

func (l *ledger) note(ctx context.Context, source storage.Info, out string) {
	info, err := l.fsys.Stat(ctx, out)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		l.entries[l.key(out)], l.changed = versions{versionOf(source), versionOf(info)}, true
	}
}

func (l *ledger) save(ctx context.Context, options commit.Options) error {
	if !l.changed {
		return nil
	}
	file, err := commit.BeginFile(ctx, l.fsys, storage.Join(l.dir, ledgerName), commit.Options{IfExists: commit.Replace, NoSync: options.NoSync})
	if err != nil {
		return err
	}
	if err = json.NewEncoder(file).Encode(l.entries); err == nil {
		err = file.Commit(ctx)
	}
	return cmp.Or(err, file.Abort(ctx))
}

// judge returns Replace for an output of ours that is out of date or damaged, and
// otherwise Skip. A wrong one that the ledger lacks may be another's, so it is an error.
func (p *plan) judge(ctx context.Context, env *task.Env, in detect.File, out string, book *ledger) (commit.Policy, error) {
	info, err := env.FS.Stat(ctx, out)
	entry, ours := book.find(out)
	switch {
	case err != nil || info.Dir: // committing tells of any fault
		return commit.Skip, nil
	case entry == versions{versionOf(in.Info), versionOf(info)}:
		return commit.Skip, nil
	case ours:
		return commit.Replace, nil
	}
	var lines lineCounter
	want, err := p.fill(ctx, env, in, nil, &lines)
	if err != nil {
		return commit.Skip, err
	} else if p.To.Text {
		want = int64(lines)
	}
	got, err := p.count(ctx, env, info)
	if err == nil && got != want {
		err = fmt.Errorf("%s has %d records or lines, but %s now makes %d", out, got, in.Path, want)
	}
	if err != nil {
		return commit.Skip, fmt.Errorf("%w; the output is damaged or out of date, so remove it to have it converted again", err)
	}
	book.note(ctx, in.Info, out)
	return commit.Skip, nil
}

// count reads an output, and returns its records or, if it is text, its lines.
func (p *plan) count(ctx context.Context, env *task.Env, info storage.Info) (int64, error) {
	file := format.File{Info: info}
	if p.To.Text {
		text, err := detect.File{File: file}.OpenText(ctx, env)
		if err != nil {
			return 0, err
		}
		var lines lineCounter
		_, err = io.Copy(&lines, text)
		return int64(lines), file.Wrap(cmp.Or(err, text.Close()))
	}
	source, err := p.To.Open(ctx, env, file)
	if err != nil {
		return 0, err
	}
	count, err := records.Drain(ctx, source, file, true)
	return count, cmp.Or(err, source.Close())
}

type lineCounter int64

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte{'\n'}))
	return len(p), nil
}
