package cli

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/marfil/marfil/storage"
)

// largestChunk bounds what a .crc file can make us buffer. Hadoop's chunks have
// 512 bytes.
const largestChunk = 16 << 20

// longestName is the limit of local file systems and HDFS. A file whose name is nearly that can have no .crc.
const longestName = 255

// checkCRC compares a file with the .crc that Hadoop's local file system keeps
// beside it, if there is one.
func (a *App) checkCRC(ctx context.Context, path string) (found bool, err error) {
	if path == stdinPath {
		return false, nil
	}
	name := storage.Join(storage.Dir(path), "."+storage.Base(path)+".crc")
	sums, err := a.FS.Open(ctx, name)
	if errors.Is(err, fs.ErrNotExist) || err != nil && len(storage.Base(name)) > longestName {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer sums.Close() //nolint:errcheck // only read
	data, err := a.FS.Open(ctx, path)
	if err != nil {
		return false, err
	}
	defer data.Close() //nolint:errcheck // only read
	if err := compareCRC(bufio.NewReaderSize(data, 128<<10), bufio.NewReader(sums)); err != nil {
		return true, fmt.Errorf("%s: %w (%s)", path, err, name)
	}
	return true, nil
}

func compareCRC(data, sums io.Reader) error {
	var header [8]byte
	n, err := fill(sums, header[:])
	if err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(header[4:])
	if n < len(header) || string(header[:4]) != "crc\x00" || size == 0 || size > largestChunk {
		return errors.New("the header of its checksum file is damaged")
	}
	chunk, sum := make([]byte, size), header[:4]
	for offset := int64(0); ; offset += int64(size) {
		n, dataErr := fill(data, chunk)
		m, sumErr := fill(sums, sum)
		switch {
		case dataErr != nil || sumErr != nil:
			return errors.Join(dataErr, sumErr)
		case n == 0 && m == 0:
			return nil
		case n == 0:
			return fmt.Errorf("offset %d: the file ends before its checksums do", offset)
		case m < len(sum):
			return fmt.Errorf("offset %d: the checksums end before the file does", offset)
		case crc32.ChecksumIEEE(chunk[:n]) != binary.BigEndian.Uint32(sum):
			return fmt.Errorf("offset %d: the next %d bytes do not match their checksum; they are damaged, or it is stale", offset, n)
		}
	}
}

// fill reads until buf is full or the data ends, which is no error.
func fill(r io.Reader, buf []byte) (n int, err error) {
	for n < len(buf) && err == nil {
		var more int
		more, err = r.Read(buf[n:])
		n += more
	}
	if err == io.EOF {
		err = nil
	}
	return n, err
}
