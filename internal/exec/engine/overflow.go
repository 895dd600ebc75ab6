package engine

import "cmp"

const (
	overflowBuckets = 64
	// One key in overflowSampling is watched, up to maxWatchedKeys of them.
	overflowSampling = 256
	maxWatchedKeys   = 1 << 14
	// minRepeatedShare is the share of records, as its reciprocal, whose keys must have come before.
	minRepeatedShare = 8
)

// overflow takes what a fold table has no room for. If the same keys come out again
// and again, it sets their records aside on disk, in buckets. Folding a bucket
// at a time then costs far less than sorting them all.
type overflow struct {
	*Task
	hasher           keyHasher
	watched          map[uint64]bool
	samples, repeats int
	taking           bool
	onChange         func(taking bool)

	buckets *buckets
}

func (t *Task) newOverflow(onChange func(taking bool)) *overflow {
	o := &overflow{Task: t, onChange: onChange, hasher: newKeyHasher(), watched: map[uint64]bool{}, buckets: t.run.newBuckets(overflowBuckets)}
	t.spills = append(t.spills, &o.buckets.file)
	return o
}

// take reports whether it has set the record aside.
func (o *overflow) take(key, value []byte) (bool, error) {
	hash := o.hasher.of(key)
	if hash%overflowSampling == 0 {
		if o.samples++; o.watched[hash] {
			o.repeats++
		} else if len(o.watched) < maxWatchedKeys {
			o.watched[hash] = true
		}
		if worthwhile := o.repeats*minRepeatedShare > o.samples; worthwhile != o.taking {
			o.taking = worthwhile
			o.onChange(worthwhile)
		}
	}
	if !o.taking {
		return false, nil
	}
	return true, o.buckets.add(hash, key, value)
}

// replay passes on all that was set aside, bucket by bucket.
func (o *overflow) replay(to Sink) error {
	err := o.buckets.file.seal()
	for i := 0; i < overflowBuckets && err == nil; i++ {
		err = o.buckets.drain(o.Task, i, to)
	}
	return cmp.Or(err, o.buckets.file.remove(o.run))
}
