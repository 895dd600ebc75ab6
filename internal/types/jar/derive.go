package jar

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	cf "github.com/marfil/marfil/internal/types/jar/classfile"
	"github.com/marfil/marfil/internal/types/jar/logic"
	"github.com/marfil/marfil/internal/types/shape"
)

// entry is a method that reads, with the class of its receiver if it has one.
type entry struct {
	method *cf.Member
	class  string
}

// session derives the schema of one class.
type session struct {
	*classPath
	flows map[*cf.Member]*flow
	// types names the methods that call themselves, and so become named types.
	types map[entry]string
	queue []entry
	// shared marks the static methods that choose among many classes. They become named types too.
	shared map[*cf.Member]bool
	// tiresome marks the methods that read nothing and have once taken too long.
	tiresome map[*cf.Member]bool
	// bounds are the types that the classes named in the data must have.
	bounds []string
	// work counts the steps of all its machines, up to allowed.
	work, allowed int
}

const maxNamedTypes = 200

// declare returns the name of the type that a method reads.
func (s *session) declare(e entry) string {
	if s.types[e] == "" {
		if len(s.queue) >= maxNamedTypes {
			panic(errTooLong)
		}
		name := plainWord(simpleName(e.class))
		if e.method != nil && e.method.Name != "readFields" {
			name = plainWord(e.method.Name)
		}
		s.queue = append(s.queue, e)
		s.types[e] = name + "_" + strconv.Itoa(len(s.queue))
	}
	return s.types[e]
}

func (s *session) schema(class string) (*shape.Schema, error) {
	method, outside := s.method(class, "readFields", readFieldsDesc)
	if outside == objectClass {
		return nil, errors.New("it has no readFields, so another serialisation wrote it, such as Java's, Kryo or Thrift")
	}
	root := entry{method, class}
	layout, err := s.layoutOf(root)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	for i := 0; i < len(s.queue); i++ {
		body := layout
		if s.queue[i] != root {
			if body, err = s.layoutOf(s.queue[i]); err != nil {
				body = fmt.Sprintf("{refuse %q if 1, unread: null}", err)
			}
		}
		if slices.Contains(slices.Collect(maps.Values(s.types)), body) {
			body = "{value:" + body + "}" // a type cannot be another name for a later one
		}
		fmt.Fprintf(&text, "type %s = %s;", s.types[s.queue[i]], body)
	}
	if name := s.types[root]; name != "" {
		layout = name
	}
	schema, err := shape.Parse(text.String() + layout)
	if err != nil {
		return nil, fmt.Errorf("no schema can say what it reads: %w", err)
	}
	return schema, nil
}

// safely turns what ends the work into an error. Class files are not verified, so
// damaged code shows as an index out of range or the like.
func (m *machine) safely(work func()) (err error) {
	defer func() {
		fault := recover()
		var damage runtime.Error
		if err, _ = fault.(error); errors.As(err, &damage) {
			err = fmt.Errorf("the code of %s is not sound (%w)", m.where(), err)
		} else if errors.Is(err, errTooLong) || errors.Is(err, logic.ErrTooLarge) {
			err = fmt.Errorf("in %s, %w", m.where(), err)
		} else if err == nil && fault != nil {
			panic(fault)
		}
	}()
	work()
	return nil
}

func (s *session) layoutOf(e entry) (layout string, err error) {
	m := newMachine(s)
	m.subject = e.class
	var doom *node
	err = m.safely(func() {
		root := &node{form: group, inside: logic.True}
		if root.owner = m.start(e); m.guard == logic.False {
			doom = firstRefusal(m.nodes)
		} else if doom = m.finish(root); doom == nil {
			layout = (&printer{machine: m}).body(root)
		}
	})
	if doom != nil {
		return "", errors.New(strings.Replace(doom.reason, " for these bytes, so another version of the class may have written them", "", 1))
	}
	return layout, err
}

// start follows a method from its beginning, and returns the object that it fills or makes.
func (m *machine) start(e entry) *value {
	c := call{class: e.class, name: "readFields", desc: readFieldsDesc}
	if e.method != nil {
		c.name, c.desc = e.method.Name, e.method.Desc
	}
	params, result := cf.Signature(c.desc)
	for _, param := range params {
		arg := unknownOf(param)
		if strings.Contains(param, "Input") {
			arg.kind = stream
		}
		c.args = append(c.args, arg)
	}
	if e.class == "" {
		c.class = e.method.Class.Name
	} else {
		c.receiver = m.construct(e.class)
	}
	m.nodes, m.root = nil, c.receiver
	if returned := m.callKnown(c); result != "V" || c.receiver == nil {
		return returned
	}
	return c.receiver
}

// finish makes the schema's members of the nodes, or returns why no record can be read.
func (m *machine) finish(root *node) (doom *node) {
	m.settleComputed(m.nodes)
	nodes := prune(m.nodes, func(n *node) bool { return n.form == computed && !n.kept })
	if len(nodes) == 1 && nodes[0].form == group && nodes[0].owner == root.owner {
		nodes = nodes[0].body
	}
	r := resolver{machine: m, visible: map[*node]bool{}, sound: logic.True}
	if nodes, doom = r.block(m.name(nodes, m.waysFrom(root.owner), 0), root); doom != nil {
		return doom
	}
	eachNode(nodes, func(n *node) {
		if !n.thrown {
			m.noteUsers(n)
		}
	})
	nodes = prune(nodes, m.isIdleCheck)
	eachNode(nodes, m.noteUsers)
	m.nameFromWrite(nodes)
	root.body = m.fold(nodes)
	return nil
}
