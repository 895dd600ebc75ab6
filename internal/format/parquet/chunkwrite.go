package parquet

import (
	"errors"
	"hash/crc32"
	"math"
	"math/bits"

	spec "github.com/parquet-go/parquet-go/format"
)

// pageBytes is about how many bytes of plain values make a page.
const pageBytes = 1 << 20

// chunkWriter stores one leaf of a row group. Version 1 pages, with plain values
// or a dictionary, are what every reader takes, old Hive and Impala too.
type chunkWriter struct {
	*field
	run run
	// indexes is nil without a dictionary.
	indexes []uint32
	pages   []*pageWriter
	meta    chunkMeta
}

type pageWriter struct {
	*field
	header pageHeader
	run    run
	// A page of indexes has these in place of the run's values.
	indexes    []uint32
	indexWidth int

	bounds          bounds
	encoded, stored []byte
}

// plan chooses the encoding, and cuts the pages.
func (c *chunkWriter) plan(codec spec.CompressionCodec) {
	c.meta = chunkMeta{Type: c.element.Type.V, Path: c.path, Codec: codec, Entries: int64(c.run.count), Encodings: []spec.Encoding{spec.Plain, spec.RLE}}
	var distinct run
	if distinct, c.indexes = buildDictionary(c.field, c.run.values, c.run.present(c.field)); c.indexes == nil {
		for rest := c.run; rest.count > 0; {
			c.addPage(rest.take(c.field, unbounded, pageBytes), spec.Plain)
		}
		return
	}
	c.meta.Encodings[0] = plainDictionary
	header := spec.DictionaryPageHeader{NumValues: int32(distinct.count), Encoding: plainDictionary}
	c.pages = []*pageWriter{{field: c.field, run: distinct, header: pageHeader{Type: spec.DictionaryPage, Dictionary: some(header)}}}
	// The pages are cut as if each index were a value of one byte.
	rest, indexes, asIndexes := c.run, c.indexes, field{levels: c.levels, width: 1}
	for rest.values = rest.values[:len(indexes)]; rest.count > 0; {
		p := c.addPage(rest.take(&asIndexes, unbounded, pageBytes/4), plainDictionary)
		p.indexWidth = max(1, bits.Len(uint(distinct.count-1)))
		p.indexes, indexes, p.run.values = indexes[:len(p.run.values)], indexes[len(p.run.values):], nil
	}
}

func (c *chunkWriter) addPage(r run, encoding spec.Encoding) *pageWriter {
	header := dataHeader{Entries: int32(r.count), Encoding: encoding, Definitions: spec.RLE, Repetitions: spec.RLE}
	p := &pageWriter{field: c.field, run: r, header: pageHeader{Type: spec.DataPage, Data: some(header)}}
	c.pages = append(c.pages, p)
	return p
}

// compress encodes the page and its header, and finds its bounds.
func (p *pageWriter) compress(codec spec.CompressionCodec) (err error) {
	body := p.run.values
	p.bounds = p.boundsOf(body)
	if p.header.Type == spec.DataPage && (p.levels.definition > 0 || p.indexWidth > 0 || p.element.Type.V == spec.Boolean) {
		room := bytePool.get(len(body) + 2*p.run.count + len(p.indexes)*p.indexWidth/8 + 2*slack)
		defer bytePool.put(room)
		body = p.appendData(room[:0])
	}
	if len(body) > largestValue || p.run.count > math.MaxInt32 {
		return errors.New("column " + p.name + ": a row is too large for a Parquet page")
	}
	if p.stored, err = compressPage(codec, body, p.indexWidth > 8); err != nil {
		return err
	}
	p.header.Size, p.header.StoredSize, p.header.CRC = int32(len(body)), int32(len(p.stored)), some(int32(crc32.ChecksumIEEE(p.stored)))
	p.encoded, err = marshal(&p.header)
	return err
}

func (p *pageWriter) appendData(dst []byte) []byte {
	dst = appendLevels(dst, p.run.repetitions, p.levels.repetition)
	dst = appendLevels(dst, p.run.definitions, p.levels.definition)
	switch {
	case p.indexWidth > 0:
		return appendRuns(append(dst, byte(p.indexWidth)), p.indexes, p.indexWidth)
	case p.element.Type.V == spec.Boolean:
		dst, packed := extend(dst, (len(p.run.values)+7)/8)
		clear(packed)
		for i, b := range p.run.values {
			packed[i/8] |= b << (i % 8)
		}
		return dst
	}
	return append(dst, p.run.values...)
}

// summarise makes the statistics, and gives back all memory but the compressed pages.
func (c *chunkWriter) summarise() {
	var all bounds
	for _, p := range c.pages {
		all = c.widen(all, p.bounds)
	}
	c.meta.Statistics = c.statisticsOf(all, c.run.count, c.run.present(c.field))
	if c.indexes != nil {
		c.pages[0].run.release()
		indexPool.put(c.indexes)
	}
	c.run.release()
}

func (c *chunkWriter) store(w *writer) chunkMeta {
	for _, p := range c.pages {
		if p.header.Type == spec.DictionaryPage {
			c.meta.DictionaryOffset = w.offset
		} else if c.meta.DataOffset == 0 {
			c.meta.DataOffset = w.offset
		}
		w.put(p.encoded)
		w.put(p.stored)
		c.meta.Size += int64(len(p.encoded)) + int64(p.header.Size)
		c.meta.StoredSize += int64(len(p.encoded) + len(p.stored))
		bytePool.put(p.stored)
	}
	return c.meta
}
