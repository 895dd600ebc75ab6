package migrate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/migrate/digest"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/hive"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/internal/fs/pin"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// errTrouble says that a pass has learnt something of an item, and must be made again.
var errTrouble = errors.New("a file of the group is damaged")

// smallFile is the largest that is fetched whole, several at a time, and read once.
const smallFile = 1 << 20

// pass is one reading of a group's items.
type pass struct {
	*mover
	env   *task.Env
	route *records.Route
	sink  *digesting
	out   outlet
}

// outlet tells the faults of the output from those of the source. With no writer it discards.
type outlet struct {
	io.Writer
	err error
}

func (o *outlet) Write(p []byte) (int, error) {
	if o.Writer != nil && o.err == nil {
		_, o.err = o.Writer.Write(p)
	}
	return len(p), o.err
}

// pass writes the sound items to dst, which may be nil, and describes their rows.
func (m *mover) pass(ctx context.Context, dst io.Writer) (*manifest.Output, error) {
	var notes warnings
	var releases []func()
	var mu sync.Mutex
	p := &pass{mover: m, env: notes.collect(m.env)}
	p.env.Workers, p.env.OnEnd = m.cores(), func(release func()) {
		mu.Lock()
		defer mu.Unlock()
		releases = append(releases, release)
	}
	defer func() {
		for _, release := range slices.Backward(releases) {
			release()
		}
	}()
	if err := p.run(ctx, dst); err != nil {
		return nil, err
	}
	o := describe(p.sink.digest(), columnNames(p.route))
	for _, it := range m.sound() {
		o.Parts = append(o.Parts, it.Part)
	}
	if o.Warnings = slices.Clone(notes.list); m.carried != nil {
		o.Parts = m.carried
	}
	for _, t := range hive.Tallies(p.env) {
		o.Changes = append(o.Changes, manifest.Change{Column: t.Column, What: t.What, Count: t.Count, Sample: t.Sample, Place: t.Path + " " + t.Place})
	}
	return o, o.Validate()
}

func (p *pass) run(ctx context.Context, dst io.Writer) (err error) {
	if p.route, err = p.newRoute(ctx, p.env, p.group.Layout); err != nil {
		return err
	}
	p.sink = &digesting{Sink: p.route.Sink, keeps: p.keeps}
	if p.sink.times, err = scaled.NewCounter(p.env); err != nil {
		return err
	}
	if p.route.Sink = p.sink; dst == nil {
		return p.copyAll(ctx)
	}
	file, err := p.sink.Begin(dst)
	if err != nil {
		return err
	}
	p.out.Writer = file
	return cmp.Or(p.copyAll(ctx), file.Close())
}

// copyAll goes on after an item's fault, to find those of all others in one pass.
func (p *pass) copyAll(ctx context.Context) (trouble error) {
	var done int64
	for window := range slices.Chunk(p.sound(), listing.Concurrency) {
		contents, faults := make([][]byte, len(window)), make([]error, len(window))
		if err := parallel.Each(ctx, len(window), len(window), func(_, i int) error {
			contents[i], faults[i] = p.fetch(ctx, window[i])
			return nil
		}); err != nil {
			return err
		}
		for i, it := range window {
			err := faults[i]
			if err == nil {
				err = parallel.Guard(func() error { return p.copyItem(ctx, it, contents[i], done) })
			}
			if fatal := cmp.Or(p.out.err, context.Cause(ctx)); fatal != nil {
				return fatal
			} else if err != nil {
				p.out.Writer, trouble = nil, errTrouble
				it.failure = p.cope(ctx, p.env, it, err)
			}
			start, end := it.Range()
			done += end - start
			p.progress.Store(done)
		}
	}
	return trouble
}

func (it *item) file() format.File {
	return format.File{Info: storage.Info{Path: string(it.Path), Size: it.Size, Version: it.Stamp}, Partition: it.Partition, Note: it.Note}
}

func (it *item) pinned(fsys storage.FileSystem) storage.FileSystem {
	return pin.FS(fsys, string(it.Path), it.Stamp)
}

// fetch returns the content of a small file, or nil.
func (p *pass) fetch(ctx context.Context, it *item) (content []byte, err error) {
	if it.Size > smallFile || it.Split != nil || it.salvaged != nil {
		return nil, nil
	}
	content = make([]byte, it.Size)
	return content, read(ctx, it.pinned(p.env.FS), string(it.Path), func(file io.ReadSeeker) error {
		_, err := io.ReadFull(file, content)
		return err
	})
}

// standIn is a file system on which one file's bytes come from elsewhere.
type standIn struct {
	storage.FileSystem
	path string
	open func() (io.ReadSeekCloser, error)
}

