package jar

import (
	"cmp"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/types/jar/logic"
	"github.com/marfil/marfil/internal/types/shape"
)

// Hadoop's own classes need no jar, nor does the library that Sqoop's classes call.

const (
	hadoop             = "org/apache/hadoop/"
	hadoopIO           = hadoop + "io/"
	configurationClass = hadoop + "conf/Configuration"
	arrayWritable      = hadoopIO + "ArrayWritable"
	gridWritable       = hadoopIO + "TwoDArrayWritable"
	genericWritable    = hadoopIO + "GenericWritable"
	// contents is the field in which IntWritable and its like keep their value.
	contents = "value"
)

const (
	jobID         = "id:i32 jtIdentifier:text"
	taskID        = "id:i32 jobId:{id:i32,jtIdentifier:text} type:text"
	token         = "identifier:bytes(vint) password:bytes(vint) kind:text service:text"
	gzipText      = "gzip(i32?,text(rest))"
	configuration = "properties:map(vint,text,{value:text,sources:list(i32?," + gzipText + ")})"
	fileSplit     = "file:text start:i64 length:i64"
	combinedSplit = "totLength:i64 lengths:list(i64) paths:list(text) startoffset:list(i64)"
)

func structOf(fields string) string { return "{" + strings.ReplaceAll(fields, " ", ",") + "}" }

// hadoopLayouts gives the fields that each class reads, as name:layout.
var hadoopLayouts = func() map[string][]string {
	layouts := map[string][]string{}
	for names, fields := range map[string]string{
		"io/NullWritable io/ArrayWritable io/TwoDArrayWritable": "",

		"io/BooleanWritable": "value:bool", "io/ByteWritable": "value:i8", "io/ShortWritable": "value:i16",
		"io/IntWritable": "value:i32", "io/LongWritable": "value:i64", "io/VIntWritable": "value:vint",
		"io/VLongWritable": "value:vlong", "io/FloatWritable": "value:f32", "io/DoubleWritable": "value:f64",
		"io/Text": "value:text", "io/UTF8": "value:UTF8", "io/BytesWritable": "value:bytes", "io/MD5Hash": "value:MD5Hash",
		"io/MapWritable": "value:MapWritable", "io/SortedMapWritable": "value:SortedMapWritable",
		"io/ObjectWritable": "value:ObjectWritable", "io/ArrayPrimitiveWritable": "value:ArrayPrimitiveWritable",
		"io/VersionedWritable": "version:i8", "io/SequenceFile$Metadata": "value:map(text,text)",
		"io/CompressedWritable": "compressed:bytes", "io/AbstractMapWritable": "classes:list(i8,{id:i8,name:utf})",
		"io/EnumSetWritable": "value:{size:i32,elementType:text(i32?)\tif\tsize==0,values:list(=size,{class:utf,name:utf})}",

		"mapred/ID mapreduce/ID": "id:i32", "mapred/JobID mapreduce/JobID": jobID, "mapred/TaskID mapreduce/TaskID": taskID,
		"mapred/TaskAttemptID mapreduce/TaskAttemptID": "id:i32 taskId:" + structOf(taskID),

		"mapred/FileSplit mapreduce/lib/input/FileSplit":                   fileSplit,
		"mapred/lib/CombineFileSplit mapreduce/lib/input/CombineFileSplit": combinedSplit,
		"mapreduce/lib/db/DBInputFormat$DBInputSplit":                      "start:i64 end:i64",
		"mapreduce/lib/db/DataDrivenDBInputFormat$DataDrivenDBInputSplit":  "lowerBoundClause:text upperBoundClause:text",

		"conf/Configuration mapred/JobConf": configuration, "fs/permission/FsPermission": "value:i16",
		"fs/permission/PermissionStatus":       "username:text groupname:text permission:i16",
		"security/authorize/AccessControlList": "value:text",
		"security/token/Token":                 token,
		"security/Credentials":                 "tokenMap:map(vint,text," + structOf(token) + ") secretKeysMap:map(vint,text,bytes(vint))",

		"security/token/delegation/DelegationKey": "keyId:vint expiryDate:vlong keyBytes:bytes(vint?)",
		"security/token/delegation/AbstractDelegationTokenIdentifier": "version:i8 owner:text renewer:text realUser:text " +
			"issueDate:vlong maxDate:vlong sequenceNumber:vint masterKeyId:vint",
		"fs/ContentSummary":      "length:i64 fileCount:i64 directoryCount:i64 quota:i64 spaceConsumed:i64 spaceQuota:i64",
		"util/bloom/Key":         "bytes:bytes weight:f64",
		"util/bloom/BloomFilter": "value:{version:i32,nbHash:i32,hashType:i8,vectorSize:i32,bits:bytes(=(vectorSize+7)/8)}",
	} {
		for name := range strings.FieldsSeq(names) {
			layouts[hadoop+name] = strings.FieldsFunc(fields, func(r rune) bool { return r == ' ' })
		}
	}
	return layouts
}()

