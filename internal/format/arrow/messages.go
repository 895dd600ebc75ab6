package arrow

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/marfil/marfil/task"
)

// messages hands checked messages to the library's reader. They are those of a
// stream, or the ones that a file's footer lists.
type messages struct {
	src   *bufio.Reader
	limit int
	// offset is where src is, and start where the last message began.
	offset, start int64

	// The rest is for a file.
	file                  io.ReadSeeker
	size                  int64
	schema                []byte
	dictionaries, batches []int64
}

func (*messages) Retain()  {}
func (*messages) Release() {}

var errCut = errors.New("the Arrow data is cut short")

// read takes n bytes. Its memory follows the bytes that come.
func (m *messages) read(n int64) (data []byte, err error) {
	step := int64(16 << 20)
	if m.file != nil {
		step = m.size - m.offset
	}
	if n < 0 || m.file != nil && n > step {
		return nil, errors.New("damaged: a size is out of range")
	}
	for int64(len(data)) < n && err == nil {
		var added []byte
		data, added = extend(data, int(min(n-int64(len(data)), max(step, 3*int64(len(data))))))
		_, err = io.ReadFull(m.src, added)
	}
	if m.offset += n; errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCut
	}
	return slices.Clip(data), err
}

func (m *messages) seek(offset int64) error {
	if offset < 0 || offset > m.size {
		return fmt.Errorf("damaged: offset %d lies outside the file", offset)
	}
	_, err := m.file.Seek(offset, io.SeekStart)
	m.src.Reset(m.file)
	m.offset = offset
	return err
}

// Message returns the next message, or io.EOF.
func (m *messages) Message() (*ipc.Message, error) {
	meta, body, err := m.next()
	if err == nil {
		err = checkMessage(meta, body, m.limit)
	}
	if err != nil {
		return nil, err
	}
	return ipc.NewMessage(memory.NewBufferBytes(meta), memory.NewBufferBytes(body)), nil
}

func (m *messages) next() (meta, body []byte, err error) {
	switch {
	case m.file == nil:
	case m.schema != nil:
		meta, m.schema = m.schema, nil
		return meta, nil, nil
	case len(m.batches) == 0:
		return nil, nil, io.EOF
	case len(m.dictionaries) > 0:
		err, m.dictionaries = m.seek(m.dictionaries[0]), m.dictionaries[1:]
	default:
		err, m.batches = m.seek(m.batches[0]), m.batches[1:]
	}
	if m.start = m.offset; err == nil {
		meta, err = m.readMeta()
	}
	if err == nil {
		message := rootOf(meta)
		body, err = m.read(message.GetInt64Slot(slot(messageBodySize), 0))
	}
	return meta, body, err
}

func (m *messages) readMeta() ([]byte, error) {
	// Before Arrow 0.15 the size came first.
	word, err := m.read(4)
	if err == nil && string(word) == continuation {
		word, err = m.read(4)
	}
	if err != nil {
		return nil, err
	}
	switch size := int64(le.Uint32(word)); {
	case size > int64(m.limit):
		return nil, overLimit("a message's header", size, m.limit)
	case size > 0:
		return m.read(size)
	}
	if _, err := m.src.Peek(1); err != nil && m.file == nil {
		return nil, err
	}
	return nil, errors.New("more data follows the end of the Arrow stream")
}

// readFooter makes the messages those of a file.
func (m *messages) readFooter(file io.ReadSeeker, size int64) (err error) {
	m.file, m.size = file, size
	readAt := func(offset, n int64) ([]byte, error) {
		if err := m.seek(offset); err != nil {
			return nil, err
		}
		return m.read(n)
	}
	const tailSize = 4 + int64(len(fileMagic))
	tail, err := readAt(max(size-tailSize, 0), min(size, tailSize))
	if err != nil || size < 2*tailSize || string(tail[4:]) != fileMagic {
		return cmp.Or(err, errors.New("the Arrow file is cut short: it does not end with "+fileMagic))
	}
	length := int64(le.Uint32(tail))
	if length > int64(m.limit) && length < size {
		return overLimit("the footer", length, m.limit)
	}
	data, err := readAt(size-tailSize-length, length)
	if err != nil {
		return err
	}
	footer := rootOf(data)
	m.schema, m.dictionaries, m.batches = schemaMessage(footer), blockOffsets(footer, footerDictionaries), blockOffsets(footer, footerBatches)
	return nil
}

func blockOffsets(footer table, field int) (offsets []int64) {
	const blockSize = 24
	for block := range slices.Chunk(footer.vector(field, blockSize), blockSize) {
		offsets = append(offsets, int64(le.Uint64(block)))
	}
	return offsets
}

// schemaMessage puts before a footer a message whose header is the footer's schema.
// The message at a file's start cannot serve, since Polars leaves its size out.
func schemaMessage(footer table) []byte {
	const version5, tableAt, headerAt, size = 4, 16, 20, 32
	head := le.AppendUint32(nil, tableAt)
	// The sizes of the vtable and the table, the places of version, kind and header, and padding.
	for _, n := range []uint16{10, 12, 8, 10, headerAt - tableAt, 0} {
		head = le.AppendUint16(head, n)
	}
	head = le.AppendUint32(head, tableAt-4)
	head = le.AppendUint32(head, size-headerAt+uint32(footer.child(footerSchema).Pos))
	head = append(le.AppendUint16(head, version5), kindSchema)
	return slices.Concat(head, make([]byte, size-len(head)), footer.Bytes)
}

// keep leaves a file the batches that start in a split.
func (m *messages) keep(split task.Split) {
	var kept []int64
	start := int64(0)
	for _, offset := range m.batches {
		// Whatever a footer claims, each batch lies in one split, and they keep their order.
		if start = min(max(start, offset), m.size-1); start >= split.Start && start-split.Start < split.Length {
			kept = append(kept, offset)
		}
	}
	m.batches = kept
}
