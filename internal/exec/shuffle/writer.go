package shuffle

import (
	"fmt"
	"time"
)

// Writer adds one worker's records to a Shuffle.
type Writer struct {
	shuffle   *Shuffle
	worker    int
	account   account
	buffer    buffer
	reserved  int64 // the buffer's part of account
	partition func(key []byte) int
	sortKey   []byte
	file      *runFile
	// release frees what a fold table or combiner holds.
	release func()
	// overflow, if set, empties a full buffer in place of a spill.
	overflow func() error
	// ceiling, if not 0, is the most that the buffer may reserve.
	ceiling int64
}

// SetRank gives the rank of the records that follow. No two Writers share a rank,
// unless the order of equal keys does not matter.
func (w *Writer) SetRank(rank Rank) { w.buffer.setRank(rank) }

// Add copies in a serialised record.
func (w *Writer) Add(key, value []byte) error {
	config := &w.shuffle.config
	partition := 0
	if w.partition != nil {
		if partition = w.partition(key); uint(partition) >= uint(config.Partitions) {
			return fmt.Errorf("the partitioner chose partition %d, but there are %d reducers", partition, config.Partitions)
		}
	}
	var sortKey []byte
	cut := 0
	if config.Order.Text {
		cut = textPrefixSize(key)
	} else if config.Order.AppendSortKey != nil {
		w.sortKey = config.Order.AppendSortKey(w.sortKey[:0], key)
		if sortKey, cut = w.sortKey, len(w.sortKey); cut > 0 && config.Order.AppendKey != nil {
			key = nil
		}
	}
	if size := maxHeaderSize + len(sortKey) + len(key) + len(value); !w.buffer.hasRoom(size) {
		if err := w.makeRoom(size); err != nil {
			return err
		}
	}
	w.buffer.add(partition, sortKey, key, value, cut, config.Order.Text)
	return nil
}

// Borrow returns a block of at least size bytes, and at least a page, from the
// shuffle's budget. It is nil if that has no room.
func (w *Writer) Borrow(size int) ([]byte, error) {
	size = max(size, w.account.pool.pageSize)
	if !w.account.reserve(int64(size), false) {
		return nil, nil
	}
	return w.account.pool.alloc(size)
}

// Return takes back a block from Borrow.
func (w *Writer) Return(block []byte) {
	w.account.pool.free(block)
	w.account.release(int64(len(block)))
}

// textPrefixSize returns the size of the VInt length that a Text starts with.
func textPrefixSize(key []byte) int {
	if len(key) == 0 {
		return 0
	}
	if first := int8(key[0]); first < -112 {
		return min(int(-111-first), len(key))
	}
	return 1
}

func (w *Writer) makeRoom(size int) error {
	for {
		// An empty buffer always gets its memory, so no worker ever waits for
		// another and a record larger than the budget still passes.
		cost, empty := w.buffer.cost(size), w.buffer.records == 0
		if (empty || w.ceiling == 0 || w.reserved+cost <= w.ceiling) && w.account.reserve(cost, empty) {
			w.reserved += cost
			return w.buffer.grow(size)
		}
		if err := w.freeMemory(); err != nil {
			return err
		}
	}
}

func (w *Writer) freeMemory() error {
	if w.overflow != nil {
		return w.overflow()
	}
	if idle := w.shuffle.takeIdleWriter(); idle != nil {
		return idle.spill(w.worker)
	}
	return w.spill(w.worker)
}

// spill writes the buffer out as a sorted run, on the given worker's time.
func (w *Writer) spill(worker int) error {
	if w.buffer.records == 0 {
		return nil
	}
	s, began := w.shuffle, time.Now()
	data, err := s.sort([]*buffer{&w.buffer}, 1)
	if err != nil {
		return err
	}
	defer data.free()
	if w.file == nil {
		if w.file, err = s.createRunFile(); err != nil {
			return err
		}
	}
	run := &run{file: w.file}
	if err := data.writeBlocks(&blockWriter{size: s.blockSize(), flush: run.addBlock}); err != nil {
		return err
	}
	s.addRun(run)
	records, bytes := run.size()
	s.config.Observe(Event{Kind: Spill, Worker: worker, Start: began, Records: records, Bytes: bytes})
	w.empty()
	return nil
}

func (w *Writer) empty() {
	w.buffer.reset()
	w.account.release(w.reserved)
	w.reserved = 0
}

// Done says that no more records come, so that another worker which needs the
// memory may spill them.
func (w *Writer) Done() {
	w.releaseFront()
	w.shuffle.mu.Lock()
	defer w.shuffle.mu.Unlock()
	w.shuffle.idle = append(w.shuffle.idle, w)
}

func (w *Writer) releaseFront() {
	if w.release != nil {
		w.release()
		w.release = nil
	}
}
