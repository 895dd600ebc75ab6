package rcfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/writable"
)

const (
	magic = "RCF\x01"
	// oldMagic is the start of a SequenceFile's header, which Hive wrote before 0.9.
	oldMagic = "SEQ\x06\x2dorg.apache.hadoop.hive.ql.io.RCFile$KeyBuffer"

	columnsEntry = "hive.io.rcfile.column.number"
	maxColumns   = 1 << 16
	maxHeader    = 1 << 20
	markerSize   = 16
)

func isRCFile(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic)) || bytes.HasPrefix(head, []byte(oldMagic))
}

// input reads a file, and knows where it is. After its first failure it gives zeros.
type input struct {
	file      io.ReadSeeker
	buffer    *bufio.Reader
	pos, size int64
	err       error
}

var errCutShort = fmt.Errorf("the file is cut short: %w", io.ErrUnexpectedEOF)

func (in *input) fail(err error) {
	if in.err == nil {
		in.err = err
	}
}

// bytes reads n bytes into new memory, which it takes only if the file has them.
func (in *input) bytes(n int64) []byte {
	if n < 0 {
		in.fail(errors.New("a length is negative"))
	} else if n > in.size-in.pos {
		in.fail(errCutShort)
	}
	if in.err != nil {
		return make([]byte, min(max(n, 0), markerSize))
	}
	b := make([]byte, n)
	if _, in.err = io.ReadFull(in.buffer, b); in.err == io.EOF {
		in.err = errCutShort
	}
	in.pos += n
	return b
}

func (in *input) seek(pos int64) {
	switch ahead := pos - in.pos; {
	case in.err != nil:
	case pos > in.size:
		in.err = errCutShort
	case ahead >= 0 && ahead <= int64(in.buffer.Buffered()):
		_, in.err = in.buffer.Discard(int(ahead))
	default:
		_, in.err = in.file.Seek(pos, io.SeekStart)
		in.buffer.Reset(in.file)
	}
	in.pos = pos
}

func (in *input) int32() int64 { return int64(int32(binary.BigEndian.Uint32(in.bytes(4)))) }

func (in *input) flag() bool { return in.bytes(1)[0] != 0 }

func (in *input) text() string {
	head, _ := in.buffer.Peek(9)
	length, n, err := writable.ReadVLong(head)
	if err != nil {
		in.fail(errCutShort)
	} else if in.pos+length > maxHeader {
		in.fail(errors.New("it is larger than 1 MiB"))
	}
	in.bytes(int64(n))
	return string(in.bytes(length))
}

type header struct {
	codec    *compress.Codec
	metadata map[string]string
	columns  int
	// sync is a whole sync entry: four bytes of 0xff and the file's marker.
	sync []byte
	end  int64
}

func readHeader(in *input) (h header, err error) {
	head, _ := in.buffer.Peek(len(oldMagic))
	if !isRCFile(head) {
		return h, errors.New("it is not an RCFile")
	}
	old := head[0] == 'S'
	if in.bytes(4); old {
		in.text()
		in.text()
	}
	compressed := in.flag()
	if old && in.flag() {
		in.fail(errors.New("it claims block compression"))
	}
	if compressed {
		if class := in.text(); in.err == nil {
			h.codec, in.err = compress.ByName(class)
		}
	}
	h.metadata = map[string]string{}
	for n := in.int32(); n > 0 && in.err == nil; n-- {
		name := in.text()
		h.metadata[name] = in.text()
	}
	h.sync = append([]byte{0xff, 0xff, 0xff, 0xff}, in.bytes(markerSize)...)
	h.end = in.pos
	if h.columns, err = strconv.Atoi(h.metadata[columnsEntry]); err != nil || h.columns < 0 || h.columns > maxColumns {
		in.fail(fmt.Errorf("%q is not a number of columns up to %d", h.metadata[columnsEntry], maxColumns))
	}
	if in.err != nil {
		return h, fmt.Errorf("the header: %w", in.err)
	}
	return h, nil
}
