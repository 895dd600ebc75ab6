package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// column reads one leaf of the schema, a page at a time.
type column struct {
	reader   *Reader
	name     string
	index    int
	physical parquet.Type
	// levels holds for a value that is present.
	levels levels

	// The pages from offset to end are yet to be read; page is where the current one starts.
	page, offset, end int64
	codec             format.CompressionCodec
	dictionary        values

	// The page has count entries, of which next is the next. Only those that are
	// present have a value, or an index into the dictionary.
	count, next              int
	repetitions, definitions []byte
	values                   values
	indexes                  []uint32
	taken                    int
}

// blame names the column and its page in err or, if that is nil, in the given cause.
func (c *column) blame(err error, cause string) error {
	if err == nil {
		err = errors.New("damaged: " + cause)
	}
	return fmt.Errorf("column %s, page at offset %d: %w", c.name, c.page, err)
}

func (c *column) start(chunk *format.ColumnChunk) error {
	if chunk.FilePath != "" || chunk.CryptoMetadata.Value != nil {
		return errors.New("the column is encrypted, or kept in another file")
	}
	m := &chunk.MetaData
	c.offset, c.codec, c.dictionary = m.DataPageOffset, m.Codec, values{}
	if m.DictionaryPageOffset > 0 && (m.DictionaryPageOffset < c.offset || c.offset == 0) {
		c.offset = m.DictionaryPageOffset
	}
	if c.page, c.end = c.offset, c.offset+m.TotalCompressedSize; m.NumValues == 0 {
		c.end = c.offset
	}
	return nil
}

// more reports whether the row group has another entry, and makes it the next.
func (c *column) more() (bool, error) {
	for c.next == c.count {
		if c.offset >= c.end {
			return false, nil
		}
		if err := c.readPage(); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (c *column) definition() int {
	if c.levels.definition == 0 {
		return 0
	}
	return int(c.definitions[c.next])
}

func (c *column) repetition() int { return int(c.repetitions[c.next]) }

// take passes an entry that is present, and returns its value.
func (c *column) take() stored {
	i := c.taken
	c.next, c.taken = c.next+1, i+1
	if c.indexes != nil {
		return c.dictionary.at(int(c.indexes[i]))
	}
	return c.values.at(i)
}

func (c *column) readHeader() (header format.PageHeader, err error) {
	c.page = c.offset
	// A header does not state its size, and may hold long statistics.
	for window := int64(1 << 10); ; window *= 16 {
		data, err := c.reader.readAt(c.offset, min(window, c.end-c.offset))
		if err != nil {
			return header, err
		}
		size, err := unmarshal(data, &header)
		if !errors.Is(err, io.ErrUnexpectedEOF) || window >= min(c.end-c.offset, int64(c.reader.limits.Page)/16) {
			c.offset += int64(size)
			return header, err
		}
	}
}

func (c *column) readPage() error {
	header, err := c.readHeader()
	if err != nil {
		return fmt.Errorf("cannot read its header: %s", err.Error())
	}
	count := int(max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues, header.DictionaryPageHeader.V.NumValues))
	size := int(header.UncompressedPageSize)
	if min(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues, header.DictionaryPageHeader.V.NumValues) < 0 {
		return errors.New("damaged: it claims a negative number of values")
	}
	if largest := max(int64(size), int64(header.CompressedPageSize), 4*int64(count)); largest > int64(c.reader.limits.Page) {
		return c.reader.overLimit("the page", largest)
	}
	data, err := c.reader.readAt(c.offset, int64(header.CompressedPageSize))
	if err != nil {
		return err
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(data) {
		return errors.New("damaged: its checksum is wrong")
	}
	c.offset += int64(len(data))
	if header.Type == format.DataPageV2 {
		return c.readPageV2(&header.DataPageHeaderV2.V, data, size, count)
	}
	if data, err = decompress(c.codec, data, size); err != nil {
		return err
	}
	switch header.Type {
	case format.DictionaryPage:
		c.dictionary, err = decodeValues(c.physical, format.Plain, data, count)
	case format.DataPage:
		err = c.readPageV1(&header.DataPageHeader.V, data, count)
	}
	return err
}

var errLevels = errors.New("damaged: its levels do not fit in it")

func (c *column) readPageV1(header *format.DataPageHeader, data []byte, count int) error {
	var sections [2][]byte
	encodings := [2]format.Encoding{header.RepetitionLevelEncoding, header.DefinitionLevelEncoding}
	for i, greatest := range [2]int{c.levels.repetition, c.levels.definition} {
		if greatest == 0 {
			continue
		}
		if encodings[i] != format.RLE {
			return fmt.Errorf("cannot read levels in the encoding %v", encodings[i])
		}
		if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
			return errLevels
		}
		end := 4 + binary.LittleEndian.Uint32(data)
		sections[i], data = data[4:end], data[end:]
	}
	return c.decode(sections[0], sections[1], header.Encoding, data, count)
}

func (c *column) readPageV2(header *format.DataPageHeaderV2, data []byte, size, count int) (err error) {
	middle := int(header.RepetitionLevelsByteLength)
	end := middle + int(header.DefinitionLevelsByteLength)
	if middle < 0 || end < middle || end > len(data) {
		return errLevels
	}
	encoded := data[end:]
	if (!header.IsCompressed.Valid || header.IsCompressed.V) && len(encoded) > 0 {
		if encoded, err = decompress(c.codec, encoded, size-end); err != nil {
			return err
		}
	}
	return c.decode(data[:middle], data[middle:end], header.Encoding, encoded, count)
}

func (c *column) decode(repetitions, definitions []byte, encoding format.Encoding, data []byte, count int) (err error) {
	if c.repetitions, err = decodeLevels(c.repetitions, repetitions, c.levels.repetition, count); err != nil {
		return err
	}
	if c.definitions, err = decodeLevels(c.definitions, definitions, c.levels.definition, count); err != nil {
		return err
	}
	present := count
	for _, level := range c.definitions {
		if int(level) != c.levels.definition {
			present--
		}
	}
	c.count, c.next, c.taken, c.indexes = count, 0, 0, nil
	switch {
	case present == 0:
	case encoding == format.RLEDictionary || encoding == format.PlainDictionary: //nolint:staticcheck // Older files have it.
		c.indexes, err = decodeIndexes(data, present, c.dictionary.count)
	default:
		c.values, err = decodeValues(c.physical, encoding, data, present)
	}
	return err
}
