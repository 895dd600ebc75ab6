package parquet

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack"
)

// Levels and dictionary indexes are stored as runs, each either one number
// repeated or groups of eight bit-packed ones.

var errRuns = errors.New("damaged: its run-length data is malformed")

// unpack fills dst from data, which holds enough bits.
func unpack[T uint32 | int64](dst []T, data []byte, width int) {
	if width == 0 {
		clear(dst)
		return
	}
	if size := (len(dst)*width + 7) / 8; cap(data) < size+slack {
		data = append(make([]byte, 0, size+slack), data[:size]...)
	}
	bitpack.Unpack(dst, data, uint(width))
}

// nextRun takes a run of at most left numbers off data. Packed is nil for a repeated value.
func nextRun(data []byte, width, left int) (count int, value uint32, packed, rest []byte, err error) {
	header, n := binary.Uvarint(data)
	if n <= 0 || width > 32 {
		return 0, 0, nil, nil, errRuns
	}
	count, data = int(min(header>>1, uint64(left))), data[n:]
	size := (width + 7) / 8
	if header&1 == 1 {
		count = min(8*count, left)
		size = (count*width + 7) / 8
	}
	if size > len(data) {
		return 0, 0, nil, nil, errRuns
	}
	if header&1 == 1 {
		return count, 0, data[:size], data[size:], nil
	}
	for i, b := range data[:size] {
		value |= uint32(b) << (8 * i)
	}
	return count, value, nil, data[size:], nil
}

// decodeIndexes fills dst from a width and runs.
func decodeIndexes(dst []uint32, data []byte) error {
	if len(data) == 0 {
		return errRuns
	}
	width := int(data[0])
	for data = data[1:]; len(dst) > 0; {
		count, value, packed, rest, err := nextRun(data, width, len(dst))
		if err != nil {
			return err
		}
		if packed != nil {
			unpack(dst[:count], packed, width)
		} else {
			fill(dst[:count], value)
		}
		dst, data = dst[count:], rest
	}
	return nil
}

// decodeLevels fills dst from runs of numbers up to greatest.
func decodeLevels(dst, data []byte, greatest byte) error {
	for width := bits.Len8(greatest); len(dst) > 0; {
		count, value, packed, rest, err := nextRun(data, width, len(dst))
		if packed != nil {
			value = uint32(unpackLevels(dst[:count], packed, width))
		} else {
			fill(dst[:count], byte(value))
		}
		if err != nil || value > uint32(greatest) {
			return errRuns
		}
		dst, data = dst[count:], rest
	}
	return nil
}

// unpackLevels fills dst with numbers of at most eight bits. It returns a bound on them.
func unpackLevels(dst, data []byte, width int) (greatest byte) {
	if width == 1 {
		for ; len(dst) >= 8; dst, data = dst[8:], data[1:] {
			// Byte i keeps bit i of its copy, and the sum carries that to its top.
			le.PutUint64(dst, (uint64(data[0])*0x0101010101010101&0x8040201008040201+0x7f7f7f7f7f7f7f7f)>>7&0x0101010101010101)
		}
	}
	held, have := uint(0), 0
	for i := range dst {
		if have < width {
			held, have, data = held|uint(data[0])<<have, have+8, data[1:]
		}
		dst[i], held, have = byte(held&(1<<width-1)), held>>width, have-width
		greatest = max(greatest, dst[i])
	}
	return greatest
}

// appendRuns encodes numbers of a width.
func appendRuns(dst []byte, numbers []uint32, width int) []byte {
	// A shorter repeat costs more as a run of its own, which also breaks the packed one.
	shortest := max(8, 32/max(width, 1))
	start := 0
	for at := 0; at+shortest <= len(numbers); {
		value, end := numbers[at], at+1
		if numbers[at+7] == value {
			for end < len(numbers) && numbers[end] == value {
				end++
			}
		}
		if end-at < shortest {
			at += 8
			continue
		}
		dst = appendRepeat(appendPacked(dst, numbers[start:at], width), value, end-at, width)
		start, at = end, end
	}
	return appendPacked(dst, numbers[start:], width)
}

func appendRepeat(dst []byte, value uint32, count, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(count)<<1)
	return le.AppendUint32(dst, value)[:len(dst)+(width+7)/8]
}

func appendPacked(dst []byte, numbers []uint32, width int) []byte {
	groups := (len(numbers) + 7) / 8
	if groups == 0 {
		return dst
	}
	dst = slices.Grow(binary.AppendUvarint(dst, uint64(groups)<<1|1), groups*width+slack)
	dst, packed := extend(dst, groups*width)
	clear(packed)
	bitpack.Pack(packed, numbers, uint(width))
	return dst
}

// appendLevels appends the levels of a page, after their size.
func appendLevels(dst, levels []byte, greatest byte) []byte {
	if greatest == 0 {
		return dst
	}
	start, width := len(dst), bits.Len8(greatest)
	if dst = le.AppendUint32(dst, 0); countLevel(levels, levels[0]) == len(levels) {
		dst = appendRepeat(dst, uint32(levels[0]), len(levels), width)
	} else {
		numbers := indexPool.get(len(levels))
		defer indexPool.put(numbers)
		for i, level := range levels {
			numbers[i] = uint32(level)
		}
		dst = appendRuns(dst, numbers, width)
	}
	le.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}
