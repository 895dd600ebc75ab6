package shuffle

import (
	"fmt"
	"math"
	"slices"
	"sort"
)

// cursor reads the part of one run that lies in a range of keys.
type cursor struct {
	file        *runFile
	offset, end int64 // of the blocks still to read
	nextLength  int64 // of the block at offset, if known
	buffer      []byte
	rest        []byte // the unread records of the buffered block

	// Only records from the block at checkFrom on can reach the limit.
	limit     *head
	checkFrom int64
	checking  bool

	done   bool
	whole  []byte // the current record as a page holds it
	cut    int
	start  int
	middle int
	rank   Rank
}

// keyRange holds the groups from that of low up to, but without, that of high.
// A nil end is open.
type keyRange struct{ low, high *head }

func (c *cursor) head() head { return head{c.whole[c.start:c.middle], c.cut} }

// open moves to the range's first record.
func (c *cursor) open(file *runFile, part runPartition, keys keyRange, order *comparer) error {
	*c = cursor{file: file, offset: part.start, end: part.end, limit: keys.high, checkFrom: math.MaxInt64}
	if keys.high != nil {
		c.checkFrom = part.lastBlockBefore(*keys.high, order)
	}
	if keys.low != nil {
		c.offset = part.lastBlockBefore(*keys.low, order)
	}
	for {
		if err := c.advance(order); err != nil || c.done || keys.low == nil || !order.before(c.head(), *keys.low) {
			return err
		}
	}
}

// lastBlockBefore returns the offset ahead of which all groups come before key's.
func (p *runPartition) lastBlockBefore(key head, order *comparer) int64 {
	if i := sort.Search(len(p.marks), func(i int) bool { return !order.before(p.marks[i].head, key) }); i > 0 {
		return p.marks[i-1].offset
	}
	return p.start
}

func (c *cursor) advance(order *comparer) error {
	if len(c.rest) == 0 {
		if c.done = c.offset >= c.end; c.done {
			return nil
		}
		if err := c.readBlock(); err != nil {
			return fmt.Errorf("reading spilled records: %s, offset %d: %w", c.file.path, c.offset, err)
		}
	}
	var end, rankSize int
	c.cut, c.start, c.middle, end = extents(c.rest)
	c.rank, rankSize = readRank(c.rest[end:])
	if end == 0 || rankSize == 0 {
		return fmt.Errorf("reading spilled records: %s, before offset %d: %w: malformed record", c.file.path, c.offset, errDamaged)
	}
	c.whole, c.rest = c.rest[:end], c.rest[end+rankSize:]
	c.done = c.checking && !order.before(c.head(), *c.limit)
	return nil
}

// readBlock reads the next block, and with it the header of the one after.
func (c *cursor) readBlock() (err error) {
	if c.nextLength == 0 {
		var header [blockHeaderSize]byte
		if err := c.file.readAt(header[:], c.offset); err != nil {
			return err
		}
		c.nextLength = blockLength(header[:])
	}
	length := c.nextLength
	if length > c.end-c.offset {
		return fmt.Errorf("%w: it runs past the end", errDamaged)
	}
	size := int(min(length+blockHeaderSize, c.end-c.offset))
	if cap(c.buffer) > 4*max(size, maxBlockSize) {
		c.buffer = nil // Let go of what one huge record needed.
	}
	c.buffer = slices.Grow(c.buffer[:0], size)[:size]
	if err := c.file.readAt(c.buffer, c.offset); err != nil {
		return err
	}
	if c.rest, err = checkBlock(c.buffer[:length]); err != nil {
		return err
	}
	c.checking = c.offset >= c.checkFrom
	c.offset, c.nextLength = c.offset+length, 0
	if following := c.buffer[length:]; len(following) == blockHeaderSize {
		c.nextLength = blockLength(following)
	}
	return nil
}
