package bunzip

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/bits"
	"slices"
	"sync"
)

const (
	maxBlockSize = 900_000
	maxCodes     = 6
	// groupSize is how many symbols share one choice of code.
	groupSize = 50
)

// decoder is the working memory for one block.
type decoder struct {
	codes     [maxCodes]code
	selectors []uint8 // the code of each group
	recent    [256]byte
	counts    [256]uint32
	// rows holds the last byte of each sorted rotation, and later, above that, the
	// row that follows it.
	rows   []uint32
	runs   []byte
	mirror [4096]byte
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

var errTooLong = errors.New("it holds more than a block can")

// decodeBlock decodes into buffer a block that must be exactly size bits long.
func decodeBlock(buffer []byte, r bitReader, size int64) ([]byte, error) {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	end := r.position() + size
	r.read(magicBits)
	checksum, randomised, origin := uint32(r.read(crcBits)), r.read(1) == 1, r.read(24)
	symbols := d.readAlphabet(&r) + 2
	if err := d.readCodes(&r, symbols); err != nil {
		return nil, err
	}
	if err := d.readRows(&r, symbols); err != nil {
		return nil, err
	}
	if r.position() != end || origin >= len(d.rows) {
		return nil, errors.New("it does not end where the next one starts")
	}
	d.unsort(origin)
	if randomised {
		derandomise(d.runs)
	}
	content := expandRuns(buffer, d.runs)
	if d.checksum(content) != checksum {
		return nil, errors.New("its checksum is wrong")
	}
	return content, nil
}

// readAlphabet reads which bytes occur, and returns how many do.
func (d *decoder) readAlphabet(r *bitReader) (n int) {
	ranges := r.read(16)
	for high := range 16 {
		if ranges&(0x8000>>high) == 0 {
			continue
		}
		present := r.read(16)
		for low := range 16 {
			if present&(0x8000>>low) != 0 {
				d.recent[n] = byte(16*high + low)
				n++
			}
		}
	}
	return n
}

func (d *decoder) readCodes(r *bitReader, symbols int) error {
	codes, groups := r.read(3), r.read(15)
	if symbols == 2 || codes < 2 || codes > maxCodes {
		return errCode
	}
	recent := [maxCodes]uint8{0, 1, 2, 3, 4, 5}
	d.selectors = d.selectors[:0]
	for range groups {
		rank := 0
		for r.read(1) == 1 {
			if rank++; rank == codes {
				return errCode
			}
		}
		d.selectors = append(d.selectors, moveToFront(recent[:], rank))
	}
	for i := range codes {
		if err := d.codes[i].read(r, symbols); err != nil {
			return err
		}
	}
	return nil
}

func moveToFront(recent []byte, rank int) byte {
	b := recent[rank]
	copy(recent[1:rank+1], recent[:rank])
	recent[0] = b
	return b
}

// readRows decodes the symbols. 0 and 1 are the digits of a count of repeats, the
// last ends the block, and the others are ranks among the recently used bytes.
func (d *decoder) readRows(r *bitReader, symbols int) error {
	clear(d.counts[:])
	rows := d.rows[:0]
	repeats, digit := 0, 1
	for _, selector := range d.selectors {
		c := &d.codes[selector]
		for range groupSize {
			if r.held < maxCodeLength {
				r.refill()
			}
			entry := c.quick[r.word>>(64-quickBits)]
			if entry == 0 {
				if entry = c.lookUpLong(r.word); entry == 0 {
					return errCode
				}
			}
			r.word, r.held = r.word<<(entry&31), r.held-uint(entry&31)
			symbol := int(entry >> 5)
			if symbol < 2 {
				repeats, digit = repeats+digit<<symbol, digit<<1
			}
			if len(rows)+repeats > maxBlockSize {
				return errTooLong
			}
			if symbol < 2 {
				continue
			}
			d.counts[d.recent[0]] += uint32(repeats)
			for digit = 1; repeats > 0; repeats-- {
				rows = append(rows, uint32(d.recent[0]))
			}
			if symbol == symbols-1 {
				d.rows = rows
				return nil
			}
			b := moveToFront(d.recent[:], symbol-1)
			d.counts[b]++
			rows = append(rows, uint32(b))
		}
	}
	return errTooLong
}

// unsort inverts the Burrows-Wheeler transform, from rows into runs.
func (d *decoder) unsort(origin int) {
	var total uint32
	for b, count := range d.counts {
		d.counts[b], total = total, total+count
	}
	rows := d.rows
	for i := range rows {
		b := byte(rows[i])
		rows[d.counts[b]] |= uint32(i) << 8
		d.counts[b]++
	}
	runs := slices.Grow(d.runs[:0], len(rows))[:len(rows)]
	row := rows[origin]
	for i := range runs {
		row = rows[row>>8]
		runs[i] = byte(row)
	}
	d.runs = runs
}

// expandRuns undoes the first step of compression, in which four equal bytes are
// followed by a count of more.
func expandRuns(dst, runs []byte) []byte {
	copied := 0
	for i := 0; i+4 < len(runs); i++ {
		if four := binary.LittleEndian.Uint32(runs[i:]); four == bits.RotateLeft32(four, 8) {
			dst = append(dst, runs[copied:i+4]...)
			start, count := len(dst), int(runs[i+4])
			if start+count > cap(dst) {
				dst = slices.Grow(dst, start+count) // doubles, where append would creep
			}
			dst = dst[:start+count]
			for k := range dst[start:] {
				dst[start+k] = byte(four)
			}
			i, copied = i+4, i+5
		}
	}
	return append(dst, runs[copied:]...)
}

// checksum is CRC-32 with the highest bit of each byte first. Mirroring the bits
// lets the processor's instructions for the usual order compute it.
func (d *decoder) checksum(content []byte) uint32 {
	var sum uint32
	for part := range slices.Chunk(content, len(d.mirror)) {
		mirror := d.mirror[:copy(d.mirror[:], part)]
		for i := 0; i < len(mirror); i += 8 {
			word := d.mirror[i : i+8]
			binary.LittleEndian.PutUint64(word, bits.Reverse64(binary.BigEndian.Uint64(word)))
		}
		sum = crc32.Update(sum, crc32.IEEETable, mirror)
	}
	return bits.Reverse32(sum)
}