func largeObject(data string) string {
	return "{external:bool,storage:text if external,fileName:text if external,offset:i64 if external,length:i64 if external,data:" + data + " if !external}"
}

// hadoopReaders gives the layout that each static method reads.
var hadoopReaders = map[string]string{
	"Text.readString": "text", "Text.skip": "text", "UTF8.readString": "UTF8", "UTF8.skip": "UTF8", "MD5Hash.read": "MD5Hash",
	"WritableUtils.readVInt": "vint", "WritableUtils.readVIntInRange": "vint", "WritableUtils.readVLong": "vlong",
	"WritableUtils.readString": "text(i32?)", "WritableUtils.readStringSafely": "text",
	"WritableUtils.readStringArray": "list(i32?,text(i32?))", "WritableUtils.readCompressedString": gzipText,
	"WritableUtils.readCompressedStringArray": "list(i32?," + gzipText + ")",
	"WritableUtils.readCompressedByteArray":   "gzip(i32?,bytes(rest))", "WritableUtils.skipCompressedByteArray": "bytes(i32?)",
	"ObjectWritable.readObject": "ObjectWritable", "DataInputStream.readUTF": "utf",

	"BigDecimalSerializer.readFields": "decimal",
	"LobSerializer.readClobFields":    largeObject("text"), "LobSerializer.readBlobFields": largeObject("bytes"),
}

// isHadoopCore reports whether a class is always taken from here, even if a jar has it.
func isHadoopCore(name string) bool {
	simple, ok := strings.CutPrefix(name, hadoopIO)
	if ok && hadoopLayouts[name] != nil || isSqoopLibrary(name) {
		return true
	}
	return name == configurationClass || name == hadoop+"util/ReflectionUtils" || name == hadoop+"fs/Path" || ok && slices.Contains([]string{
		"Writable", "WritableComparable", "GenericWritable", "WritableUtils", "WritableFactories", "WritableName",
		"WritableComparator", "IOUtils", "DataInputBuffer", "DataOutputBuffer", "BinaryComparable",
	}, simple)
}

func isSqoopLibrary(name string) bool {
	return strings.HasPrefix(name, "org/apache/sqoop/lib/") || strings.HasPrefix(name, "com/cloudera/sqoop/lib/")
}

var kindsOfLayouts = map[string]shape.Kind{
	"bool": shape.Bool, "i8": shape.I8, "u8": shape.U8, "i16": shape.I16, "u16": shape.U16, "char": shape.Char, "i32": shape.I32,
	"i64": shape.I64, "vint": shape.VInt, "vlong": shape.VLong, "f32": shape.F32, "f64": shape.F64,
	"text": shape.Text, "text(i32?)": shape.Text, "utf": shape.UTF, "UTF8": shape.UTF, "bytes": shape.Bytes,
}

