package layout

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/base/lazy"
)

const (
	hadoopIO = "org.apache.hadoop.io."
	// ownIO holds the classes of Go types that Hadoop has no class for.
	ownIO = "marfil.io."
	// userPackage holds users' types. The Go package plays no part, so that a
	// type can move without changing its files.
	userPackage = "marfil."
)

var scalarClasses = map[Kind]string{
	Null: hadoopIO + "NullWritable", Bool: hadoopIO + "BooleanWritable",
	Int8: hadoopIO + "ByteWritable", Int16: hadoopIO + "ShortWritable",
	Int32: hadoopIO + "IntWritable", Int64: hadoopIO + "LongWritable",
	VInt: hadoopIO + "VIntWritable", VLong: hadoopIO + "VLongWritable",
	Float32: hadoopIO + "FloatWritable", Float64: hadoopIO + "DoubleWritable",
	Text: hadoopIO + "Text", UTF8: hadoopIO + "UTF8",
	Bytes: hadoopIO + "BytesWritable", MD5: hadoopIO + "MD5Hash",
	Uint8: ownIO + "UByteWritable", Uint16: ownIO + "UShortWritable",
	Uint32: ownIO + "UIntWritable", Uint64: ownIO + "ULongWritable",
	UTF: ownIO + "UTFWritable", Time: ownIO + "TimeWritable",
}

var (
	javaName      = lazy.Regexp(`^[\pL_$][\pL\pN_$]*(\.[\pL_$][\pL\pN_$]*)*$`)
	goQualifier   = lazy.Regexp(`[^\[\], *(){};]*\.|·\d+`)
	notIdentifier = lazy.Regexp(`[^\pL\pN_]+`)
)

// IsJavaName reports whether name has the form of a Java class's full name.
func IsJavaName(name string) bool { return javaName().MatchString(name) }

func classOf(n *Node) (string, error) {
	if n.Methods.JavaClass {
		class := reflect.New(n.Type).Interface().(interface{ JavaClass() string }).JavaClass()
		if !IsJavaName(class) {
			return "", fmt.Errorf("method JavaClass returns %q, which is not a Java class name", class)
		}
		return class, nil
	}
	if class, ok := scalarClasses[n.Kind]; ok && !n.Methods.Encoding {
		return class, nil
	}
	if n.Type.Name() != "" {
		return userPackage + identifier(n.Type.Name()), nil
	}
	return ownIO + describe(n), nil
}

// identifier turns a Go type's name, which may have type arguments, into a Java
// one. Its capital keeps it apart from Java's keywords.
func identifier(name string) string {
	name = notIdentifier().ReplaceAllString(goQualifier().ReplaceAllString(name, ""), "_")
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(name[size:], "_")
}

// describe names a type by its shape, as in MapOfTextToListOfInt.
func describe(n *Node) string {
	class, scalar := scalarClasses[n.Kind]
	switch {
	case n.Type.Name() != "" && (n.Class == "" || n.Class != class):
		return identifier(n.Type.Name())
	case scalar:
		return strings.TrimSuffix(class[strings.LastIndexByte(class, '.')+1:], "Writable")
	case n.Kind == Fixed:
		return "Bytes" + strconv.Itoa(n.Len)
	case n.Kind == Array:
		return "Array" + strconv.Itoa(n.Len) + "Of" + describe(n.Elem)
	case n.Kind == List:
		return "ListOf" + describe(n.Elem)
	case n.Kind == Map:
		return "MapOf" + describe(n.Key) + "To" + describe(n.Elem)
	case n.Kind == Optional:
		return "Optional" + describe(n.Elem)
	}
	name := "StructOf"
	for _, f := range n.Fields {
		name += identifier(f.GoName)
	}
	return name
}
