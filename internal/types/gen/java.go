package gen

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/types/shape"
)

// JavaFile is the source of one class.
type JavaFile struct {
	// Path is where javac expects it, such as com/example/Order.java.
	Path string

	pkg     string
	imports []string
	// class is the declaration, from the word "class" on.
	class string
}

const javaComment = "/** A Writable that agrees with marfil on bytes, order, hash and text. */\n"

// Source returns the file's text.
func (f JavaFile) Source() string { return f.header() + javaComment + "public " + f.class }

func (f JavaFile) header() string {
	text := "// Written by marfil gen.\n\n"
	if f.pkg != "" {
		text += "package " + f.pkg + ";\n\n"
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(f.imports))) {
		text += "import " + name + ";\n"
	}
	return text + "\n"
}

// JoinJava returns classes of one package as one file, in which Java lets none
// of them be public.
func JoinJava(files []JavaFile) (string, error) {
	all, classes := JavaFile{pkg: files[0].pkg}, []string{}
	for _, f := range files {
		if f.pkg != all.pkg {
			return "", errors.New("the classes are in different packages")
		}
		all.imports, classes = append(all.imports, f.imports...), append(classes, javaComment+f.class)
	}
	return all.header() + strings.Join(classes, "\n"), nil
}

// Java returns a Writable for each class that is not built in.
func Java(classes []Class) (files []JavaFile, err error) {
	topLevel := scope{}
	for _, c := range classes {
		_, simple := c.split()
		topLevel[simple] = topLevel[simple] || !c.isBuiltin()
	}
	done := scope{}
	for _, c := range classes {
		if c.isBuiltin() || done[c.Name] {
			continue
		}
		done[c.Name] = true
		file, err := javaFile(c, topLevel)
		if err != nil {
			return nil, fmt.Errorf("class %q: %w", c.Name, err)
		}
		files = append(files, file)
	}
	return files, nil
}

// javaLibrary gives the package of each class that the code may name.
var javaLibrary = func() map[string]string {
	packages := map[string]string{}
	for pkg, classes := range map[string]string{
		"java.lang": "Boolean Byte Character Double Float Integer Long Math Object Override Short String",
		"java.io":   "DataInput DataOutput IOException", "java.math": "BigDecimal BigInteger", "java.time": "Instant",
		"java.util":          "ArrayList Collection Comparator HashMap Iterator List Map TreeMap",
		"java.util.function": "Function IntSupplier ToIntFunction", "java.util.stream": "Collectors",
		"org.apache.hadoop.io": "BytesWritable NullWritable Text Writable WritableComparable WritableComparator WritableUtils",
	} {
		for class := range strings.FieldsSeq(classes) {
			packages[class] = pkg
		}
	}
	return packages
}()

// javaReserved cannot name a field: keywords, and the starts of full class names.
var javaReserved = strings.Fields(`abstract assert boolean break byte case catch char class const continue default do
	double else enum extends false final finally float for goto if implements import instanceof int interface long native
	new null package private protected public return short static strictfp super switch synchronized this throw throws
	transient true try void volatile while java org`)

// self stands for the top-level class until the library's names are settled,
// since it may share a name with one of them.
const self = "{self}"

type javaClass struct {
	structs
	// unordered is set by a field of a class that has no order, such as MapWritable.
	unordered bool
	err       error
}

type javaField struct {
	name string
	javaForm
}

