package datum

import "github.com/marfil/marfil/internal/types/shape"

// What Nutch keeps of a page: Content, ParseText and ParseData. Their early
// versions write strings as UTF8, and the later ones as Text.

func init() {
	codecs[shape.CodecContent] = codec{(*Coder).readContent, (*Coder).writeContent}
	codecs[shape.CodecParseText] = codec{(*Coder).readParseText, (*Coder).writeParseText}
	codecs[shape.CodecParseData] = codec{(*Coder).readParseData, (*Coder).writeParseData}
}

// layoutOf parses fields in which S stands for a string type and M for Nutch's Metadata.
func layoutOf(stringType, fields string) *shape.Type {
	s, err := shape.Parse("type S = " + stringType + "; type M = map(S, list(S)); " + fields)
	if err != nil {
		panic(err)
	}
	return s.Root()
}

const (
	contentFields  = "version: i8, url: S, base: S, content: bytes, content_type: S, metadata: M"
	contentVersion = 0
	// contentCompressed holds the zlib stream of a version other than plainContent.
	contentCompressed = 6
	plainContent      = -1
)

var textContent, utfContent = layoutOf("text", contentFields), layoutOf("UTF8", contentFields)

func contentLayout(version int64) *shape.Type {
	if version == 0 || version == 1 {
		return utfContent
	}
	return textContent
}

func (c *Coder) readContent(t *shape.Type, v *Value) {
	f := c.fields(t.View, v)
	size := c.readInt(shape.I32)
	if f[contentCompressed].Null = size < 0; size < 0 {
		f[contentVersion].Int = size
		c.checkVersion("Content", size, plainContent, 2)
		c.readFields(textContent, f, contentVersion+1, contentCompressed)
		return
	}
	f[contentCompressed].Bytes = c.take(int(size))
	c.within(c.inflate(zlibFormat, f[contentCompressed].Bytes), func() {
		f[contentVersion].Int = c.readInt(shape.U8)
		c.checkVersion("Content", f[contentVersion].Int, plainContent, 2)
		c.readFields(contentLayout(f[contentVersion].Int), f, contentVersion+1, contentCompressed)
	})
}

func (c *Coder) writeContent(_ *shape.Type, v *Value) {
	version, start := v.Items[contentVersion].Int, len(c.out)
	if c.checkVersion("Content", version, plainContent, 2); version == plainContent {
		c.writeInt(shape.I32, version)
		c.writeFields(textContent, v.Items, contentVersion+1, contentCompressed)
		return
	}
	c.writeFields(contentLayout(version), v.Items, contentVersion, contentCompressed)
	stream := c.deflate(zlibFormat, c.out[start:], v.Items[contentCompressed].Bytes)
	c.out = c.out[:start]
	c.writeSized(shape.I32, stream)
}

func (c *Coder) readParseText(t *shape.Type, v *Value) {
	f := c.fields(t.View, v)
	version, text, compressed := &f[0], &f[1], &f[2]
	version.Int = c.readInt(shape.U8)
	c.checkVersion("ParseText", version.Int, 1, 2)
	if compressed.Null = version.Int == 2; compressed.Null {
		text.Bytes = c.readSized(shape.VInt)
	} else {
		compressed.Bytes = c.readSized(shape.I32)
		text.Bytes = c.inflate(gzipFormat, compressed.Bytes)
	}
}

func (c *Coder) writeParseText(_ *shape.Type, v *Value) {
	version, text, compressed := v.Items[0].Int, v.Items[1].Bytes, v.Items[2].Bytes
	c.checkVersion("ParseText", version, 1, 2)
	if c.writeInt(shape.U8, version); version == 2 {
		c.writeSized(shape.VInt, text)
	} else {
		c.writeSized(shape.I32, c.deflate(gzipFormat, text, compressed))
	}
}

// The fields of a ParseData.
const (
	parseVersion = iota
	parseStatus
	parseTitle
	parseLinkMetadata
	parseOutlinks
	parseEnd = parseOutlinks + 3

	linkMetadata = 2
)

const parseDataFields = `version: u8, status: null, title: S, link_metadata: null
	outlinks: list({url: S, anchor: S, metadata: `

// Links gained metadata with no new version number, so version 5 has two layouts.
var (
	utfParseData      = layoutOf("UTF8", parseDataFields+"null}), content_metadata: M, parse_metadata: M")
	textParseData     = layoutOf("text", parseDataFields+"null}), content_metadata: M, parse_metadata: M")
	metadataParseData = layoutOf("text", parseDataFields+"optional(MapWritable)}), content_metadata: M, parse_metadata: M")
)

func parseDataLayout(f []Value) *shape.Type {
	switch {
	case f[parseVersion].Int == 4:
		return utfParseData
	case f[parseLinkMetadata].Int != 0:
		return metadataParseData
	}
	return textParseData
}

func (c *Coder) readParseData(t *shape.Type, v *Value) {
	f := c.fields(t.View, v)
	f[parseVersion].Int = c.readInt(shape.U8)
	if !c.checkVersion("ParseData", f[parseVersion].Int, 4, 5) {
		return
	}
	if c.readStatus(t.View.Fields[parseStatus].Type, &f[parseStatus]); c.failedIn("status") {
		return
	}
	start := c.pos
	fits := func(withMetadata bool) bool {
		c.pos, c.err = start, nil
		clear(f[parseTitle:])
		f[parseLinkMetadata].Int = boolInt(withMetadata)
		c.readFields(parseDataLayout(f), f, parseTitle, parseLinkMetadata)
		c.readFields(parseDataLayout(f), f, parseOutlinks, parseEnd)
		return c.err == nil && c.left() == 0
	}
	// When neither layout fits, report the fault of today's.
	if newer := f[parseVersion].Int == 5; !fits(newer) && newer && !fits(false) {
		fits(true)
	}
}

func (c *Coder) writeParseData(t *shape.Type, v *Value) {
	f := v.Items
	c.checkVersion("ParseData", f[parseVersion].Int, 4, 5)
	layout := parseDataLayout(f)
	for _, link := range f[parseOutlinks].Items {
		if layout != metadataParseData && len(link.Items) > linkMetadata && !link.Items[linkMetadata].Null {
			c.failf("a link has metadata, which needs version 5 and link_metadata")
		}
	}
	c.writeInt(shape.U8, f[parseVersion].Int)
	c.writeStatus(t.View.Fields[parseStatus].Type, &f[parseStatus])
	c.writeFields(layout, f, parseTitle, parseEnd)
}
