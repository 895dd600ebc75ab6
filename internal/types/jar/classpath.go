package jar

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/flate"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/types/jar/classfile"
	"github.com/marfil/marfil/storage"
)

// Jars come from anywhere, so what they expand to is bounded.
const (
	maxClassSize  = 16 << 20
	maxNestedSize = 1 << 30 // of all compressed jars inside jars
	maxJarNesting = 2
	maxFolderSize = 200_000
)

const blockSize = 64 << 10

// source is a jar, or a folder of classes.
type source struct {
	name string
	// index fills files, when a class is first looked for here.
	index func(*source) error
	files map[string]func() (io.ReadCloser, error)
	inner []*source
	err   error
}

// classPath finds classes. It is for one goroutine.
type classPath struct {
	ctx     context.Context //nolint:containedctx // classes are read on demand, from behind io.ReaderAt
	fs      storage.FileSystem
	sources []*source
	mu      sync.Mutex // of open, while sources load
	open    []*lazyFile
	nested  atomic.Int64
	classes map[string]*classfile.Class
	// fault is the first failure to read a jar or a class.
	fault error
}

func newClassPath(ctx context.Context, fsys storage.FileSystem, patterns []string) (*classPath, error) {
	p := &classPath{ctx: context.WithoutCancel(ctx), fs: fsys, classes: map[string]*classfile.Class{}}
	defer p.release()
	for _, pattern := range patterns {
		matches, err := storage.Glob(ctx, fsys, pattern)
		if err != nil {
			return nil, err
		}
		for _, info := range matches {
			if len(matches) > 1 && !info.Dir && !isArchive(info.Path) && !strings.HasSuffix(info.Path, ".class") {
				continue // as for lib/*
			}
			s := p.sourceOf(info)
			if s.load(); s.err != nil {
				return nil, s.err
			}
			p.sources = append(p.sources, s)
		}
	}
	return p, nil
}

func isArchive(name string) bool {
	return slices.Contains([]string{".jar", ".job", ".war"}, strings.ToLower(path.Ext(name)))
}

func (p *classPath) sourceOf(info storage.Info) *source {
	return &source{name: info.Path, index: func(s *source) error {
		switch {
		case info.Dir:
			return p.indexFolder(s, info.Path, "", new(maxFolderSize))
		case strings.HasSuffix(info.Path, ".class"):
			c, err := readClass(p.opener(info.Path))
			if err == nil {
				s.files[c.Name] = p.opener(info.Path)
			}
			return err
		}
		file := &lazyFile{path: p, name: info.Path}
		p.mu.Lock()
		p.open = append(p.open, file)
		p.mu.Unlock()
		return p.indexJar(s, file, info.Size, 0)
	}}
}

func (p *classPath) opener(name string) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return p.fs.Open(p.ctx, name) }
}

func (s *source) load() {
	if s.files == nil {
		s.files = map[string]func() (io.ReadCloser, error){}
		if err := s.index(s); err != nil {
			s.err = fmt.Errorf("%s: %w", s.name, err)
		}
	}
}

// add notes a file if it is a class. Job jars and web archives keep theirs under classes/.
func (s *source) add(name string, open func() (io.ReadCloser, error)) {
	class, ok := strings.CutSuffix(name, ".class")
	if !ok {
		return
	}
	s.files[class] = open
	if _, inside, ok := strings.Cut(class, "classes/"); ok && s.files[inside] == nil {
		s.files[inside] = open
	}
}

func (p *classPath) indexFolder(s *source, dir, prefix string, room *int) error {
	entries, err := p.fs.List(p.ctx, dir)
	if *room -= len(entries) + 1; *room < 0 {
		return fmt.Errorf("the folder holds more than the limit of %d files", maxFolderSize)
	}
	for _, e := range entries {
		switch name := prefix + storage.Base(e.Path); {
		case err != nil:
		case e.Dir:
			err = p.indexFolder(s, e.Path, name+"/", room)
		case isArchive(name):
			s.inner = append(s.inner, p.sourceOf(e))
		default:
			s.add(name, p.opener(e.Path))
		}
	}
	return err
}

