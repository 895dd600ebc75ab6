package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// Witness notes what side inputs learn of the file system. They are not part of a
// job's graph, so this is how a resumed run can tell whether they have changed. A
// nil *Witness notes nothing.
type Witness struct {
	mu   sync.Mutex
	seen map[string]string // by question
}

const (
	statQuestion = "stat "
	listQuestion = "list "
)

// Add takes in what another has seen.
func (w *Witness) Add(seen map[string]string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.seen == nil {
		w.seen = map[string]string{}
	}
	for question, answer := range seen {
		if earlier, ok := w.seen[question]; ok && earlier != answer {
			answer = unversioned
		}
		w.seen[question] = answer
	}
}

// Seen returns what has been noted.
func (w *Witness) Seen() map[string]string {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.seen)
}

func (w *Witness) noteSplits(splits []task.Split) {
	for _, split := range splits {
		if split.Version == "" {
			w.Add(map[string]string{unversioned: unversioned})
		}
	}
}

func (w *Witness) watch(fsys storage.FileSystem) storage.FileSystem { return watched{fsys, w} }

type watched struct {
	storage.FileSystem
	witness *Witness
}

func (w watched) Stat(ctx context.Context, path string) (storage.Info, error) {
	info, err := w.FileSystem.Stat(ctx, path)
	w.witness.Add(map[string]string{statQuestion + path: answer(err, info)})
	return info, err
}

func (w watched) List(ctx context.Context, dir string) ([]storage.Info, error) {
	infos, err := w.FileSystem.List(ctx, dir)
	w.witness.Add(map[string]string{listQuestion + dir: answer(err, infos...)})
	return infos, err
}

func answer(err error, infos ...storage.Info) string {
	if err != nil {
		return "error"
	}
	sum := sha256.New()
	for _, info := range infos {
		switch name := storage.Base(info.Path); {
		case strings.HasPrefix(name, ".") && len(infos) > 1:
		case info.Dir:
			fmt.Fprintf(sum, "%q\n", name)
		default:
			fmt.Fprintf(sum, "%q %d %q\n", name, info.Size, info.Version)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// stillSeen asks the same questions again.
func stillSeen(ctx context.Context, fsys storage.FileSystem, seen map[string]string) bool {
	again := watched{fsys, new(Witness)}
	for question := range seen {
		// The answers, errors too, are compared below.
		if path, ok := strings.CutPrefix(question, statQuestion); ok {
			_, _ = again.Stat(ctx, path)
		} else if dir, ok := strings.CutPrefix(question, listQuestion); ok {
			_, _ = again.List(ctx, dir)
		}
	}
	return maps.Equal(again.witness.seen, seen)
}
