package shuffle

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// A sorted run is a series of blocks, none of which crosses a partition:
//
//	u32 CRC-32C of the rest | u8 version | u32 record count | u32 size | records
//
// Each record is followed by its rank: two big-endian u16 or, after the byte longRank,
// two u32. Runs live only as long as a job, so a reader knows just one version.
const (
	blockVersion    = 2
	longRank        = 0xff
	blockHeaderSize = 13
	maxBlockSize    = 256 << 10
	// maxBlockPayload is what the size field can state.
	maxBlockPayload = 1<<32 - 1
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("damaged block")
)

func blockRecords(block []byte) int64 { return int64(binary.LittleEndian.Uint32(block[5:])) }

func blockLength(header []byte) int64 {
	return blockHeaderSize + int64(binary.LittleEndian.Uint32(header[9:]))
}

// checkBlock returns the records of a block that is whole and undamaged.
func checkBlock(block []byte) ([]byte, error) {
	switch {
	case len(block) <= blockHeaderSize || blockLength(block) != int64(len(block)):
		return nil, fmt.Errorf("%w: wrong length", errDamaged)
	case binary.LittleEndian.Uint32(block) != crc32.Checksum(block[4:], castagnoli):
		return nil, fmt.Errorf("%w: wrong checksum", errDamaged)
	case block[4] != blockVersion:
		return nil, fmt.Errorf("%w: version %d, where this program writes %d", errDamaged, block[4], blockVersion)
	}
	return block[blockHeaderSize:], nil
}

// blockWriter packs sorted records into blocks.
type blockWriter struct {
	size int
	// flush receives each block, and must not keep it.
	flush func(partition int, block []byte) error

	block     []byte
	partition int
	records   uint32
}

// add takes a record and its packed rank.
func (w *blockWriter) add(partition int, record []byte, rank uint64) error {
	if partition != w.partition || len(w.block)+len(record) > w.size {
		if err := w.close(); err != nil {
			return err
		}
	}
	block := w.block
	if w.records == 0 {
		block = append(block[:0], make([]byte, blockHeaderSize)...)
	}
	if block = append(block, record...); rank < longRank<<40 && uint32(rank) < 1<<16 {
		w.block = binary.BigEndian.AppendUint32(block, uint32(rank>>16|rank))
	} else {
		w.block = binary.BigEndian.AppendUint64(append(block, longRank), rank)
	}
	w.partition = partition
	w.records++
	return nil
}

// close flushes the open block, if there is one.
func (w *blockWriter) close() error {
	if w.records == 0 {
		return nil
	}
	block := w.block
	size := int64(len(block) - blockHeaderSize)
	if size > maxBlockPayload {
		return fmt.Errorf("a record of %d bytes is over the shuffle's limit of 4 GiB", size)
	}
	block[4] = blockVersion
	binary.LittleEndian.PutUint32(block[5:], w.records)
	binary.LittleEndian.PutUint32(block[9:], uint32(size))
	binary.LittleEndian.PutUint32(block, crc32.Checksum(block[4:], castagnoli))
	w.block, w.records = block[:0], 0
	return w.flush(w.partition, block)
}

// readRank returns the packed rank that b starts with and its size, or a size of 0.
func readRank(b []byte) (rank uint64, size int) {
	switch {
	case len(b) >= 4 && b[0] != longRank:
		both := uint64(binary.BigEndian.Uint32(b))
		return both>>16<<32 | both&0xffff, 4
	case len(b) >= 9:
		return binary.BigEndian.Uint64(b[1:]), 9
	}
	return 0, 0
}
