package shuffle

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/marfil/marfil/internal/base/mem"
)

// numberSlot is empty if its key is 0.
type numberSlot[V any] struct {
	key   uint64
	value V
}

// NumberTable is a Table for keys that are serialised as an int or a long. Its
// slots are smaller, and keys that are close together do not collide.
type NumberTable[V any] struct {
	// Records counts what was added.
	Records int64

	waiting uint
	batch   [tableBatch]numberSlot[V]

	tableMemory[numberSlot[V]]
	fold func(a, b V) V
	emit func(key []byte, value V) error
	// bias is added to each key. The one key that then is 0 passes the table by.
	bias uint64
	// seed is 0 until keys collide too often.
	seed    uint64
	shift   uint8
	keySize int
	key     [8]byte
	used    int
	// cramped means that memory is too short for more slots.
	cramped bool
	err     error // the first failure, after which nothing more is folded
	foldProbe
}

// NewNumberTable is NewTable for keys of type K, and also returns the function
// that adds a record. That tells fail of errors, which may be an earlier record's.
//
//go:noinline
func NewNumberTable[K, V any](w *Writer, fold func(a, b V) V, emit func(key []byte, value V) error, fail func(error)) (*NumberTable[V], func(K, V)) {
	t := &NumberTable[V]{tableMemory: newTableMemory[numberSlot[V]](w), fold: fold, emit: emit, bias: rand.Uint64(), keySize: mem.SizeOf[K]()}
	w.release = t.free
	return t, func(key K, value V) {
		record := &t.batch[t.waiting%tableBatch]
		record.key, record.value = mem.AsNumber(&key)+t.bias, value
		if t.waiting++; t.waiting == tableBatch {
			if err := t.drain(); err != nil {
				fail(err)
			}
		}
	}
}

// Charge counts memory that added values hold outside the table.
func (t *NumberTable[V]) Charge(bytes int) error {
	if t.charge(int64(bytes)) {
		return nil
	}
	return t.Flush()
}

// Flush passes every record on, and leaves the table empty.
func (t *NumberTable[V]) Flush() error {
	if t.waiting > 0 || t.err != nil {
		if err := t.drain(); err != nil {
			return err
		}
	}
	clear(t.batch[:])
	t.noteKeys(t.used)
	return t.passOn()
}

func (t *NumberTable[V]) drain() (err error) {
	batch := t.batch[:t.waiting]
	t.waiting, t.Records = 0, t.Records+int64(len(batch))
	defer func() {
		err = cmp.Or(foldPanic(recover()), err)
		t.err = err
	}()
	if t.err != nil {
		return t.err
	}
	if t.bypass > 0 {
		t.bypass -= len(batch)
		for i := 0; i < len(batch) && err == nil; i++ {
			err = t.pass(&batch[i])
		}
		return err
	}
	if err := t.makeRoom(); err != nil {
		return err
	}
	before := t.used
	collisions, err := t.foldBatch(batch)
	t.observe(len(batch), t.used-before, t.used)
	if err == nil && t.seed == 0 && collisions > 4*tableBatch {
		t.seed, err = rand.Uint64()|1, t.passOn()
	}
	return err
}

// home multiplies by the golden ratio, which spreads a range of keys evenly.
func (t *NumberTable[V]) home(key uint64) int {
	if t.seed != 0 {
		key = mix(key, t.seed)
	}
	return int(key * 0x9e3779b97f4a7c15 >> (t.shift & 63))
}

// foldBatch folds one step of records while the slots of a later one are on their way from memory.
func (t *NumberTable[V]) foldBatch(batch []numberSlot[V]) (collisions int, err error) {
	const lead = 2 * tableStep
	var homes [tableBatch]int
	var addresses [2 * tableBatch]uintptr
	slots, mask, fold := t.slots, len(t.slots)-1, t.fold
	size, lines := mem.SizeOf[numberSlot[V]](), 1
	if 64%size != 0 {
		lines = 2 // A slot may straddle them.
	}
	for i := range batch {
		homes[i] = t.home(batch[i].key)
		address := mem.Address(&slots[homes[i]])
		addresses[lines*i], addresses[lines*i+1] = address, address+uintptr(size-1)
	}
	mem.Prefetch(addresses[:lines*min(lead, len(batch))])
	for i := range batch {
		if i%tableStep == 0 && i+lead < len(batch) {
			mem.Prefetch(addresses[lines*(i+lead) : lines*min(i+lead+tableStep, len(batch))])
		}
		record, index := &batch[i], homes[i]
		for slots[index].key != record.key && slots[index].key != 0 {
			index, collisions = (index+1)&mask, collisions+1
		}
		switch s := &slots[index]; {
		case s.key != 0:
			s.value = fold(s.value, record.value)
		case record.key != 0:
			*s = *record
			t.used++
		case err == nil:
			err = t.pass(record)
		}
	}
	return collisions, err
}

// makeRoom keeps the table half empty or, when memory is short, a quarter.
func (t *NumberTable[V]) makeRoom() (err error) {
	if 2*(t.used+tableBatch) > len(t.slots) && !t.cramped {
		grown, err := t.grow(t.used == 0, t.rehash)
		if t.cramped = !grown; err != nil {
			return err
		}
	}
	if 4*(t.used+tableBatch) > 3*len(t.slots) {
		t.overflowed = true
		return t.passOn()
	}
	return nil
}

func (t *NumberTable[V]) rehash(old []numberSlot[V]) {
	slots, mask := t.slots, len(t.slots)-1
	t.shift = uint8(64 - bits.Len(uint(mask)))
	for i := range old {
		if old[i].key != 0 {
			index := t.home(old[i].key)
			for slots[index].key != 0 {
				index = (index + 1) & mask
			}
			slots[index] = old[i]
		}
	}
}

func (t *NumberTable[V]) passOn() error {
	t.used, t.cramped = 0, false
	return t.sweep(func(run []numberSlot[V]) (err error) {
		// Whether a slot is used cannot be predicted, so those that are get listed first.
		var used [2 * tableStep]uint8
		n := 0
		for i := range run {
			used[n%len(used)] = uint8(i)
			n += int((run[i].key | -run[i].key) >> 63)
		}
		for i := 0; i < n && err == nil; i++ {
			err = t.pass(&run[used[i]])
		}
		return err
	})
}

func (t *NumberTable[V]) pass(s *numberSlot[V]) error {
	binary.BigEndian.PutUint64(t.key[:], s.key-t.bias)
	return t.emit(t.key[8-t.keySize:], s.value)
}
