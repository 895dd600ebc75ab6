package shuffle

import (
	"cmp"
	"slices"
	"sync"

	"github.com/marfil/marfil/internal/base/mem"
)

// entry stands for a record in the sort.
type entry struct {
	prefix uint64
	place  uint64 // partition, page number, offset in the page
}

const (
	entrySize      = 16
	pageBits       = 23
	partitionShift = pageBits + offsetBits
	// MaxPartitions is the most that an entry can tell apart.
	MaxPartitions = 1 << (64 - partitionShift)
)

func (e entry) partition() int { return int(e.place >> partitionShift) }
func (e entry) page() int      { return int(e.place >> offsetBits & (1<<pageBits - 1)) }
func (e entry) offset() int    { return int(e.place & (maxPageSize - 1)) }

// pageTable numbers the pages of all workers. It never grows, so reading a page
// needs no lock.
type pageTable struct {
	bytes [][]byte
	ranks [][]rankStart

	mu     sync.Mutex
	unused []int
	next   int
}

// rankStart gives the packed rank of a page's records from an offset on.
type rankStart struct {
	offset int
	rank   uint64
}

func newPageTable(pages int) *pageTable {
	return &pageTable{bytes: make([][]byte, pages), ranks: make([][]rankStart, pages)}
}

func (t *pageTable) add(page []byte) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	number := t.next
	if last := len(t.unused) - 1; last >= 0 {
		number, t.unused = t.unused[last], t.unused[:last]
	} else {
		t.next++
	}
	t.bytes[number], t.ranks[number] = page, t.ranks[number][:0]
	return number
}

func (t *pageTable) remove(number int) []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unused = append(t.unused, number)
	return t.bytes[number]
}

// record returns the bytes from an entry's record to the end of its page.
func (t *pageTable) record(e entry) []byte { return t.bytes[e.page()][e.offset():] }

func (t *pageTable) rank(e entry) uint64 {
	starts, at := t.ranks[e.page()], 0
	for n := len(starts); n > 1; n -= n / 2 {
		// Which half holds it is unpredictable, so the step is masked by a sign.
		at += n / 2 &^ ((e.offset() - starts[at+n/2].offset) >> 63)
	}
	return starts[at].rank
}

// prefetchBatch is how many records are requested from memory at a time.
const prefetchBatch = 32

// prefetch requests the start of the first records: size bytes, or three cache lines.
func (t *pageTable) prefetch(entries []entry, size int) {
	var addresses [3 * prefetchBatch]uintptr
	second, third := uintptr(min(size, 64)), uintptr(min(size, 128))
	n, lines := 0, 2
	if size > 64 {
		lines = 3
	}
	for _, e := range entries[:min(len(entries), prefetchBatch)] {
		address := mem.Address(&t.bytes[e.page()][e.offset()])
		addresses[n], addresses[n+1], addresses[n+2] = address, address+second, address+third
		n += lines
	}
	mem.Prefetch(addresses[:n])
}

// piece is a series of entries of one rank, in the order added.
type piece struct {
	rank    uint64
	entries []entry
}

// buffer holds one worker's unsorted records.
type buffer struct {
	table *pageTable
	pool  *pool

	rank       uint64 // packed
	page       []byte // the filled part of the newest page
	pageNumber int
	pages      []int
	entries    []entry // the open piece, with the rest of its block as capacity
	pieces     []piece
	blocks     [][]byte // what the entries are stored in

	records, bytes int64
}

func (b *buffer) setRank(rank Rank) {
	b.closePiece()
	b.rank = rank.packed()
	if b.page != nil {
		b.markRank()
	}
}

func (b *buffer) markRank() {
	ranks := &b.table.ranks[b.pageNumber]
	if last := len(*ranks) - 1; last >= 0 && (*ranks)[last].offset == len(b.page) {
		*ranks = (*ranks)[:last]
	}
	*ranks = append(*ranks, rankStart{len(b.page), b.rank})
}

func (b *buffer) closePiece() {
	if n := len(b.entries); n > 0 {
		b.pieces = append(b.pieces, piece{b.rank, b.entries})
		b.entries = b.entries[n:]
	}
}

func (b *buffer) hasRoom(size int) bool {
	return len(b.entries) < cap(b.entries) && len(b.page)+size <= cap(b.page)
}

// cost is the budget that grow takes for a record. Entries count twice, as the
// sort copies them.
func (b *buffer) cost(size int) (bytes int64) {
	if len(b.page)+size > cap(b.page) {
		bytes = int64(max(size, b.pool.pageSize))
	}
	if len(b.entries) == cap(b.entries) {
		bytes += 2 * int64(b.pool.pageSize)
	}
	return bytes
}

func (b *buffer) grow(size int) error {
	if len(b.page)+size > cap(b.page) {
		page, err := b.pool.alloc(max(size, b.pool.pageSize))
		if err != nil {
			return err
		}
		b.page, b.pageNumber = page[:0:len(page)], b.table.add(page)
		b.pages = append(b.pages, b.pageNumber)
		b.markRank()
	}
	if len(b.entries) == cap(b.entries) {
		block, err := b.pool.alloc(b.pool.pageSize)
		if err != nil {
			return err
		}
		b.closePiece()
		b.blocks = append(b.blocks, block)
		b.entries = mem.Slice[entry](block, len(block)/entrySize)[:0]
	}
	return nil
}

// add appends a record for which there is room. Its head is sortKey and key.
func (b *buffer) add(partition int, sortKey, key, value []byte, cut int, text bool) {
	offset := len(b.page)
	page, headSize := b.page, len(sortKey)+len(key)
	if headSize|len(value) < 0x80 {
		page = append(page, byte(cut), byte(headSize), byte(len(value)))
	} else {
		page = appendHeader(page, cut, headSize, len(value))
	}
	start := len(page)
	if text {
		sortKey = key[cut:]
	} else {
		page = append(page, sortKey...)
	}
	page = append(append(page, key...), value...)
	b.page = b.page[:len(page)]
	n := len(b.entries)
	b.entries = b.entries[:n+1]
	b.entries[n] = entry{prefixOf(sortKey), uint64(partition)<<partitionShift | uint64(b.pageNumber)<<offsetBits | uint64(offset)}
	b.records++
	b.bytes += int64(len(page) - start)
}

func (b *buffer) freeEntries() {
	for _, block := range b.blocks {
		b.pool.free(block)
	}
	b.blocks, b.pieces, b.entries = nil, nil, nil
}

func (b *buffer) reset() {
	b.freeEntries()
	for _, number := range b.pages {
		b.pool.free(b.table.remove(number))
	}
	*b = buffer{table: b.table, pool: b.pool, rank: b.rank}
}

// inRankOrder lists the buffers' entries so that a stable sort of them keeps
// equal keys in input order.
func inRankOrder(buffers []*buffer) [][]entry {
	var pieces []piece
	for _, b := range buffers {
		b.closePiece()
		pieces = append(pieces, b.pieces...)
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.rank, b.rank) })
	ordered := make([][]entry, len(pieces))
	for i, p := range pieces {
		ordered[i] = p.entries
	}
	return ordered
}
