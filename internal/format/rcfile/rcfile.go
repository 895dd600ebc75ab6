// Package rcfile is the format of Hive's RCFiles, as columns of raw cells. What a
// cell means is for a table's SerDe to say.
//
// After a header, a file has row groups, with a sync entry before some of them:
//
//	group   int32 total, int32 len(key), int32 len(stored key), key, each column's cells
//	key     VInt rows, then for each column: VInt len(stored cells), VInt len(cells), VInt n, n bytes of lengths
//	lengths VInts; a negative one, ^k, repeats the last length k more times
//
// The key and each column are compressed apart.
package rcfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Format is the entry of the registry.
var Format = format.Register(format.Format{
	Name: "rcfile", Title: "RCFile", Extensions: []string{".rc", ".rcfile"}, Magic: isRCFile,
	Reading: format.LimitOptions, Open: open,
})

var cellType = &shape.Type{Kind: shape.Bytes, Len: shape.Length{Prefix: shape.I32}, Readable: true}

const bufferSize = 32 << 10

type source struct {
	io.Closer
	ctx    context.Context
	file   format.File
	limits format.Limits
	in     input
	header header

	wanted []format.Wanted
	// end is the split's.
	end int64
}

func open(ctx context.Context, env *task.Env, file format.File) (format.Source, error) {
	limits, err := format.ReadLimits(env.Conf)
	if err != nil {
		return nil, err
	}
	f, err := file.OpenSeekable(ctx, env, "RCFile")
	if err != nil {
		return nil, err
	}
	s := &source{Closer: f, ctx: ctx, file: file, limits: limits, in: input{file: f, buffer: bufio.NewReaderSize(f, bufferSize), size: file.Size}}
	if s.header, err = readHeader(&s.in); err != nil {
		return nil, errors.Join(file.Wrap(err), f.Close())
	}
	return s, nil
}

func (s *source) Header() *format.Header {
	h := &format.Header{Columns: make([]shape.Field, s.header.columns), Unnamed: true, Metadata: s.header.metadata, Records: -1, Splittable: true}
	for i := range h.Columns {
		h.Columns[i] = shape.Field{Name: "_col" + strconv.Itoa(i), Type: cellType}
	}
	if s.header.codec != nil {
		h.Codec = s.header.codec.Name()
	}
	return h
}

// Read takes the groups after the sync entries that start in the split. Those before
// the first entry belong to the split that starts the file.
func (s *source) Read(split task.Split, wanted []format.Wanted) (format.Reader, error) {
	if s.wanted, s.end = wanted, split.Start+split.Length; split.Start > 0 {
		s.findSync(max(split.Start, s.header.end))
	}
	return s, s.file.Wrap(s.in.err)
}

// findSync moves to the split's first sync entry from pos on, or else to the file's end.
func (s *source) findSync(pos int64) {
	in, sync := &s.in, s.header.sync
	for in.seek(min(pos, in.size)); in.err == nil && in.pos < s.end; in.fail(s.ctx.Err()) {
		window, err := in.buffer.Peek(bufferSize)
		if i := bytes.Index(window, sync); i >= 0 {
			in.seek(in.pos + int64(i))
			return
		}
		if err != nil {
			if err != io.EOF {
				in.fail(err)
			}
			break
		}
		in.seek(in.pos + int64(len(window)-len(sync)+1))
	}
	in.pos = in.size
}

func (s *source) Next() (format.Piece, error) {
	in := &s.in
	start := in.pos
	if in.fail(s.ctx.Err()); in.err == nil && start >= in.size {
		return nil, io.EOF
	}
	total := in.int32()
	if total == -1 {
		if !bytes.Equal(in.bytes(markerSize), s.header.sync[4:]) {
			in.fail(errors.New("its sync entry has the wrong marker"))
		}
		if in.err == nil && (start >= s.end || in.pos == in.size) {
			in.pos = in.size
			return nil, io.EOF
		}
		start, total = in.pos, in.int32()
	}
	g := &group{file: s.file, start: start, codec: s.header.codec}
	if s.readGroup(g, total); in.err != nil {
		return nil, g.wrap(in.err)
	}
	return g, nil
}

// readGroup reads a group's key, and the stored cells of the wanted columns.
func (s *source) readGroup(g *group, total int64) {
	in := &s.in
	keySize, storedSize := in.int32(), in.int32()
	if max(keySize, storedSize) > int64(s.limits.Decompressed) {
		in.fail(errTooLarge)
	}
	key := in.bytes(storedSize)
	if in.err != nil {
		return
	}
	var all []chunk
	if key, in.err = expand(g.codec, key, keySize); in.err == nil {
		g.rows, all, in.err = parseKey(key, s.header.columns, total-keySize)
	}
	if in.err != nil {
		return
	}
	g.chunks = make([]*chunk, len(s.wanted))
	held := int64(0)
	for i, w := range s.wanted {
		c := &all[w.Index]
		g.chunks[i], c.wanted, held = c, true, held+max(c.size, c.storedSize)
	}
	if held > int64(s.limits.Decompressed) {
		in.fail(errTooLarge)
	}
	at := in.pos
	for i := range all {
		if c := &all[i]; c.wanted {
			in.seek(at)
			c.cells = in.bytes(c.storedSize)
		}
		at += all[i].storedSize
	}
	in.seek(at)
}

var errTooLarge = errors.New("it is larger than --max-decompressed-size allows")
