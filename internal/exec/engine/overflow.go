package engine

import (
	"cmp"
	"hash/maphash"
)

const (
	overflowParts = 64
	// One key in overflowSampling is watched, up to maxWatchedKeys of them.
	overflowSampling = 256
	maxWatchedKeys   = 1 << 14
	// minRepeatedShare is the share of records, as its reciprocal, whose keys must have come before.
	minRepeatedShare = 8
)

// overflow takes what a fold table has no room for. If the same keys come out again
// and again, it sets their records aside on disk, in parts by hash. Folding a part
// at a time then costs far less than sorting them all.
type overflow struct {
	*Task
	seed             maphash.Seed
	watched          map[uint64]bool
	samples, repeats int
	taking           bool
	onChange         func(taking bool)

	parts     [overflowParts]overflowPart
	blockSize int
	file      *spillFile
}

type overflowPart struct {
	held    []byte
	spilled []extent
}

func (t *Task) newOverflow(onChange func(taking bool)) *overflow {
	o := &overflow{Task: t, onChange: onChange, seed: maphash.MakeSeed(), watched: map[uint64]bool{}, file: new(spillFile)}
	o.blockSize = int(min(max(t.run.env.Memory/int64(32*overflowParts*t.run.workers()), 4<<10), 64<<10))
	t.spills = append(t.spills, o.file)
	return o
}

// take reports whether it has set the record aside.
func (o *overflow) take(key, value []byte) (bool, error) {
	hash := maphash.Bytes(o.seed, key)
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
	p := &o.parts[hash>>32%overflowParts]
	if p.held = appendField(appendField(p.held, key), value); len(p.held) < o.blockSize {
		return true, nil
	}
	at, err := o.file.add(o.run, p.held)
	if p.held, p.spilled = p.held[:0], append(p.spilled, at); cap(p.held) > 2*o.blockSize {
		p.held = nil // Let go of what one large record needed.
	}
	return true, err
}

// replay passes on all that was set aside, part by part.
func (o *overflow) replay(to Sink) error {
	spilled := o.counter(SpilledRecords)
	pass := func(block []byte) (err error) {
		for o.run.env.Monitor.advance(0); len(block) > 0 && err == nil; *spilled++ {
			var key, value []byte
			key, block = cutField(block)
			value, block = cutField(block)
			err = to(key, value)
		}
		return cmp.Or(err, o.failure())
	}
	err := o.file.seal()
	for i := 0; i < overflowParts && err == nil; i++ {
		if err = o.file.read(o.run, o.parts[i].spilled, pass); err == nil {
			err = pass(o.parts[i].held)
		}
		o.parts[i] = overflowPart{}
	}
	return cmp.Or(err, o.file.remove(o.run))
}
