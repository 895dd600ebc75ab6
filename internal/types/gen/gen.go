// Package gen writes source code for classes that have a schema: Go types for
// marfil's jobs, and Writable classes for Java's.
package gen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/marfil/marfil/internal/types/layout"
	"github.com/marfil/marfil/internal/types/shape"
)

// Class is a Java class to write code for.
type Class struct {
	// Role is "Key" or "Value", or empty if the class is just bound in a schema.
	Role string
	Name string
	Type *shape.Type
}

// check keeps a name from a file's header from becoming code or a path.
func (c Class) check() error {
	if !layout.IsJavaName(c.Name) {
		return fmt.Errorf("%q is not a Java class name", c.Name)
	}
	return nil
}

func (c Class) isBuiltin() bool {
	_, ok := shape.Builtin(c.Name)
	return ok
}

// split parts a class name into its package, which may be empty, and the rest.
func (c Class) split() (pkg, simple string) {
	dot := strings.LastIndexByte(c.Name, '.')
	return c.Name[:max(dot, 0)], c.Name[dot+1:]
}

// words cuts a name from a schema at whatever an identifier cannot hold.
func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

var initialisms = map[string]bool{"id": true, "url": true, "uri": true, "ip": true, "http": true, "uuid": true}

// upperName is an identifier that starts with a capital.
func upperName(name string) string {
	var joined []rune
	for _, word := range words(name) {
		if initialisms[word] {
			word = strings.ToUpper(word)
		}
		runes := []rune(word)
		joined = append(append(joined, unicode.ToUpper(runes[0])), runes[1:]...)
	}
	if len(joined) == 0 || !unicode.IsUpper(joined[0]) {
		return "X" + string(joined)
	}
	return string(joined)
}

// lowerName is upperName with its leading capitals lowered: URLPath is urlPath.
func lowerName(name string) string {
	runes := []rune(upperName(name))
	for i := 0; i < len(runes) && unicode.IsUpper(runes[i]); i++ {
		if i == 0 || i+1 == len(runes) || !unicode.IsLower(runes[i+1]) {
			runes[i] = unicode.ToLower(runes[i])
		}
	}
	return string(runes)
}

// scope hands out names that differ from each other.
type scope map[string]bool

func scopeWithout(reserved ...string) scope {
	s := scope{}
	for _, name := range reserved {
		s[name] = true
	}
	return s
}

func (s scope) claim(wish string) string {
	name := wish
	for n := 2; s[name]; n++ {
		name = wish + strconv.Itoa(n)
	}
	s[name] = true
	return name
}

// structs names the struct types of a source file, and queues them for declaring.
type structs struct {
	scope scope
	names map[*shape.Type]string
	queue []*shape.Type
}

// name returns t's name. hint is that of the field in which t first turns up.
func (s *structs) name(t *shape.Type, hint string) string {
	if s.names[t] == "" {
		if t.Name != "" {
			hint = t.Name
		}
		s.add(t, s.scope.claim(upperName(hint)))
	}
	return s.names[t]
}

func (s *structs) add(t *shape.Type, name string) {
	if s.names == nil {
		s.names = map[*shape.Type]string{}
	}
	s.names[t], s.queue = name, append(s.queue, t)
}

// next returns a struct that is not declared yet, or nil.
func (s *structs) next() (t *shape.Type) {
	if len(s.queue) > 0 {
		t, s.queue = s.queue[0], s.queue[1:]
	}
	return t
}

// fill puts x and y in the places of {x} and {y}.
func fill(template, x, y string) string {
	return strings.NewReplacer("{x}", x, "{y}", y).Replace(template)
}
