package jar

import (
	"cmp"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/types/jar/classfile"
)

const objectClass = "java/lang/Object"

func dotted(name string) string  { return strings.ReplaceAll(name, "/", ".") }
func slashed(name string) string { return strings.ReplaceAll(name, ".", "/") }

// simpleName is a class's name without its package and outer classes.
func simpleName(name string) string {
	if simple := name[strings.LastIndexAny(name, "/$")+1:]; simple != "" {
		return simple
	}
	return "Class"
}

// maxAncestors ends a search through classes that extend each other in a circle.
const maxAncestors = 200

// ancestors returns a class and all above it, superclasses first. complete is
// false if some are missing.
func (p *classPath) ancestors(name string) (names []string, complete bool) {
	var interfaces []string
	complete = true
	add := func(name string) *classfile.Class {
		names = append(names, name)
		c := p.find(name)
		if c != nil {
			interfaces = append(interfaces, c.Interfaces...)
		}
		complete = complete && (c != nil || name == objectClass)
		return c
	}
	for c := add(name); c != nil && c.Super != "" && len(names) < maxAncestors; {
		c = add(c.Super)
	}
	for ; len(interfaces) > 0 && len(names) < maxAncestors; interfaces = interfaces[1:] {
		if !slices.Contains(names, interfaces[0]) {
			add(interfaces[0])
		}
	}
	return names, complete
}

// method finds the code that a call on a class runs. If there is none, outside is
// the first superclass that the jars lack.
func (p *classPath) method(class, name, desc string) (method *classfile.Member, outside string) {
	names, _ := p.ancestors(class)
	for _, ancestor := range names {
		c := p.find(ancestor)
		if c == nil {
			if outside = cmp.Or(outside, ancestor); outside != objectClass {
				break
			}
		} else if m := c.Method(name, desc); m != nil && m.HasCode() {
			return m, ""
		} else if name == "<init>" {
			break
		}
	}
	return nil, outside
}

// field finds the declaration of a field, or returns nil.
func (p *classPath) field(class, name, desc string) *classfile.Member {
	names, _ := p.ancestors(class)
	for _, ancestor := range names {
		if c := p.find(ancestor); c != nil && c.Field(name, desc) != nil {
			return c.Field(name, desc)
		}
	}
	return nil
}

func (p *classPath) isConcrete(name string) bool {
	c := p.find(name)
	return c != nil && c.Flags&(classfile.Abstract|classfile.Interface) == 0 || c == nil && hadoopLayouts[name] != nil
}