func (s standIn) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	if path == s.path {
		return s.open()
	}
	return s.FileSystem.Open(ctx, path)
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

// copyItem also finds the item's checksum. Before is how many bytes of the group precede it.
func (p *pass) copyItem(ctx context.Context, it *item, content []byte, before int64) (err error) {
	env, file := *p.env, it.file()
	if it.Checksum, it.Lost = 0, (manifest.Lost{}); content != nil {
		_, _ = it.Checksum.Write(content)
		env.Workers, file.Version = min(env.Workers, 1+len(content)>>18), ""
		env.FS = standIn{env.FS, file.Path, func() (io.ReadSeekCloser, error) { return inMemory{bytes.NewReader(content)}, nil }}
		return p.copyRows(ctx, &env, it, file, before)
	}
	if s := it.salvaged; s != nil {
		it.Lost.Add(s.lost)
		file.Size, file.Version = s.size, ""
		env.FS = standIn{env.FS, file.Path, func() (io.ReadSeekCloser, error) { return storage.Default().Open(ctx, s.path) }}
	}
	var summing sync.WaitGroup
	var sumErr error
	start, end := it.Range()
	summing.Go(func() { it.Checksum, sumErr = checksum(ctx, it.pinned(p.env.FS), file.Path, start, end-start) })
	defer func() {
		summing.Wait()
		err = cmp.Or(err, sumErr)
	}()
	return p.copyRows(ctx, &env, it, file, before)
}

func (p *pass) copyRows(ctx context.Context, env *task.Env, it *item, file format.File, before int64) (err error) {
	var in *records.Input
	split, from := file.Whole(), format.ByName(it.Format)
	if from == nil {
		return fmt.Errorf("there is no format called %q", it.Format)
	} else if it.Split != nil {
		in, split, err = records.OpenSplit(ctx, env, *it.Split)
	} else {
		in, err = records.Open(ctx, env, from, file)
	}
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, in.Close()) }()
	passage, err := p.route.Read(env, in, split)
	if err != nil {
		return err
	}
	// An offset counts records where the header tells their number, and otherwise bytes.
	scale := 1.0
	if count := in.Header().Records; count > 0 {
		scale = float64(file.Size) / float64(count)
	}
	p.sink.onBatch.Store(new(func(offset int64) {
		p.progress.Store(before + min(int64(float64(offset)*scale)-split.Start, split.Length))
	}))
	if it.careful {
		it.Rows, err = copySkipping(ctx, it, passage, &p.out)
	} else {
		it.Rows, err = passage.Copy(ctx, &p.out, max(env.Workers, 1), -1)
	}
	return err
}

// digesting is a sink that makes a digest of all that it accepts.
type digesting struct {
	format.Sink
	times   scaled.Counter
	onBatch atomic.Pointer[func(offset int64)]
	// keeps, if set, chooses the records by their offsets.
	keeps func(offset int64) bool

	mu        sync.Mutex
	all, idle []*encoder
}

type encoder struct {
	encode format.Encoder
	hasher digest.Hasher
}

// NewEncoder shares its encoders, since each of many small files asks for one.
func (d *digesting) NewEncoder() format.Encoder {
	return func(dst []byte, b *format.Batch) ([]byte, error) {
		if b = d.choose(b); b.Len() == 0 {
			return dst, nil
		}
		(*d.onBatch.Load())(b.Offsets[b.Len()-1])
		e := d.take()
		defer d.give(e)
		dst, err := e.encode(dst, b)
		if err != nil {
			return dst, err
		}
		return dst, e.hasher.Hash(b.Columns, b.Len())
	}
}

func (d *digesting) choose(b *format.Batch) *format.Batch {
	if d.keeps == nil {
		return b
	}
	kept := b.Slice(0, 0)
	for row, offset := range b.Offsets {
		if d.keeps(offset) {
			kept.AppendRecords(b, row, row+1)
		}
	}
	return kept
}

func (d *digesting) take() *encoder {
	d.mu.Lock()
	defer d.mu.Unlock()
	if n := len(d.idle); n > 0 {
		e := d.idle[n-1]
		d.idle = d.idle[:n-1]
		return e
	}
	d.all = append(d.all, &encoder{d.Sink.NewEncoder(), digest.Hasher{Times: d.times}})
	return d.all[len(d.all)-1]
}

func (d *digesting) give(e *encoder) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idle = append(d.idle, e)
}

func (d *digesting) digest() (sum digest.Digest) {
	for _, e := range d.all {
		sum.Add(e.hasher.Digest)
	}
	return sum
}
