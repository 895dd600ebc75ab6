package shuffle

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/base/parallel"
)

const (
	// tableBatch is how many records are looked up together, so that their
	// cache misses overlap. Memory is asked for tableStep of them at a time.
	tableBatch = 256
	tableStep  = 16
)

// Table folds the values of equal keys as they are emitted. It lives as long as
// its worker, and passes its content on only when it is full or flushed.
type Table[W Width, V any] struct {
	// Direct is what the adders have added.
	Direct struct{ Records, Bytes int64 }

	waiting   uint
	batch     [tableBatch]slot[W, V]
	_         [mem.PackSlack]byte // for packing the last record's key
	batchKeys []byte
	untaken   bool // Add has left keys in batchKeys
	// maxBatchKeys ends a batch early, so that its keys fit one page.
	maxBatchKeys int

	tableMemory[slot[W, V]]
	fold   func(a, b V) V
	emit   func(key []byte, value V) error
	hash   hasher
	seed   maphash.Seed
	used   int
	inline [wideSize]byte
	err    error // the first failure, after which nothing more is folded

	foldProbe
}

// NewTable returns a Table that draws on w's memory and passes records to emit.
// Keys are any bytes, which emit must not keep.
func NewTable[W Width, V any](w *Writer, fold func(a, b V) V, emit func(key []byte, value V) error) *Table[W, V] {
	t := &Table[W, V]{tableMemory: newTableMemory[slot[W, V]](w), fold: fold, emit: emit, hash: newHasher(), seed: maphash.MakeSeed()}
	t.maxBatchKeys = w.account.pool.pageSize / 2
	t.batchKeys = make([]byte, 0, min(t.maxBatchKeys, tableBatch*wideSize)+maxKeySize)
	w.release = t.free
	return t
}

// KeyBuffer returns the bytes to which the caller of Add appends a key.
func (t *Table[W, V]) KeyBuffer() []byte { return t.batchKeys }

// Add folds in a record, whose key has been appended to KeyBuffer. It may report
// the error of an earlier one.
func (t *Table[W, V]) Add(keys []byte, value V) error {
	start := len(t.batchKeys)
	size := len(keys) - start
	if t.bypass > 0 || size > maxKeySize {
		t.bypass = max(t.bypass-1, 0)
		return t.emit(keys[start:], value)
	}
	// Reading the key back now would wait for the writes that made it.
	record := &t.batch[t.waiting%tableBatch]
	record.high, record.value = longKey|uint64(size)<<sizeShift|uint64(start), value
	t.batchKeys, t.untaken = keys, true
	if t.waiting++; t.waiting == tableBatch || len(keys) > t.maxBatchKeys {
		return t.drain()
	}
	return nil
}

// takeKeys moves the batch's short keys into their slots, and hashes the long
// ones, whose total size it returns.
func (t *Table[W, V]) takeKeys(batch []slot[W, V]) (longBytes int) {
	t.batchKeys = slices.Grow(t.batchKeys, wideSize)
	for i := range batch {
		record := &batch[i]
		if record.high < longKey {
			continue
		}
		if key := t.waitingKey(record.high); len(key) <= record.room() {
			record.setKey(key)
		} else {
			var low W
			low[0] = maphash.Bytes(t.seed, key)
			record.low = low
			longBytes += len(key)
		}
	}
	return longBytes
}

// Charge counts memory that added values hold outside the table.
func (t *Table[W, V]) Charge(bytes int) error {
	if t.charge(int64(bytes)) {
		return nil
	}
	return t.Flush()
}

func (t *Table[W, V]) drain() (err error) {
	batch := t.batch[:t.waiting]
	t.waiting = 0
	defer func() {
		err = cmp.Or(foldPanic(recover()), err)
		t.err, t.batchKeys = err, t.batchKeys[:0]
	}()
	if t.err != nil {
		return t.err
	}
	longBytes := 0
	if t.untaken {
		longBytes, t.untaken = t.takeKeys(batch), false
	}
	if 2*(t.used+len(batch)) > len(t.slots) || !t.hasKeyRoom(longBytes) {
		if err := t.makeRoom(longBytes); err != nil {
			return err
		}
	}
	before := t.used
	t.foldBatch(batch, longBytes > 0)
	t.observe(len(batch), t.used-before, t.used)
	return nil
}

// foldPanic makes an error of a panic, which need not belong to the record that is being mapped.
func foldPanic(recovered any) error {
	if recovered == nil {
		return nil
	}
	return fmt.Errorf("fold: %w", parallel.Recovered(recovered))
}

// foldBatch is a pipeline: while one step of records is folded, the long keys of
// a later step and the slots of a still later one are on their way from memory.
func (t *Table[W, V]) foldBatch(batch []slot[W, V], hasLongKeys bool) {
	const keyLead, slotLead = 2 * tableStep, 4 * tableStep
	var indexes [tableBatch]int
	var addresses [2 * tableStep]uintptr
	for at := -slotLead; at < len(batch); at += tableStep {
		if from := at + slotLead; from < len(batch) {
			mem.Prefetch(t.locate(&addresses, batch[from:min(from+tableStep, len(batch))], indexes[from:]))
		}
		if from := at + keyLead; from >= 0 && from < len(batch) && hasLongKeys {
			mem.Prefetch(t.keyAddresses(addresses[:0], batch[from:min(from+tableStep, len(batch))], indexes[from:]))
		}
		if at >= 0 {
			t.foldStep(batch[at:min(at+tableStep, len(batch))], indexes[at:])
		}
	}
}