// read emits a leaf and returns its value.
func (m *machine) read(layout string, kind shape.Kind) *value {
	if m.feed != nil {
		return m.feed(layout, kind)
	}
	return m.valueOf(m.emit(&node{layout: layout, kind: kind}))
}

func (m *machine) readLayout(layout string) *value { return m.read(layout, kindsOfLayouts[layout]) }

func (m *machine) valueOf(n *node) *value {
	v := &value{read: n, notNull: !strings.Contains(n.layout, "?") && n.layout != "ObjectWritable"}
	switch {
	case shape.Bool <= n.kind && n.kind <= shape.Char:
		v.kind, v.term = integer, m.intern(term{op: opRead, read: n})
	case n.kind == shape.Text || n.kind == shape.UTF:
		v.class, v.term = stringClass, m.intern(term{op: opRead, read: n})
	}
	return v
}

// readHadoop follows a call that hands the stream to one of Hadoop's classes.
func (m *machine) readHadoop(c call) (result *value, known bool) {
	name := simpleName(c.class) + "." + c.name
	if !strings.HasPrefix(c.class, hadoop) && !isSqoopLibrary(c.class) && c.class != "java/io/DataInputStream" {
		return nil, false
	}
	switch {
	case hadoopReaders[name] != "":
		return m.readLayout(hadoopReaders[name]), true
	case name == "WritableUtils.readEnum":
		return m.enumNamed(c.args[1], m.readLayout("text")), true
	case name == "WritableUtils.skipFully", name == "IOUtils.skipFully":
		return m.readRun(c.args[1]), true
	case name == "IOUtils.readFully":
		return m.fill(c.args[1], c.args[3]), true
	case name == "DataOutputBuffer.write":
		c.receiver.hold(labelSame, m.readRun(c.args[1]))
		return nil, true
	case name == "Text.readWithKnownLength":
		m.setContents(c.receiver, contents, m.asText(m.readRun(c.args[1])))
		return nil, true
	case c.name == "constructInputStream":
		return c.args[0], true
	case c.name == "read" && c.receiver == nil && hadoopLayouts[c.class] != nil:
		c.receiver = m.newObject(c.class)
		return c.receiver, m.readHadoopFields(c)
	}
	return nil, c.name == "readFields" && c.receiver != nil && m.readHadoopFields(c)
}

func (m *machine) readHadoopFields(c call) bool {
	before, r := m.mark(), c.receiver
	switch c.class {
	case arrayWritable, gridWritable:
		m.readArray(c)
	case genericWritable:
		m.readGeneric(c)
	default:
		if hadoopLayouts[c.class] == nil {
			return false
		}
		for _, field := range hadoopLayouts[c.class] {
			name, layout, _ := strings.Cut(field, ":")
			v := m.readLayout(layout)
			v.read.label = name
			m.setContents(r, name, v)
		}
	}
	if m.guard == logic.False {
		m.refuseWhole(before)
	} else if !m.isActive(r) {
		m.gather(before, r)
	}
	return true
}

func (m *machine) setContents(owner *value, name string, v *value) {
	m.store(slot{owner: owner, name: name}, v, func() *value { return &value{} })
	owner.hold(name, v)
}

// readNew makes an object of a class and lets it read its fields.
func (m *machine) readNew(of *value, in *value) *value {
	v := m.instantiate(of)
	m.call(call{class: hadoopIO + "Writable", name: "readFields", desc: readFieldsDesc, receiver: v, args: []*value{in}})
	return v
}

func (m *machine) readArray(c call) {
	of := m.narrow(m.heap[slot{owner: c.receiver, name: "valueClass"}])
	n := &node{form: counted, label: "values", layout: "grid", inside: m.guard}
	if c.class == arrayWritable {
		n.layout, n.length = "", m.termOf(m.readLayout("i32"))
	}
	before := m.mark()
	values := &value{class: arrayOf(hadoopIO + "Writable"), notNull: true}
	element := m.readNew(of, c.args[0])
	values.hold(labelElement, element)
	n.body = slices.Clone(m.nodes[before.nodes:])
	m.nodes, m.guard, m.alive = m.nodes[:before.nodes], before.guard, before.alive
	m.emit(n)
	m.set(slot{owner: values, name: labelElement}, element)
	m.setContents(c.receiver, "values", values)
}

