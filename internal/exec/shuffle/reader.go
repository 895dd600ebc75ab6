package shuffle

import "context"

// record is a head followed by a value.
type record struct {
	body        []byte
	cut, middle int
}

func (r *record) set(body []byte, cut, middle int) { r.body, r.cut, r.middle = body, cut, middle }
func (r *record) head() head                       { return head{r.body[:r.middle], r.cut} }

// progressStep keeps many cores from contending for one counter.
const progressStep = 1 << 10

// Reader yields a slice's records in order.
type Reader struct {
	// OnProgress, if set, is told now and then how many more records were read.
	OnProgress func(records int64)

	ctx   context.Context
	order comparer
	// fill returns the next records, which spoils the ones before; 0 is the end.
	fill  func(batch []record) (int, error)
	batch [prefetchBatch]record
	first [prefetchBatch]bool
	at, n int
	last  head // a copy of the last head of the batch before
	begun bool
	ended bool
	err   error

	appendKey func(dst, sortKey []byte) []byte
	key       []byte

	records, groups, reported, step int64
}

func (s *Shuffle) newReader(fill func([]record) (int, error)) *Reader {
	r := &Reader{ctx: s.ctx, order: s.config.Order.newComparer(), fill: fill, appendKey: s.config.Order.AppendKey}
	// A cluster's task has one worker, and is killed if a slow reducer keeps it silent.
	if s.config.Workers > 1 {
		r.step = progressStep
	}
	return r
}

// Next moves to the next record. It returns false at the end or on an error.
func (r *Reader) Next() bool {
	r.at++
	return r.at < r.n || r.refill()
}

func (r *Reader) continueAfter(h head) {
	r.last, r.begun = head{append(r.last.bytes[:0], h.bytes...), h.cut}, true
}

func (r *Reader) refill() bool {
	if r.n > 0 {
		r.continueAfter(r.batch[r.n-1].head())
	}
	r.at, r.n = 0, 0
	if r.err == nil && r.ctx.Err() != nil {
		r.err = context.Cause(r.ctx)
	}
	if r.ended || r.err != nil {
		return false
	}
	n, err := r.fill(r.batch[:])
	if unreported := r.records - r.reported; r.OnProgress != nil && (n == 0 || unreported >= r.step) {
		r.OnProgress(unreported)
		r.reported = r.records
	}
	if r.err, r.ended = err, n == 0; r.ended || err != nil {
		return false
	}
	previous := r.last
	for i := range n {
		current := r.batch[i].head()
		first := i == 0 && !r.begun || !r.order.sameGroup(previous, current)
		r.first[i], previous = first, current
		if first {
			r.groups++
		}
	}
	r.n = n
	r.records += int64(n)
	return true
}

// Key returns the current serialised key, which is valid until Next.
func (r *Reader) Key() []byte {
	h := r.batch[r.at].head()
	if r.appendKey == nil || h.cut == 0 {
		return h.key(r.order.text)
	}
	r.key = r.appendKey(r.key[:0], h.bytes[:h.cut])
	return r.key
}

// Value returns the current serialised value, which is valid until Next.
func (r *Reader) Value() []byte { return r.batch[r.at].body[r.batch[r.at].middle:] }

// StartsGroup reports whether the current record is the first of its group.
func (r *Reader) StartsGroup() bool { return r.first[r.at] }

// Err returns what stopped Next, if it was not the end.
func (r *Reader) Err() error { return r.err }

// Counts returns how many records and groups were fetched.
func (r *Reader) Counts() (records, groups int64) { return r.records, r.groups }