func javaFile(c Class, topLevel scope) (JavaFile, error) {
	if err := c.check(); err != nil {
		return JavaFile{}, err
	}
	pkg, simple := c.split()
	root := newRewriter(spellInJava).rewrite(c.Type)
	if root.Kind != shape.Struct {
		root = wrapped(root)
	}
	j := &javaClass{}
	j.scope = scopeWithout(append(slices.Collect(maps.Keys(javaLibrary)), simple, "WriteFn", "ReadFn", "ReadSizedFn")...)
	j.add(root, self)
	var all []*shape.Type
	fields := map[*shape.Type][]javaField{}
	for t := j.next(); t != nil; t = j.next() {
		all, fields[t] = append(all, t), j.fields(t)
	}
	members := j.members(self, fields[root])
	for _, t := range all[1:] {
		members += "\npublic static " + j.declaration(j.names[t], j.members(j.names[t], fields[t]))
	}
	class, imports := resolveLibrary(j.declaration(self, members+usedHelpers(members)), topLevel)
	return JavaFile{
		Path: path.Join(strings.ReplaceAll(pkg, ".", "/"), simple+".java"),
		pkg:  pkg, imports: imports, class: strings.ReplaceAll(class, self, simple),
	}, j.err
}

func (j *javaClass) fields(t *shape.Type) (fields []javaField) {
	taken := scopeWithout(javaReserved...)
	for _, f := range t.Fields {
		fields = append(fields, javaField{taken.claim(lowerName(f.Name)), j.form(f.Type, f.Name, 1)})
	}
	return fields
}

var nonEmptyLine = lazy.Regexp(`(?m)^.`)

func (j *javaClass) declaration(name, members string) string {
	implements := "WritableComparable<" + name + ">"
	if j.unordered {
		implements = "Writable"
	}
	return "class " + name + " implements " + implements + " {\n" + nonEmptyLine().ReplaceAllString(members, "  $0") + "}\n"
}

func (j *javaClass) members(name string, fields []javaField) string {
	var declarations, write, read, compare, hash string
	var texts []string
	for _, f := range fields {
		mine, others := "this."+f.name, "other."+f.name
		if declarations += "public " + f.typ + " " + f.name; f.zero != "" {
			declarations += " = " + f.zero
		}
		declarations += ";\n"
		write += "  " + fill(f.write, mine, "") + ";\n"
		read += "  " + mine + " = " + f.read + ";\n"
		compare += "  if (order == 0) order = " + fill(f.compare, mine, others) + ";\n"
		hash += "  hash = 31 * hash + " + fill(f.hash, mine, "") + ";\n"
		texts = append(texts, "\n      "+fill(f.print, mine, ""))
	}
	method := func(signature, body string) string { return "\n@Override\npublic " + signature + " {\n" + body + "}\n" }
	text := declarations +
		method("void write(DataOutput out) throws IOException", write) +
		method("void readFields(DataInput in) throws IOException", read)
	if !j.unordered {
		text += method("int compareTo("+name+" other)", "  int order = 0;\n"+compare+"  return order;\n") +
			method("boolean equals(Object other)", "  return other instanceof "+name+" && compareTo(("+name+") other) == 0;\n") +
			method("int hashCode()", "  int hash = 0;\n"+hash+"  return hash;\n")
	}
	return text + method("String toString()", "  return String.join("+strings.Join(append([]string{`" "`}, texts...), ",")+");\n")
}

// usedHelpers returns the helpers that code calls, and those that they call.
func usedHelpers(code string) (text string) {
	used := map[string]bool{}
	for more := true; more; {
		more = false
		for _, h := range javaHelpers {
			if !used[h.name] && regexp.MustCompile(`[^.\w]`+h.name+`[(<]`).MatchString(code) {
				used[h.name], code, more = true, code+h.source, true
			}
		}
	}
	for _, h := range javaHelpers {
		if used[h.name] {
			text += "\n" + h.source
		}
	}
	return text
}

// javaWord matches a name that does not follow a dot.
var javaWord = lazy.Regexp(`\.?[\pL\pN_$]+`)

// resolveLibrary finds the imports that code needs. It spells out a library
// class whose name one of the generated classes has taken.
func resolveLibrary(code string, topLevel scope) (resolved string, imports []string) {
	resolved = javaWord().ReplaceAllStringFunc(code, func(word string) string {
		switch pkg := javaLibrary[word]; {
		case pkg != "" && topLevel[word]:
			return pkg + "." + word
		case pkg != "" && pkg != "java.lang":
			imports = append(imports, pkg+"."+word)
		}
		return word
	})
	return resolved, imports
}