func (m *machine) readGeneric(c call) {
	tag := m.readLayout("u8")
	tag.read.union, tag.read.label = true, "type"
	types := m.call(call{class: c.class, name: "getTypes", desc: "()[Ljava/lang/Class;", receiver: c.receiver})
	if types == nil || types.kind != array || !types.term.isNumber() {
		m.refusef("is a GenericWritable whose getTypes does not return a fixed list")
		return
	}
	guard := m.guard
	if m.guard = m.And(guard, m.compare(">=", tag.term, types.term)); m.feasible(m.guard) {
		m.throw("an exception")
	}
	m.guard = guard
	v := m.each(m.element(types, tag), func(of *value) *value {
		start := len(m.nodes)
		v := m.readNew(of, c.args[0])
		if len(m.nodes) == start && m.guard != logic.False {
			v.hold(labelSame, m.read("null", shape.Null))
		}
		c.receiver.hold(simpleName(cmp.Or(of.text, "instance")), v)
		return v
	})
	m.store(slot{owner: c.receiver, name: contents}, v, func() *value { return &value{kind: null} })
}

// readInstance reads a Writable whose class the data has named.
func (m *machine) readInstance(c call) *value {
	if c.name != "readFields" || c.desc != readFieldsDesc {
		return m.refusef("calls %s on an object whose class the data names; only readFields can be followed there", c.name)
	}
	c.receiver.hold(labelSame, &value{read: m.emit(&node{form: instance, length: c.receiver.term})})
	m.bounds = append(m.bounds, cmp.Or(c.receiver.class, c.class))
	return nil
}

// useHadoop follows a call on one of Hadoop's classes that reads nothing.
func (m *machine) useHadoop(c call) (result *value, known bool) {
	r := c.receiver
	switch {
	case c.class == configurationClass && len(c.args) >= 2 && strings.HasPrefix(c.name, "get"):
		return c.args[1], true // the default
	case r == nil || hadoopLayouts[c.class] == nil && c.class != genericWritable:
		if c.class == hadoopIO+"NullWritable" && c.name == "get" {
			return m.newObject(c.class), true
		}
	case c.name == "<init>" && (c.class == arrayWritable || c.class == gridWritable) && len(c.args) > 0:
		of := c.args[0]
		if strings.HasPrefix(c.desc, "([") {
			of = classValue(hadoopIO + "Text")
		}
		m.set(slot{owner: r, name: "valueClass"}, of)
	case (c.name == "<init>" || c.name == "set") && len(c.args) > 0 && len(hadoopLayouts[c.class]) == 1:
		if v := c.args[0]; c.class == hadoopIO+"Text" {
			m.asText(v)
		}
		keep(c.args[0])
		m.compute(r, contents, c.args[0])
		m.setContents(r, contents, m.unwrap(c.args[0]))
		return nil, true
	case len(c.args) == 0 && slices.Contains([]string{"get", "toString", "getBytes", "copyBytes"}, c.name):
		v := cmp.Or(m.heap[slot{owner: r, name: contents}], m.heap[slot{owner: r, name: "values"}])
		if v != nil && (c.name != "toString" || c.class == hadoopIO+"Text" || c.class == hadoopIO+"UTF8") {
			return m.narrow(v), true
		}
	}
	return nil, false
}

// unwrap returns the value inside an IntWritable or its like, and any other as it is.
func (m *machine) unwrap(v *value) *value {
	if inner := m.heap[slot{owner: v, name: contents}]; inner != nil {
		return m.narrow(inner)
	}
	return v
}
