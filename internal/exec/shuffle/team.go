package shuffle

import (
	"math"
	"math/bits"
	"slices"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/base/parallel"
)

// minTeamBucket is the fewest entries that are worth starting goroutines for.
const minTeamBucket = 1 << 12

// sortTeam sorts on several workers. A bucket that one worker would hold the
// others up on is split by all of them together; the rest are shared out.
type sortTeam struct {
	shuffle *Shuffle
	workers int
	large   int // the size above which a bucket is split together
	sorters []radixSorter
	blocks  [][]byte // the sorters' scratch
}

func newSortTeam(s *Shuffle, workers, entries int) *sortTeam {
	if entries < minTeamBucket {
		workers = 1
	}
	t := &sortTeam{shuffle: s, workers: workers, large: math.MaxInt32, sorters: make([]radixSorter, workers), blocks: make([][]byte, workers)}
	if workers > 1 {
		t.large = min(max(entries/(8*workers), minTeamBucket), t.large)
	}
	for i := range t.sorters {
		t.sorters[i] = radixSorter{table: s.table, text: s.config.Order.Text}
	}
	return t
}

func (t *sortTeam) free() {
	for _, block := range t.blocks {
		t.shuffle.pool.free(block)
	}
}

func (t *sortTeam) each(n int, do func(worker, item int) error) error {
	return parallel.Each(t.shuffle.ctx, t.workers, n, do)
}

// shares cuts pieces into one series for each worker, of about equal size.
func (t *sortTeam) shares(pieces [][]entry, total int) [][][]entry {
	shares := make([][][]entry, t.workers)
	size, position := total/t.workers+1, 0
	for _, piece := range pieces {
		for len(piece) > 0 {
			n := min(len(piece), size-position%size)
			shares[position/size] = append(shares[position/size], piece[:n])
			piece, position = piece[n:], position+n
		}
	}
	return shares
}

// eachPiece calls do for every piece, those of one share in order.
func (t *sortTeam) eachPiece(shares [][][]entry, do func(share int, piece []entry)) error {
	return t.each(len(shares), func(_, share int) error {
		for _, piece := range shares[share] {
			do(share, piece)
		}
		return nil
	})
}

func (t *sortTeam) varyingBits(shares [][][]entry) (all uint64, err error) {
	reference, varying := shares[0][0][0].prefix, make([]uint64, len(shares))
	err = t.eachPiece(shares, func(share int, piece []entry) { varying[share] |= varyingBits(piece, reference) })
	for _, v := range varying {
		all |= v
	}
	return all, err
}

// distribute copies pieces to dst in order of their leading digit, and returns
// the buckets. With several partitions, the partition leads the digit.
func (t *sortTeam) distribute(pieces [][]entry, dst []entry, partitions int) ([][]entry, error) {
	shares := t.shares(pieces, len(dst))
	varying, err := t.varyingBits(shares)
	if err != nil {
		return nil, err
	}
	partitionBits := bits.Len(uint(partitions - 1))
	d := chooseDigit(varying, maxDigitBits-partitionBits)
	width, partitionMask := uint(d.width()), uint64(1)<<partitionBits-1
	positions := make([][]int, len(shares))
	for share := range positions {
		positions[share] = make([]int, partitions<<width)
	}
	err = t.eachPiece(shares, func(share int, piece []entry) {
		counts := positions[share]
		for _, e := range piece {
			counts[e.place>>partitionShift&partitionMask<<(width&63)|d.of(e.prefix)]++
		}
	})
	if err != nil {
		return nil, err
	}
	buckets := layOutBuckets(positions, dst)
	return buckets, t.eachPiece(shares, func(share int, piece []entry) {
		next := positions[share]
		for _, e := range piece {
			position := &next[e.place>>partitionShift&partitionMask<<(width&63)|d.of(e.prefix)]
			dst[*position] = e
			*position++
		}
	})
}

// layOutBuckets turns each share's counts into its write positions.
func layOutBuckets(counts [][]int, dst []entry) (buckets [][]entry) {
	position := 0
	for bucket := range counts[0] {
		start := position
		for _, share := range counts {
			share[bucket], position = position, position+share[bucket]
		}
		if position-start > 1 {
			buckets = append(buckets, dst[start:position])
		}
	}
	return buckets
}

// bucket is entries whose sort keys agree up to depth.
type bucket struct {
	entries []entry
	depth   int
}

func (t *sortTeam) radixSort(initial [][]entry) error {
	var pending, small []bucket
	for _, entries := range initial {
		pending = append(pending, bucket{entries, 0})
	}
	for len(pending) > 0 {
		b := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if len(b.entries) <= t.large {
			small = append(small, b)
			continue
		}
		parts, err := t.split(b)
		if err != nil {
			return err
		}
		pending = append(pending, parts...)
	}
	// Largest first balances the load, and sizes each scratch once.
	slices.SortFunc(small, func(a, b bucket) int { return len(b.entries) - len(a.entries) })
	return t.each(len(small), func(worker, i int) (err error) {
		sorter, b := &t.sorters[worker], small[i]
		if t.blocks[worker] == nil {
			if t.blocks[worker], err = t.shuffle.pool.alloc(len(b.entries) * entrySize); err != nil {
				return err
			}
			sorter.scratch = mem.Slice[entry](t.blocks[worker], len(b.entries))
		}
		sorter.sort(b.entries, b.depth)
		return nil
	})
}

// split takes a large bucket one step further, on all workers.
func (t *sortTeam) split(b bucket) ([]bucket, error) {
	shares := t.shares([][]entry{b.entries}, len(b.entries))
	varying, err := t.varyingBits(shares)
	if err != nil || varying == 0 && !keyContinues(b.entries[0].prefix) {
		return nil, err
	}
	if varying == 0 {
		b.depth, err = t.deepen(shares, b.depth)
		return []bucket{b}, err
	}
	var parts []bucket
	err = t.withCopy(b.entries, func(copied []entry) error {
		buckets, err := t.distribute([][]entry{copied}, b.entries, 1)
		for _, entries := range buckets {
			parts = append(parts, bucket{entries, b.depth})
		}
		return err
	})
	return parts, err
}

// withCopy calls do with a temporary copy of entries.
func (t *sortTeam) withCopy(entries []entry, do func(copied []entry) error) error {
	block, err := t.shuffle.pool.alloc(len(entries) * entrySize)
	if err != nil {
		return err
	}
	defer t.shuffle.pool.free(block)
	copied := mem.Slice[entry](block, len(entries))
	err = t.each(t.workers, func(_, i int) error {
		from, to := i*len(entries)/t.workers, (i+1)*len(entries)/t.workers
		copy(copied[from:to], entries[from:to])
		return nil
	})
	if err != nil {
		return err
	}
	return do(copied)
}

func (t *sortTeam) deepen(shares [][][]entry, depth int) (int, error) {
	depth += prefixBytes
	sorter := &t.sorters[0]
	common := sorter.sortKey(shares[0][0][0])[depth:]
	lengths := slices.Repeat([]int{len(common)}, len(shares))
	err := t.eachPiece(shares, func(share int, piece []entry) { lengths[share] = sorter.commonLength(piece, common, depth) })
	if err != nil {
		return 0, err
	}
	depth += slices.Min(lengths)
	return depth, t.eachPiece(shares, func(_ int, piece []entry) { sorter.loadPrefixes(piece, depth) })
}
