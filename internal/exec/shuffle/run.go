package shuffle

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/marfil/marfil/storage"
)

// runFile holds all the runs of one worker, so that open files do not grow with
// the data.
type runFile struct {
	path   string
	out    io.WriteCloser
	buffer *bufio.Writer
	size   int64

	mu sync.Mutex // guards in's position
	in io.ReadSeekCloser
}

func (s *Shuffle) createRunFile() (*runFile, error) {
	path, err := s.config.NewPath()
	if err != nil {
		return nil, err
	}
	out, err := s.config.FS.Create(s.ctx, path)
	if err != nil {
		return nil, fmt.Errorf("spilling: %w", err)
	}
	f := &runFile{path: path, out: out, buffer: bufio.NewWriterSize(out, min(s.pool.pageSize, 1<<20))}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, f)
	return f, nil
}

// sealFiles turns every file from writing to reading.
func (s *Shuffle) sealFiles() (err error) {
	for _, f := range s.files {
		if f.out == nil {
			continue
		}
		err = errors.Join(f.buffer.Flush(), f.out.Close())
		f.out, f.buffer = nil, nil
		if err == nil {
			f.in, err = s.config.FS.Open(s.ctx, f.path)
		}
		if err != nil {
			return fmt.Errorf("spilling: %w", err)
		}
	}
	return nil
}

func (s *Shuffle) removeFile(f *runFile) error {
	// The content is of no more use, so a failed close loses nothing.
	if f.out != nil {
		_ = f.out.Close()
	}
	if f.in != nil {
		_ = f.in.Close()
	}
	return storage.Remove(context.WithoutCancel(s.ctx), s.config.FS, f.path)
}

func (f *runFile) readAt(p []byte, offset int64) error {
	if at, ok := f.in.(io.ReaderAt); ok {
		_, err := io.ReadFull(io.NewSectionReader(at, offset, int64(len(p))), p)
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, err := f.in.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	_, err := io.ReadFull(f.in, p)
	return err
}

// run is a sorted range of a file.
type run struct {
	file       *runFile
	partitions []runPartition // ascending, without the empty ones
	// largestBlock is what a reader of the run needs in memory.
	largestBlock int
}

type runPartition struct {
	number              int
	start, end, records int64
	marks               []mark
}

// mark is the start of a block, and the block's first key.
type mark struct {
	offset int64
	head   head
}

// maxMarkSize leaves long keys out of the index, which stays in memory.
const maxMarkSize = 512

func (r *run) addBlock(partition int, block []byte) error {
	if n := len(r.partitions); n == 0 || r.partitions[n-1].number != partition {
		r.partitions = append(r.partitions, runPartition{number: partition, start: r.file.size})
	}
	part := &r.partitions[len(r.partitions)-1]
	if first := headOf(block[blockHeaderSize:]); part.records > 0 && len(first.bytes) <= maxMarkSize {
		part.marks = append(part.marks, mark{r.file.size, head{bytes.Clone(first.bytes), first.cut}})
	}
	if _, err := r.file.buffer.Write(block); err != nil {
		return fmt.Errorf("spilling: %w", err)
	}
	r.file.size += int64(len(block))
	part.end = r.file.size
	part.records += blockRecords(block)
	r.largestBlock = max(r.largestBlock, len(block))
	return nil
}

func (r *run) partition(number int) runPartition {
	if i, found := slices.BinarySearchFunc(r.partitions, number, func(p runPartition, n int) int { return p.number - n }); found {
		return r.partitions[i]
	}
	return runPartition{}
}

func (r *run) size() (records, bytes int64) {
	for _, part := range r.partitions {
		records, bytes = records+part.records, bytes+part.end-part.start
	}
	return records, bytes
}

// blockSize gives a full run about 2,000 blocks: few enough to index in memory,
// and small enough to merge a thousand runs at once.
func (s *Shuffle) blockSize() int { return int(min(max(s.pool.share/2048, 1<<10), maxBlockSize)) }
