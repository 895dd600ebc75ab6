package cli

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/printed"
	"github.com/marfil/marfil/internal/format/records"
)

// An unordered comparison adds up a 128-bit hash of each record, under seeds that
// are new in every run. Equal sums mean equal records, but for a chance too small
// to matter. The sums are kept in many buckets, so that a second reading can find
// a record that differs by counting within just a few of them.
const (
	diffBuckets = 1 << 18
	// diffSuspects is about how many records the second reading keeps in memory.
	diffSuspects = 100_000
)

type fingerprint [2]uint64

func (f fingerprint) bucket() int { return int(f[0] % diffBuckets) }

type bucketSum struct {
	sum     fingerprint
	records int64
}

type fingerprinter struct {
	seeds [2]maphash.Seed
	buf   []byte
}

func (f *fingerprinter) of(s *diffStream) fingerprint {
	f.buf = append(records.AppendFramed(f.buf[:0], s.partition, s.record[0]), s.record[1]...)
	return fingerprint{maphash.Bytes(f.seeds[0], f.buf), maphash.Bytes(f.seeds[1], f.buf)}
}

func (d *diffCommand) compareUnordered(ctx context.Context) (report string, err error) {
	pair, err := d.openPair(ctx)
	if err != nil {
		return "", err
	}
	defer pair.close()
	if pair.mismatch != "" {
		return pair.mismatch, nil
	}
	seeds := [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	var sums [2][]bucketSum
	var totals [2]int64
	group, groupCtx := errgroup.WithContext(ctx)
	for i, s := range pair.streams {
		group.Go(func() error {
			sums[i], totals[i] = sumRecords(groupCtx, s, fingerprinter{seeds: seeds})
			return s.err
		})
	}
	if err := group.Wait(); err != nil || slices.Equal(sums[0], sums[1]) {
		return "", err
	}
	report = fmt.Sprintf("the records differ: %d in %s, %d in %s\n", totals[0], displayName(d.paths[0]), totals[1], displayName(d.paths[1]))
	if slices.ContainsFunc(d.paths[:], func(path string) bool { return path == stdinPath || format.IsPipe(path) }) {
		return report + "a pipe cannot be read again to find which\n", nil
	}
	example, err := d.findUnmatched(ctx, fingerprinter{seeds: seeds}, suspectBuckets(sums))
	return report + example, err
}

func sumRecords(ctx context.Context, s *diffStream, hasher fingerprinter) (sums []bucketSum, total int64) {
	sums = make([]bucketSum, diffBuckets)
	for ; s.next(ctx); total++ {
		f := hasher.of(s)
		b := &sums[f.bucket()]
		*b = bucketSum{fingerprint{b.sum[0] + f[0], b.sum[1] + f[1]}, b.records + 1}
	}
	return sums, total
}

// suspectBuckets marks as many of the buckets that differ as memory allows.
func suspectBuckets(sums [2][]bucketSum) []bool {
	suspect := make([]bool, diffBuckets)
	var records int64
	for i := 0; i < diffBuckets && records < diffSuspects; i++ {
		if suspect[i] = sums[0][i] != sums[1][i]; suspect[i] {
			records += sums[0][i].records + sums[1][i].records
		}
	}
	return suspect
}

// suspectRecord is a distinct record, as it was first seen.
type suspectRecord struct {
	counts      [2]int64
	where, text string
}

// findUnmatched shows, for each side, the first suspect that it holds more often
// than the other.
func (d *diffCommand) findUnmatched(ctx context.Context, hasher fingerprinter, suspect []bool) (string, error) {
	pair, err := d.openPair(ctx)
	if err != nil {
		return "", err
	}
	defer pair.close()
	records := map[fingerprint]*suspectRecord{}
	var inOrder []*suspectRecord
	for i, s := range pair.streams {
		for s.next(ctx) {
			f := hasher.of(s)
			if !suspect[f.bucket()] {
				continue
			}
			if records[f] == nil {
				records[f] = &suspectRecord{where: s.where(), text: strings.Clone(excerptAround(s.show(ctx, printed.Text), 0))}
				inOrder = append(inOrder, records[f])
			}
			records[f].counts[i]++
		}
		if s.err != nil {
			return "", s.err
		}
	}
	report := ""
	for i, mark := range diffMarks {
		if at := slices.IndexFunc(inOrder, func(r *suspectRecord) bool { return r.counts[i] > r.counts[1-i] }); at >= 0 {
			r := inOrder[at]
			report += fmt.Sprintf("%s %s: %d in A, %d in B\n%[1]s %[5]s\n", mark, r.where, r.counts[0], r.counts[1], r.text)
		}
	}
	return report, nil
}
