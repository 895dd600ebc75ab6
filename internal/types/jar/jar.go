// Package jar derives a Writable class's schema from its class files. It follows
// the bytecode of readFields symbolically, and runs nothing.
package jar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	cf "github.com/marfil/marfil/internal/types/jar/classfile"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
)

// ErrMissing is the cause when a class is in none of the jars.
var ErrMissing = errors.New("it is in none of the jars")

// Set is a class path. It may be used concurrently, and holds no file open between calls.
type Set struct {
	mu    sync.Mutex
	path  *classPath
	flows map[*cf.Member]*flow
}

// Open indexes jars, class files and folders of either, named by paths or globs.
func Open(ctx context.Context, fsys storage.FileSystem, patterns []string) (*Set, error) {
	path, err := newClassPath(ctx, fsys, patterns)
	if err != nil {
		return nil, err
	}
	return &Set{path: path, flows: map[*cf.Member]*flow{}}, nil
}

func (s *Set) begin() (end func()) {
	s.mu.Lock()
	return func() {
		s.path.release()
		s.mu.Unlock()
	}
}

func (s *Set) newSession() *session {
	return &session{classPath: s.path, flows: s.flows, allowed: maxSessionSteps, types: map[entry]string{}, shared: map[*cf.Member]bool{}, tiresome: map[*cf.Member]bool{}}
}

// Layout returns the layout of a class, which is named as in a file's header.
func (s *Set) Layout(class string) (*shape.Type, error) {
	defer s.begin()()
	return s.newSession().layout(slashed(class))
}

func (s *session) layout(class string) (*shape.Type, error) {
	var schema *shape.Schema
	err := ErrMissing
	if s.find(class) != nil || hadoopLayouts[class] != nil {
		schema, err = s.schema(class)
	} else if s.fault != nil {
		err = s.fault
	}
	if err != nil {
		return nil, fmt.Errorf("class %s: %w", dotted(class), err)
	}
	return schema.Root(), nil
}

// The search for the classes that a value might name is bounded.
const (
	maxScanned      = 1000
	maxBindingSteps = 400_000
	maxBindingText  = 64 << 10
)

// Schema is Layout with bindings for the classes that the values may name, as far
// as they are of the same project. So a stored schema does without the jar.
func (s *Set) Schema(class string) (*shape.Schema, error) {
	defer s.begin()()
	first := s.newSession()
	root, err := first.layout(slashed(class))
	if err != nil || !root.Contains(func(t *shape.Type) bool { return t.Kind == shape.Any }) {
		return shape.New(root), err
	}
	var bindings []shape.Binding
	allowed, room := maxBindingSteps, maxBindingText
	for _, name := range first.candidates(slashed(class)) {
		next := s.newSession()
		next.allowed = min(allowed, maxBindingSteps/4)
		if t, err := next.layout(name); err == nil && next.work <= next.allowed && len(t.String()) < room {
			bindings, room = append(bindings, shape.Binding{Classes: []string{dotted(name)}, Type: t}), room-len(t.String())-len(name)
		}
		if allowed -= next.work; allowed <= 0 {
			break
		}
	}
	return shape.New(root, bindings...), nil
}

// candidates returns the Writables under the first three levels of a class's package,
// the nearest first. If some have a type that the code expects, it returns only those.
func (s *session) candidates(class string) []string {
	levels := strings.SplitAfter(class, "/")
	names := s.under(strings.Join(levels[:min(3, len(levels)-1)], ""))
	distance := func(name string) (n int) {
		for n < len(levels) && !strings.HasPrefix(name, strings.Join(levels[:len(levels)-1-n], "")) {
			n++
		}
		return n
	}
	names = slices.DeleteFunc(names, func(name string) bool { return unicode.IsDigit(rune(simpleName(name)[0])) })
	slices.SortStableFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	var expected, others []string
	for _, name := range names[:min(len(names), maxScanned)] {
		if !s.isConcrete(name) || !s.isWritable(name) {
			continue
		}
		if above, _ := s.ancestors(name); slices.ContainsFunc(s.bounds, func(b string) bool { return slices.Contains(above, b) }) {
			expected = append(expected, name)
		} else {
			others = append(others, name)
		}
	}
	if len(expected) > 0 {
		return expected
	}
	return others
}

func (s *session) isWritable(class string) bool {
	method, outside := s.method(class, "readFields", readFieldsDesc)
	return s.find(class) != nil && (method != nil || hadoopLayouts[outside] != nil || outside == genericWritable)
}

// Has reports whether a class is in the jars, or is one of Hadoop's that need none.
func (s *Set) Has(class string) bool {
	defer s.begin()()
	name := slashed(class)
	return hadoopLayouts[name] != nil || walk(s.path.sources, func(in *source) bool { return in.files[name] != nil })
}
