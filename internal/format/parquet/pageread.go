package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/marfil/marfil/internal/types/column"
)

// page is a data page whose levels and indexes are unpacked.
type page struct {
	// It has count entries, of which next is the next.
	count, next              int
	repetitions, definitions []byte
	// The entries that are present have a plain value, or an index, of which taken are used.
	plain      []byte
	dictionary *dictionary
	indexes    []uint32
	taken      int
	// An entry costs about weight, and its size if values may be long.
	weight int
	sizes  []uint32

	buffers [][]byte
}

// buffer returns memory that lasts as long as the page.
func (p *page) buffer(n int) []byte {
	p.buffers = append(p.buffers, bytePool.get(n))
	return p.buffers[len(p.buffers)-1]
}

func (p *page) release() {
	for _, buffer := range p.buffers {
		bytePool.put(buffer)
	}
	indexPool.put(p.indexes)
	indexPool.put(p.sizes)
}

// nextPage takes a page's header and stored bytes off the chunk.
func (c *chunkReader) nextPage() (h pageHeader, stored []byte, err error) {
	c.pageOffset = c.offset
	size, err := unmarshal(c.data, &h)
	if err != nil {
		return h, nil, fmt.Errorf("cannot read its header: %s", err.Error())
	}
	if h.count() < 0 {
		return h, nil, errors.New("damaged: it claims a negative number of values")
	}
	if largest := max(int(h.Size), int(h.StoredSize), 4*h.count()); largest > c.limits.Decompressed {
		return h, nil, overLimit("the page", int64(largest), c.limits)
	}
	end := size + int(h.StoredSize)
	if end < size || end > len(c.data) {
		return h, nil, errors.New("damaged: it does not fit in its column")
	}
	stored, c.data, c.offset = c.data[size:end], c.data[end:], c.offset+int64(end)
	return h, stored, nil
}

// loadPage reads the next page, which may be a dictionary, or empty.
func (c *chunkReader) loadPage() error {
	h, data, err := c.nextPage()
	if err != nil {
		return err
	}
	if h.CRC.V != 0 && uint32(h.CRC.V) != crc32.ChecksumIEEE(data) {
		return errors.New("damaged: its checksum is wrong")
	}
	p := &page{count: h.count()}
	switch h.Type {
	case spec.DictionaryPage:
		defer p.release()
		return c.loadDictionary(p, data, int(h.Size))
	case spec.DataPage:
		err = c.loadV1(p, &h.Data.V, data, int(h.Size))
	case spec.DataPageV2:
		err = c.loadV2(p, &h.DataV2.V, data, int(h.Size))
	default:
		return nil
	}
	if err == nil && p.count > 0 {
		c.pages = append(c.pages, p)
	}
	return err
}

func (c *chunkReader) decompress(p *page, data []byte, size int) (_ []byte, err error) {
	if c.codec == spec.Uncompressed {
		if len(data) != size {
			return nil, fmt.Errorf("damaged: it has %d bytes, and claims %d", len(data), size)
		}
		return data, nil
	}
	data, err = decompressPage(c.codec, data, size)
	p.buffers = append(p.buffers, data)
	return data, err
}

func (c *chunkReader) loadDictionary(p *page, data []byte, size int) (err error) {
	if data, err = c.decompress(p, data, size); err != nil {
		return err
	}
	if data, err = c.toPlain(p, spec.Plain, data, p.count); err != nil {
		return err
	}
	entries := column.New(c.leaf.t)
	if _, err = c.decodePlain(entries, data, p.count); err == nil {
		c.dictionary = newDictionary(entries)
	}
	return err
}

var errLevels = errors.New("damaged: its levels do not fit in it")

func (c *chunkReader) loadV1(p *page, h *dataHeader, data []byte, size int) (err error) {
	if data, err = c.decompress(p, data, size); err != nil {
		return err
	}
	var sections [2][]byte
	encodings := [2]spec.Encoding{h.Repetitions, h.Definitions}
	for i, greatest := range [2]byte{c.leaf.levels.repetition, c.leaf.levels.definition} {
		if greatest == 0 {
			continue
		}
		if encodings[i] != spec.RLE {
			return fmt.Errorf("cannot read levels in the encoding %v", encodings[i])
		}
		end := arrayEnd(data, 0)
		if end > len(data) {
			return errLevels
		}
		sections[i], data = data[4:end], data[end:]
	}
	return c.unpackPage(p, sections[0], sections[1], h.Encoding, data)
}

func (c *chunkReader) loadV2(p *page, h *dataHeaderV2, data []byte, size int) (err error) {
	middle := int(h.RepetitionsSize)
	end := middle + int(h.DefinitionsSize)
	if middle < 0 || end < middle || end > len(data) {
		return errLevels
	}
	values := data[end:]
	if (!h.Compressed.Valid || h.Compressed.V) && len(values) > 0 {
		if values, err = c.decompress(p, values, size-end); err != nil {
			return err
		}
	}
	return c.unpackPage(p, data[:middle], data[middle:end], h.Encoding, values)
}

func (c *chunkReader) unpackPage(p *page, repetitions, definitions []byte, encoding spec.Encoding, values []byte) (err error) {
	greatest, present := c.leaf.levels, p.count
	if greatest.repetition > 0 {
		p.repetitions = p.buffer(p.count)
		err = decodeLevels(p.repetitions, repetitions, greatest.repetition)
	}
	if greatest.definition > 0 && err == nil {
		p.definitions = p.buffer(p.count)
		err = decodeLevels(p.definitions, definitions, greatest.definition)
		present = countLevel(p.definitions, greatest.definition)
	}
	switch p.weight = valueCost; {
	case err != nil || present == 0:
		return err
	case encoding == spec.RLEDictionary || encoding == plainDictionary:
		err = c.unpackIndexes(p, values, present)
	default:
		p.plain, err = c.toPlain(p, encoding, values, present)
	}
	if err == nil {
		c.weigh(p, present)
	}
	return err
}

func (c *chunkReader) unpackIndexes(p *page, data []byte, count int) error {
	p.dictionary, p.indexes = c.dictionary, indexPool.get(count)
	if err := decodeIndexes(p.indexes, data); err != nil {
		return err
	}
	if p.dictionary == nil || int(slices.Max(p.indexes)) >= p.dictionary.Len() {
		return errors.New("damaged: it points outside its dictionary")
	}
	return nil
}

// weigh estimates the size of a page's values, or finds each where they may be long.
func (c *chunkReader) weigh(p *page, present int) {
	const short = 256
	size := len(p.plain) / present
	switch {
	case p.dictionary != nil:
		size = p.dictionary.longest
	case c.leaf.width > 0:
		p.weight += c.leaf.width &^ 15
		return
	}
	if p.repetitions == nil && size <= short && max(len(p.plain), 2*short) <= c.limits.Record {
		p.weight += size
		return
	}
	if size == 0 {
		return
	}
	p.sizes = indexPool.get(p.count)
	at := 0
	for e := range p.sizes {
		switch {
		case p.definitions != nil && p.definitions[e] != c.leaf.levels.definition:
			p.sizes[e] = 0
		case p.dictionary != nil:
			p.sizes[e], at = uint32(len(p.dictionary.Bytes(int(p.indexes[at])))), at+1
		default:
			end := min(arrayEnd(p.plain, at), len(p.plain))
			p.sizes[e], at = uint32(max(end-at-4, 0)), end
		}
	}
}
