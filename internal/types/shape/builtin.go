package shape

import "strings"

// IO is the Java package of Hadoop's own Writables.
const IO = "org.apache.hadoop.io."

// The codecs of Decoder types. Package datum holds their code.
const (
	CodecHive           = "hive"
	CodecOneOf          = "oneof"
	CodecGrid           = "grid"
	CodecMap            = "MapWritable"
	CodecObject         = "ObjectWritable"
	CodecPrimitiveArray = "ArrayPrimitiveWritable"
	CodecTypedBytes     = "TypedBytesWritable"
	CodecHBaseResult    = "Result"
	CodecVector         = "VectorWritable"
	CodecCrawlDatum     = "CrawlDatum"
	CodecProtocolStatus = "ProtocolStatus"
	CodecContent        = "Content"
	CodecParseText      = "ParseText"
	CodecParseData      = "ParseData"
)

var builtins = map[string]*Type{}

// Builtin returns the type of a class that needs no schema, by its full name
// or by an alias that Hadoop's readers accept.
func Builtin(class string) (*Type, bool) {
	t, ok := builtins[class]
	return t, ok
}

// builtinByAnyName also takes the short names of Hadoop's own classes.
func builtinByAnyName(name string) (*Type, bool) {
	if !strings.Contains(name, ".") {
		name = IO + name
	}
	return Builtin(name)
}

// define adds a class whose layout the language can state.
func define(class, layout string) *Type {
	p := newParser(layout)
	p.insideView = true
	s, err := p.schema()
	if err != nil {
		panic("shape: built-in " + class + ": " + err.Error())
	}
	t := *s.root
	t.Class = class
	builtins[class] = &t
	return &t
}

// defineDecoder adds a class that has code of its own, named after the class.
func defineDecoder(class, view string) *Type {
	t := &Type{Kind: Decoder, Class: class, Codec: class[strings.LastIndexByte(class, '.')+1:], View: define(class, view)}
	t.View.Class = ""
	builtins[class] = t
	return t
}

func init() {
	for name, layout := range map[string]string{
		"NullWritable": "null", "BooleanWritable": "bool", "ByteWritable": "i8", "ShortWritable": "i16",
		"IntWritable": "i32", "LongWritable": "i64", "VIntWritable": "vint", "VLongWritable": "vlong",
		"FloatWritable": "f32", "DoubleWritable": "f64", "Text": "text", "UTF8": "utf",
		"BytesWritable": "bytes", "MD5Hash": "bytes(16)",
	} {
		define(IO+name, layout)
	}
	for name, layout := range map[string]string{
		"UByte": "u8", "UShort": "u16", "UInt": "u32", "ULong": "u64", "UTF": "utf", "Time": "timestamp(sqoop)",
	} {
		define("marfil.io."+name+"Writable", layout)
	}
	for alias, name := range map[string]string{"null": "NullWritable", "long": "LongWritable", "UTF8": "UTF8", "MD5Hash": "MD5Hash"} {
		builtins[alias] = builtins[IO+name]
	}
	defineDecoder(IO+"MapWritable", "map(any, any)")
	defineDecoder(IO+"SortedMapWritable", "map(any, any)").Codec = CodecMap
	defineDecoder(IO+"ObjectWritable", "any")
	defineDecoder(IO+"ArrayPrimitiveWritable", "any")
	defineDecoder("org.apache.hadoop.typedbytes.TypedBytesWritable", "any")

	define("org.apache.hadoop.hbase.io.ImmutableBytesWritable", "bytes")
	defineDecoder("org.apache.hadoop.hbase.client.Result", `
		form: text
		cells: list({row: readable, family: readable, qualifier: readable, timestamp: i64, type: text, value: readable, tags: optional(bytes)})
		stale: optional(bool), partial: optional(bool)`)

	defineDecoder("org.apache.mahout.math.VectorWritable", `
		name: optional(utf), size: i32, sequential: bool, lax: bool, indices: optional(list(i32)), values: list(f64)`)
	define("org.apache.mahout.common.StringTuple", "list(text)")
	define("org.apache.mahout.common.IntegerTuple", "list(i32)")
	for _, pkg := range []string{"org.apache.mahout.clustering.classify.", "org.apache.mahout.clustering."} {
		define(pkg+"WeightedVectorWritable", "vector: org.apache.mahout.math.VectorWritable, weight: f64")
	}

	defineDecoder("org.apache.nutch.protocol.ProtocolStatus", "version: u8, code: u8, modified: timestamp, args: list(i32?, text(i32?))")
	defineDecoder("org.apache.nutch.crawl.CrawlDatum", `
		version: u8, status: u8, fetch_time: timestamp, retries: u8, interval_seconds: optional(i32), interval_days: optional(f32)
		score: f32, modified_time: optional(timestamp), signature: optional(bytes(u8)), metadata: optional(MapWritable)`)
	defineDecoder("org.apache.nutch.protocol.Content", `
		version: i32, url: text, base: text, content: readable, content_type: text, metadata: map(text, list(text))
		compressed: optional(bytes)`)
	defineDecoder("org.apache.nutch.parse.ParseText", "version: u8, text: text, compressed: optional(bytes)")
	defineDecoder("org.apache.nutch.parse.ParseData", `
		version: u8, status: {version: u8, major: u8, minor: i16, args: list(i32?, text(i32?))}, title: text
		link_metadata: bool, outlinks: list({url: text, anchor: text, metadata: optional(MapWritable)})
		content_metadata: map(text, list(text)), parse_metadata: map(text, list(text))`)
}
