package jar

import (
	"slices"
	"strings"

	cf "github.com/marfil/marfil/internal/types/jar/classfile"
	"github.com/marfil/marfil/internal/types/jar/logic"
)

// primitive starts the name of a primitive type's Class, before that of its box.
const primitive = "primitive "

func (m *machine) useReflection(c call) (*value, bool) {
	r := c.receiver
	switch {
	case len(c.args) > 0 && c.result() == "Ljava/lang/Class;" && strings.HasPrefix(c.desc, "(L"+stringClass) &&
		(slices.Contains([]string{"forName", "loadClass", "getClassByName", "getClassByNameOrNull"}, c.name) || c.class == hadoopIO+"WritableName"):
		return m.each(c.args[0], m.classNamed), true
	case c.name == "newInstance" && c.class == "java/lang/reflect/Array" && len(c.args) == 2:
		return m.newArray(arrayOf(c.args[0].text), c.args[1]), true
	case c.name == "newInstance" && r == nil && len(c.args) > 0:
		return m.instantiate(c.args[0]), true
	case r == nil:
	case c.name == "getClass" && r.kind == object && len(c.args) == 0:
		return classValue(r.class), true
	case r.kind == class:
		return m.useClass(c)
	}
	return nil, false
}

func (m *machine) useClass(c call) (*value, bool) {
	r := c.receiver
	switch {
	case c.name == "newInstance":
		return m.instantiate(r), true
	case c.name == "asSubclass" && r.text == "":
		return &value{kind: class, term: r.term, class: c.args[0].text, from: r.from}, true
	case c.name == "asSubclass", strings.HasSuffix(c.name, "Constructor") && c.args[0].isEmpty():
		return r, true
	case c.name == "cast":
		return c.args[0], true
	case c.name == "getEnumConstants":
		return m.enumValues(r), true
	case c.name == "desiredAssertionStatus":
		return m.constant(0), true
	case r.text == "":
	case c.name == "getName":
		return literalOf(dotted(r.text)), true
	case c.name == "isPrimitive":
		return m.boolean(truth(strings.HasPrefix(r.text, primitive))), true
	case c.name == "isArray":
		return m.boolean(truth(strings.HasPrefix(r.text, "["))), true
	case c.name == "isEnum":
		found := m.find(r.text)
		return m.boolean(truth(found != nil && found.Flags&cf.Enum != 0)), true
	case c.name == "getComponentType" && classOf(r.text[1:]) != "":
		return classValue(classOf(r.text[1:])), true
	case c.name == "isAssignableFrom":
		return m.boolean(m.holdsFor(r, c.args[0], m.isAssignable)), true
	}
	return nil, false
}

// isAssignable takes a class that the data names for a Writable, as no other could be read.
func (m *machine) isAssignable(to, from *value) logic.Formula {
	names, _ := m.ancestors(from.text)
	writable := to.text == hadoopIO+"Writable"
	switch {
	case from.kind == null:
		return logic.False
	case from.kind != class || from.text == "" && !writable:
		return m.unknowable()
	}
	return truth(from.text == "" || slices.Contains(names, to.text) || writable && slices.ContainsFunc(names, func(name string) bool {
		return hadoopLayouts[name] != nil || name == genericWritable || name == hadoopIO+"WritableComparable"
	}))
}

func (v *value) isEmpty() bool { return v.kind == null || v.kind == array && v.term.is(0) }

func (m *machine) classNamed(name *value) *value {
	if name.kind == literal {
		return classValue(slashed(name.text))
	} else if n := name.term.direct(); n != nil && name.class == stringClass {
		return &value{kind: class, term: name.term}
	}
	return unknownOf("Ljava/lang/Class;", name)
}

func (m *machine) instantiate(classes *value) *value {
	const mostInPlace = 8
	return m.each(classes, func(of *value) *value {
		switch {
		case of.kind == null && classes.kind == choice:
			return m.throw("an exception")
		case of.kind != class:
			return &value{notNull: true}
		case of.text == "":
			return &value{kind: named, term: of.term, class: of.class}
		case len(classes.alts) > mostInPlace && m.find(of.text) != nil:
			m.shared[m.frames[len(m.frames)-1].method] = true
			v := m.newObject(of.text)
			v.vague, v.apart = true, true
			return v
		}
		return m.construct(of.text)
	})
}
