package shuffle

import (
	"fmt"
	"math"
	"slices"
	"sort"
)

// cursor reads the part of one run that lies in a range of keys.
type cursor struct {
	// parsed[at] is the current record, which at the end has the prefix exhausted.
	at, n  int
	parsed [prefetchBatch]parsed

	order *comparer
	skip  int // how many bytes all sort keys of the range are known to share

	file        *runFile
	offset, end int64 // of the blocks still to read
	nextLength  int64 // of the block at offset, if known
	buffer      []byte
	block       []byte // the records of the buffered block
	unparsed    int    // where the rest of them start

	// Only records from the block at checkFrom on can reach the limit.
	limit     *head
	checkFrom int64
	checking  bool
}

// parsed is a record of a cursor's block. Its header is at begin, and its head at start.
type parsed struct {
	prefix, rank                   uint64
	begin, start, cut, middle, end int
}

// exhausted is greater than the prefix of any key.
const exhausted = math.MaxUint64

// keyRange holds the groups from that of low up to, but without, that of high.
// A nil end is open.
type keyRange struct{ low, high *head }

func (c *cursor) current() *parsed { return &c.parsed[uint(c.at)%prefetchBatch] }

func (c *cursor) headOf(r *parsed) head { return head{c.block[r.start:r.middle], r.cut} }

// endsBlock reports that going on would overwrite the current record.
func (c *cursor) endsBlock() bool { return c.at+1 == c.n && c.unparsed == len(c.block) }

// open moves to the range's first record.
func (c *cursor) open(part runPartition, keys keyRange) error {
	c.offset, c.end, c.limit, c.checkFrom = part.start, part.end, keys.high, math.MaxInt64
	if keys.high != nil {
		c.checkFrom = part.lastBlockBefore(*keys.high, c.order)
	}
	if keys.low == nil {
		return c.parseMore()
	}
	c.offset = part.lastBlockBefore(*keys.low, c.order)
	for {
		if err := c.parseMore(); err != nil || c.n == 0 {
			return err
		}
		if c.at = c.countBefore(*keys.low); c.at < c.n {
			return nil
		}
	}
}

func (c *cursor) countBefore(key head) int {
	return sort.Search(c.n, func(i int) bool { return !c.order.before(c.headOf(&c.parsed[i]), key) })
}

// lastBlockBefore returns the offset ahead of which all groups come before key's.
func (p *runPartition) lastBlockBefore(key head, order *comparer) int64 {
	if i := sort.Search(len(p.marks), func(i int) bool { return !order.before(p.marks[i].head, key) }); i > 0 {
		return p.marks[i-1].offset
	}
	return p.start
}

// parseMore takes several records at once, so that a merge does not wait for each.
func (c *cursor) parseMore() error {
	if c.unparsed == len(c.block) && c.offset < c.end {
		if err := c.readBlock(); err != nil {
			return fmt.Errorf("reading spilled records: %s, offset %d: %w", c.file.path, c.offset, err)
		}
	}
	block, at, n := c.block, c.unparsed, 0
	for ; n < len(c.parsed) && at < len(block); n++ {
		rest := block[at:]
		cut, start, middle, end := extents(rest)
		rank, rankSize := readRank(rest[end:])
		if end == 0 || rankSize == 0 {
			return fmt.Errorf("reading spilled records: %s, before offset %d: %w: malformed record", c.file.path, c.offset, errDamaged)
		}
		sortKey, r := head{rest[start:middle], cut}.sortKey(c.order.text), &c.parsed[n]
		r.prefix, r.rank = prefixOf(sortKey[min(c.skip, len(sortKey)):]), rank
		r.begin, r.start, r.cut, r.middle, r.end = at, at+start, cut, at+middle, at+end
		at += end + rankSize
	}
	if c.at, c.n, c.unparsed = 0, n, at; c.checking {
		if c.n = c.countBefore(*c.limit); c.n < n {
			c.unparsed, c.offset = len(block), c.end
		}
	}
	if c.n == 0 {
		c.parsed[0].prefix = exhausted
	}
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
	if c.block, err = checkBlock(c.buffer[:length]); err != nil {
		return err
	}
	c.unparsed, c.checking = 0, c.offset >= c.checkFrom
	c.offset, c.nextLength = c.offset+length, 0
	if following := c.buffer[length:]; len(following) == blockHeaderSize {
		c.nextLength = blockLength(following)
	}
	return nil
}
