package engine

import (
	"fmt"

	"github.com/marfil/marfil/writable"
)

// serialising returns the function that takes what leaves the table.
//
//go:noinline
func (f *folder[K, V]) serialising() func([]byte, V) error {
	var text []byte
	values, textKeys := newEncoder(f.types.Value), f.textKeys()
	return func(key []byte, v V) error {
		if textKeys {
			text = append(writable.AppendVLong(text[:0], int64(len(key))), key...)
			key = text
		}
		value, err := values.encode(v)
		if err != nil {
			return fmt.Errorf("folded value: %w", err)
		}
		return f.pass(key, value)
	}
}

// skipping returns the function that takes a record past the table.
//
//go:noinline
func (f *folder[K, V]) skipping() func(K, V) {
	var key K
	var value V
	appendKey, appendValue := f.types.Key.Append, f.types.Value.Append
	return func(k K, v V) {
		if f.Stopped() {
			return
		}
		key, value = k, v
		block, err := appendKey(append(f.block, 0), &key)
		if err != nil {
			f.Reject(fmt.Errorf("emitted key: %w", err))
			return
		}
		size := len(block) - len(f.block) - 1
		block = endField(block, size)
		start := len(block) + 1
		if block, err = appendValue(append(block, 0), &value); err != nil {
			f.Reject(fmt.Errorf("emitted value: %w", err))
			return
		}
		f.records, f.bytes = f.records+1, f.bytes+int64(size+len(block)-start)
		if f.block = endField(block, len(block)-start); len(f.block) >= foldBlockBytes {
			if err := f.passBlock(); err != nil {
				f.Fail(err)
			}
		}
	}
}

// foldBlockBytes fits the fastest cache.
const foldBlockBytes = 4 << 10

// pass takes a record on to the overflow or to the sink.
func (f *folder[K, V]) pass(key, value []byte) error {
	if !f.settingAside {
		return f.passOn(key, value)
	}
	if f.block = appendField(appendField(f.block, key), value); len(f.block) < foldBlockBytes {
		return nil
	}
	return f.passBlock()
}

func (f *folder[K, V]) passOn(key, value []byte) error {
	if !f.ending && f.table.Overflowed() {
		f.overflow.watch(key)
		f.followOverflow()
	}
	*f.passed++
	return f.to(key, value)
}

func (f *folder[K, V]) passBlock() error {
	block := f.block
	if f.block = block[:0]; !f.settingAside {
		_, err := passRecords(block, f.passOn)
		return err
	}
	defer f.followOverflow()
	return f.overflow.take(f.Task, block)
}

// followOverflow takes up the choice that all workers share.
func (f *folder[K, V]) followOverflow() {
	if taking := f.overflow.taking.Load(); taking != f.settingAside {
		f.settingAside = taking
		f.table.SetPicky(taking)
	}
}

// foldOverflow takes what was set aside through the table once more.
func (f *folder[K, V]) foldOverflow() error {
	if err := f.overflow.await(f.Task); err != nil {
		return err
	}
	f.ending, f.settingAside = true, false
	f.table.SetPicky(false)
	f.table.Shrink()
	var key K
	var value V
	return f.overflow.replay(f.Task, func(keyData, valueData []byte) error {
		err := f.types.Key.Decode(&f.Arena, keyData, &key)
		if err == nil {
			err = f.types.Value.Decode(&f.Arena, valueData, &value)
		}
		if err != nil {
			return fmt.Errorf("decoding a folded record, whose type does not read what it writes: %w", err)
		}
		f.add(key, value)
		f.charge(len(valueData))
		return nil
	}, f.table.Flush)
}