func (p *classPath) indexJar(s *source, file io.ReaderAt, size int64, depth int) error {
	archive, err := zip.NewReader(file, size)
	if errors.Is(err, zip.ErrFormat) {
		return errors.New("it is not a jar, or is cut short")
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	archive.RegisterDecompressor(zip.Deflate, func(r io.Reader) io.ReadCloser {
		size := blockSize
		if entry, ok := r.(*io.SectionReader); ok {
			size = int(min(entry.Size(), 4*blockSize)) // Jars that load together share one block.
		}
		return flate.NewReader(bufio.NewReaderSize(r, size))
	})
	for _, f := range archive.File {
		if s.add(f.Name, f.Open); isArchive(f.Name) && depth < maxJarNesting {
			s.inner = append(s.inner, &source{name: s.name + "!" + f.Name, index: func(inner *source) error {
				content, err := p.content(file, f)
				if err != nil {
					return err
				}
				return p.indexJar(inner, content, int64(f.UncompressedSize64), depth+1)
			}})
		}
	}
	return nil
}

// content gives access to a jar inside another.
func (p *classPath) content(outer io.ReaderAt, f *zip.File) (io.ReaderAt, error) {
	size := int64(min(f.UncompressedSize64, maxNestedSize+1))
	if p.nested.Add(size) > maxNestedSize {
		p.nested.Add(-size)
		return nil, fmt.Errorf("the jars inside jars are larger than the limit of %d bytes: unpack them, and name their folder", maxNestedSize)
	}
	if f.Method == zip.Store {
		offset, err := f.DataOffset()
		return io.NewSectionReader(outer, offset, size), err
	}
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	data.Grow(int(min(f.UncompressedSize64, 2*f.CompressedSize64, 64<<20)) + bytes.MinRead)
	_, err = data.ReadFrom(r) // package zip stops at the stated size
	return bytes.NewReader(data.Bytes()), errors.Join(err, r.Close())
}

func readClass(open func() (io.ReadCloser, error)) (*classfile.Class, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, maxClassSize+1))
	if err = errors.Join(err, r.Close()); err != nil {
		return nil, err
	} else if len(data) > maxClassSize {
		return nil, fmt.Errorf("it is larger than the limit of %d bytes", maxClassSize)
	}
	return classfile.Parse(data)
}

// walk visits the sources in the order of a class path, until visit returns true.
// A source that cannot be read matters only to those who find nothing.
func walk(sources []*source, visit func(*source) bool) bool {
	for i, s := range sources {
		if s.files == nil {
			loadAll(sources[i:min(i+4*runtime.GOMAXPROCS(0), len(sources))])
		}
		if visit(s) || walk(s.inner, visit) {
			return true
		}
	}
	return false
}

// loadAll uses all cores, as a jar inside a jar must be inflated to be listed.
func loadAll(sources []*source) {
	var loading sync.WaitGroup
	for _, s := range sources {
		loading.Go(func() {
			if err := parallel.Guard(func() error { s.load(); return nil }); err != nil {
				s.err = err
			}
		})
	}
	loading.Wait()
}

// find returns nil for a class that is missing or unreadable.
func (p *classPath) find(name string) *classfile.Class {
	c, seen := p.classes[name]
	if seen || strings.HasPrefix(name, "java/") || isHadoopCore(name) {
		return c
	}
	walk(p.sources, func(s *source) bool {
		open := s.files[name]
		if open == nil {
			p.fault = cmp.Or(p.fault, s.err)
			return false
		}
		var err error
		if c, err = readClass(open); err == nil && c.Name != name {
			c, err = nil, fmt.Errorf("it holds the class %s", dotted(c.Name))
		}
		if err != nil {
			p.fault = fmt.Errorf("%s: %s.class: %w", s.name, name, err)
		}
		return true
	})
	p.classes[name] = c
	return c
}

// under returns the names of the classes that start with prefix, in order.
func (p *classPath) under(prefix string) (names []string) {
	walk(p.sources, func(s *source) bool {
		for name := range s.files {
			if strings.HasPrefix(name, prefix) {
				names = append(names, name)
			}
		}
		return false
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// release closes the files. They open again when they are needed.
func (p *classPath) release() {
	for _, f := range p.open {
		if f.file != nil {
			_ = f.file.Close() // only read
			f.file = nil
		}
	}
}

// lazyFile reads in blocks, since a jar may be far away and package zip reads little at a time.
type lazyFile struct {
	path *classPath
	name string

	mu    sync.Mutex
	file  io.ReadSeekCloser
	block []byte
	start int64
}

func (f *lazyFile) ReadAt(b []byte, offset int64) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for n < len(b) {
		if at := offset + int64(n) - f.start; at >= 0 && at < int64(len(f.block)) {
			n += copy(b[n:], f.block[at:])
		} else if err := f.fill(offset + int64(n)); err != nil {
			return n, err
		}
	}
	return n, nil
}

func (f *lazyFile) fill(offset int64) (err error) {
	if offset < 0 {
		return fs.ErrInvalid
	}
	if f.file == nil {
		if f.file, err = f.path.fs.Open(f.path.ctx, f.name); err != nil {
			return err
		}
	}
	if _, err := f.file.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	f.block = slices.Grow(f.block[:0], blockSize)[:blockSize]
	n, err := io.ReadFull(f.file, f.block)
	if f.block, f.start = f.block[:n], offset; n > 0 && errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}
