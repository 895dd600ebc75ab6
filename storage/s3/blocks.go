package s3

import "slices"

const (
	blockSize = 1 << 20
	maxBlocks = 24
)

// block is the part of an object that starts at a multiple of blockSize.
type block struct {
	start int64
	data  []byte
}

// readBlock serves a read from the reader's blocks, the most recently used of
// which is the last. So reading a little here and there costs a request for each
// block, not for each read.
func (r *reader) readBlock(p []byte) (int, error) {
	b := block{start: r.offset - r.offset%blockSize}
	if i := slices.IndexFunc(r.blocks, func(held block) bool { return held.start == b.start }); i >= 0 {
		b = r.blocks[i]
		r.blocks = slices.Delete(r.blocks, i, i+1)
	} else if err := r.fill(&b); err != nil {
		return 0, err
	}
	r.blocks = append(r.blocks, b)
	return copy(p, b.data[r.offset-b.start:]), nil
}

func (r *reader) fill(b *block) error {
	if len(r.blocks) == maxBlocks {
		b.data = r.blocks[0].data[:0]
		r.blocks = slices.Delete(r.blocks, 0, 1)
	}
	size := int(min(blockSize, r.size-b.start))
	b.data = slices.Grow(b.data, size)[:size]
	for filled := 0; filled < size; {
		n, err := r.readStream(b.data[filled:], b.start+int64(filled))
		if err != nil {
			return err
		}
		filled += n
	}
	return nil
}
