package datum

import (
	"slices"

	"github.com/marfil/marfil/internal/types/shape"
)

func init() {
	codecs[shape.CodecCrawlDatum] = codec{(*Coder).readCrawlDatum, (*Coder).writeCrawlDatum}
	codecs[shape.CodecProtocolStatus] = codec{
		read:  func(c *Coder, t *shape.Type, v *Value) { c.readStatus(t.View, v) },
		write: func(c *Coder, t *shape.Type, v *Value) { c.writeStatus(t.View, v) },
	}
}

func (c *Coder) checkVersion(class string, version, oldest, newest int64) bool {
	if version < oldest || version > newest {
		c.failf("version %d of Nutch's %s is not supported, only %d to %d", version, class, oldest, newest)
	}
	return c.err == nil
}

// The fields of a CrawlDatum.
const (
	datumVersion = iota
	_            // status
	_            // fetch time
	_            // retries
	datumIntervalSeconds
	datumIntervalDays
	_ // score
	datumModified
	datumSignature
	datumMetadata
)

// datumHas reports whether a version of CrawlDatum stores a field.
func datumHas(version int64, field int) bool {
	switch field {
	case datumIntervalSeconds:
		return version >= 6
	case datumIntervalDays:
		return version < 6
	case datumModified, datumSignature:
		return version >= 3
	case datumMetadata:
		return version >= 4
	}
	return true
}

func (c *Coder) readCrawlDatum(t *shape.Type, v *Value) {
	f := c.fields(t.View, v)
	version := c.readInt(shape.U8)
	f[datumVersion].Int = version
	c.checkVersion("CrawlDatum", version, 2, 7)
	for i := datumVersion + 1; i < len(f) && c.err == nil; i++ {
		field := t.View.Fields[i]
		switch {
		case !datumHas(version, i), i == datumMetadata && !c.readBool():
			f[i].Null = true
		case i == datumMetadata && version < 7:
			c.readOldMap(oldMapText(version), &f[i])
		default:
			c.read(present(field.Type), &f[i])
		}
		c.failedIn(field.Name)
	}
}

func (c *Coder) writeCrawlDatum(t *shape.Type, v *Value) {
	version := v.Items[datumVersion].Int
	c.checkVersion("CrawlDatum", version, 2, 7)
	for i := 0; i < len(v.Items) && c.err == nil; i++ {
		field, item := t.View.Fields[i], &v.Items[i]
		switch {
		case !datumHas(version, i):
			if !item.Null {
				c.failf("must be null in version %d", version)
			}
		case i != datumMetadata:
			c.write(present(field.Type), item)
		case version < 7 && !item.Null:
			c.writeBool(true)
			c.writeOldMap(oldMapText(version), item)
		default:
			c.write(field.Type, item)
		}
		c.failedIn(field.Name)
	}
}

// oldMapClasses are the fixed classes, from id -127 up, of the MapWritable that
// Nutch had of its own until version 7 of CrawlDatum.
var oldMapClasses = []*dynamicClass{
	nullClass, longClass, textClass, md5Class, {name: "org.apache.nutch.fetcher.FetcherOutput"},
	{name: "org.apache.nutch.protocol.Content"}, {name: "org.apache.nutch.parse.ParseText"},
	{name: "org.apache.nutch.parse.ParseData"}, {name: "org.apache.nutch.crawl.MapWritable"},
	bytesClass, floatClass, intClass, objectClass, {name: "org.apache.nutch.protocol.ProtocolStatus"},
}

func oldMapText(datumVersion int64) *shape.Type {
	if datumVersion == 4 {
		return utf8Class.typ
	}
	return textClass.typ
}

// oldMapFirstID is the id of the first class that such a map declares.
const oldMapFirstID = firstFixedID + 14

func (c *Coder) readOldMap(text *shape.Type, v *Value) {
	if v.Items = c.items(2 * c.readCount(shape.I32)); len(v.Items) == 0 {
		return
	}
	var declared []declaredClass
	for range c.readLength(shape.Length{Prefix: shape.I8}) {
		declared = append(declared, declaredClass{c.readInt(shape.I8), c.readSized(text.Len.Prefix)})
	}
	for i := 0; i < len(v.Items) && c.err == nil; i += 2 {
		for j, id := range [2]int64{c.readInt(shape.I8), c.readInt(shape.I8)} {
			at := slices.IndexFunc(declared, func(d declaredClass) bool { return d.id == id })
			if class := c.classOfID(id, declared, at, oldMapClasses); class == textClass {
				c.read(text, c.box(class, &v.Items[i+j]))
			} else {
				c.readAs(class, &v.Items[i+j])
			}
		}
		c.failedAt(i / 2)
	}
}

func (c *Coder) writeOldMap(text *shape.Type, v *Value) {
	if c.writeInt(shape.I32, int64(len(v.Items)/2)); len(v.Items) == 0 {
		return
	}
	extra := c.extraClasses(nil, oldMapClasses, v)
	c.writeInt(shape.I8, int64(len(extra)))
	for i, class := range extra {
		c.writeInt(shape.I8, int64(oldMapFirstID+i))
		c.writeName(text.Len.Prefix, class.name)
	}
	all := slices.Concat(oldMapClasses, extra)
	for i := 0; i+1 < len(v.Items) && c.err == nil; i += 2 {
		for _, item := range v.Items[i : i+2] {
			c.writeInt(shape.I8, int64(firstFixedID+indexOfClass(all, item.class)))
		}
		for _, item := range v.Items[i : i+2] {
			if item.class == textClass {
				c.write(text, &item.Items[0])
			} else {
				c.write(item.class.typ, &item.Items[0])
			}
		}
	}
}

// ProtocolStatus and ParseStatus both begin with their version and end with a
// list of strings, each of which version 1 compresses.
const statusArgs = 3

func (c *Coder) readStatus(t *shape.Type, v *Value) {
	f := c.fields(t, v)
	c.readFields(t, f, 0, len(t.Fields))
	if !c.checkVersion("status", f[0].Int, 1, 2) || f[0].Int != 1 {
		return
	}
	for i := range f[statusArgs].Items {
		if arg := &f[statusArgs].Items[i]; !arg.Null {
			arg.Bytes = c.inflate(gzipFormat, arg.Bytes)
		}
	}
}

func (c *Coder) writeStatus(t *shape.Type, v *Value) {
	if !c.hasItems(t, v) || !c.checkVersion("status", v.Items[0].Int, 1, 2) {
		return
	}
	c.writeFields(t, v.Items, 0, statusArgs)
	args := v.Items[statusArgs]
	if v.Items[0].Int == 1 {
		args.Items = slices.Clone(args.Items)
		for i, arg := range args.Items {
			args.Items[i].Bytes = c.deflate(gzipFormat, arg.Bytes, nil)
		}
	}
	c.write(t.Fields[statusArgs].Type, &args)
}
