package jar

import (
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/types/shape"
)

var streamReaders = map[string]string{
	"readBoolean": "bool", "readByte": "i8", "readUnsignedByte": "u8", "read": "u8", "readShort": "i16", "readUnsignedShort": "u16",
	"readChar": "char", "readInt": "i32", "readLong": "i64", "readFloat": "f32", "readDouble": "f64", "readUTF": "utf",
}

// onStream follows a method of DataInput.
func (m *machine) onStream(c call) *value {
	switch {
	case m.witness != nil:
		return m.witness.record(m, c)
	case len(c.args) == 0 && streamReaders[c.name] != "":
		return m.readLayout(streamReaders[c.name])
	case (c.name == "readFully" || c.name == "read") && len(c.args) == 1:
		return m.fill(c.args[0], m.each(c.args[0], m.lengthOf))
	case (c.name == "readFully" || c.name == "read") && len(c.args) == 3:
		return m.fill(c.args[0], c.args[2])
	case c.name == "readNBytes" && len(c.args) == 1:
		return m.readRun(c.args[0])
	case strings.HasPrefix(c.name, "skip") && len(c.args) == 1:
		m.readRun(c.args[0]).read.local = "skipped"
		return c.args[0]
	case slices.Contains([]string{"close", "getClass", "toString", "hashCode"}, c.name):
		return unknownOf(c.result())
	}
	return m.refusef("calls %s on its input, for which a schema has no words", c.name)
}

func (m *machine) readRun(length *value) *value {
	n := m.emit(&node{form: run, kind: shape.Bytes, length: m.termOf(length)})
	return &value{kind: array, class: "[B", term: n.length, vague: true, read: n}
}

// fill reads bytes into a buffer, and returns how many.
func (m *machine) fill(buffers, length *value) *value {
	bytes := m.readRun(length)
	for _, buffer := range buffers.options() {
		if buffer.kind != null {
			buffer.vague = true
			buffer.hold(labelSame, bytes)
			m.set(slot{owner: buffer.value, name: labelSame}, bytes)
		}
	}
	return length
}

// asText notes that bytes are decoded as UTF-8, and returns the string.
func (m *machine) asText(bytes *value) *value {
	return m.each(bytes, func(v *value) *value {
		if filled := m.heap[slot{owner: v, name: labelSame}]; filled != nil {
			v = filled
		}
		n := v.read
		if n == nil || n.kind != shape.Bytes {
			return &value{class: stringClass, notNull: true, from: []*value{v}}
		}
		if n.kind = shape.Text; n.form == leaf {
			n.layout = "text(i32)"
		}
		return m.valueOf(n)
	})
}

var wrappers = []string{"java/io/DataInputStream", "java/io/FilterInputStream", "java/io/DataOutputStream"}

// handOver follows a call that gives the stream to code that the jars lack.
func (m *machine) handOver(c call) *value {
	if c.name == "<init>" && slices.Contains(wrappers, c.class) && len(c.args) == 1 && c.args[0].kind == stream {
		c.receiver.kind = stream
		return nil
	}
	if m.witness != nil {
		return m.witness.record(m, c)
	}
	if !slices.ContainsFunc(c.args, func(v *value) bool { return v.kind == stream }) && !strings.HasPrefix(c.name, "read") && !strings.HasPrefix(c.name, "invoke") {
		return m.opaque(c) // on an object that only has the stream in a field
	}
	if result, known := m.readHadoop(c); known {
		return result
	}
	switch class := dotted(c.class); {
	case strings.Contains(class, ".kryo."):
		return m.refusef("reads with Kryo, whose bytes depend on how it was set up")
	case class == "java.io.ObjectInputStream":
		return m.refusef("reads with Java serialisation")
	case strings.HasPrefix(class, "java.lang.reflect."), strings.HasPrefix(class, "java.lang.invoke."):
		return m.refusef("reads through reflection")
	case strings.HasPrefix(class, "java.") || m.find(c.class) != nil || isHadoopCore(c.class):
		return m.refusef("gives its input to %s.%s, which cannot be followed", class, c.name)
	case m.fault != nil:
		return m.refusef("needs the class %s, but %v", class, m.fault)
	default:
		return m.refusef("needs the class %s: add the jar that holds it with --jar", class)
	}
}