// locate finds the home slots of records, and returns their addresses.
func (t *Table[W, V]) locate(addresses *[2 * tableStep]uintptr, step []slot[W, V], indexes []int) []uintptr {
	slots, hash := t.slots, t.hash
	for i := range step {
		s := &step[i]
		high := s.high
		if high >= longKey {
			high = 0
		}
		mixed := mix(s.low[0]^hash.seeds[0], high^hash.seeds[1])
		if last := len(s.low) - 1; last > 0 {
			mixed ^= mix(s.low[last/2]^hash.seeds[2], s.low[last]^hash.seeds[3])
		}
		// One product spreads near-equal keys badly for some seeds.
		index := int(mixed * 0x9e3779b97f4a7c15 >> (hash.shift & 63))
		// The second line covers a slot that straddles two, and most collisions.
		address := mem.Address(&slots[index])
		indexes[i], addresses[2*i%len(addresses)], addresses[(2*i+1)%len(addresses)] = index, address, address+uintptr(mem.SizeOf[W]()+24)
	}
	return addresses[:2*len(step)]
}

func (t *Table[W, V]) foldStep(step []slot[W, V], indexes []int) {
	slots, mask := t.slots, len(t.slots)-1
	for i := range step {
		record := &step[i]
		for index := indexes[i]; ; index++ {
			s := &slots[index&mask]
			if s.sameLow(record) && (s.high == record.high && s.high < longKey || t.sameLongKey(s.high, record.high)) {
				s.value = t.fold(s.value, record.value)
				break
			}
			if s.high == 0 {
				*s = *record
				if record.high >= longKey {
					s.high = record.high>>sizeShift<<sizeShift | t.storeKey(t.waitingKey(record.high))
				}
				t.used++
				break
			}
		}
	}
}

// keyAddresses appends where the stored twins of the step's long keys are.
func (t *Table[W, V]) keyAddresses(addresses []uintptr, step []slot[W, V], indexes []int) []uintptr {
	slots, mask := t.slots, len(t.slots)-1
	for i := range step {
		if step[i].high < longKey {
			continue
		}
		index := indexes[i]
		if slots[index].low[0] != step[i].low[0] {
			index++
		}
		if high := slots[index&mask].high; high >= longKey {
			start := mem.Address(&t.storedKey(high)[0])
			addresses = append(addresses, start, start+uintptr(keySize(high)-1))
		}
	}
	return addresses
}

func keySize(high uint64) uint64 { return high >> sizeShift & maxKeySize }

func (t *Table[W, V]) waitingKey(high uint64) []byte {
	return t.batchKeys[high&(1<<sizeShift-1):][:keySize(high)]
}

func (t *Table[W, V]) sameLongKey(stored, waiting uint64) bool {
	return stored >= longKey && waiting >= longKey && bytes.Equal(t.storedKey(stored), t.waitingKey(waiting))
}

// makeRoom grows the table for one more batch, or empties it if memory is short.
func (t *Table[W, V]) makeRoom(keyBytes int) error {
	for {
		forced := t.used == 0
		ok, err := t.growKeys(keyBytes, forced)
		if ok && 2*(t.used+tableBatch) > len(t.slots) {
			ok, err = t.grow(forced, t.rehash)
		}
		if ok || err != nil {
			return err
		}
		t.overflowed = true
		if err := t.passOn(); err != nil {
			return err
		}
	}
}

func (t *Table[W, V]) rehash(old []slot[W, V]) {
	slots, mask := t.slots, len(t.slots)-1
	t.hash.shift = uint8(64 - bits.Len(uint(mask)))
	var indexes [tableStep]int
	var addresses [2 * tableStep]uintptr
	for step := range slices.Chunk(old, tableStep) {
		t.locate(&addresses, step, indexes[:])
		for i := range step {
			if step[i].high != 0 {
				index := indexes[i]
				for slots[index&mask].high != 0 {
					index++
				}
				slots[index&mask] = step[i]
			}
		}
	}
}

// Flush passes every record on, and leaves the table empty.
func (t *Table[W, V]) Flush() error {
	if t.waiting > 0 || t.err != nil {
		if err := t.drain(); err != nil {
			return err
		}
	}
	t.noteKeys(t.used)
	return t.passOn()
}

func (t *Table[W, V]) passOn() error {
	t.used = 0
	return t.sweep(func(run []slot[W, V]) (err error) {
		for i := 0; i < len(run) && err == nil; i++ {
			if s := &run[i]; s.high != 0 {
				err = t.emit(t.keyOf(s), s.value)
			}
		}
		return err
	})
}

func (t *Table[W, V]) keyOf(s *slot[W, V]) []byte {
	if s.high >= longKey {
		return t.storedKey(s.high)
	}
	return s.key(&t.inline)
}
