// Package shape is the schema language: the tree that says how a class lays out
// its bytes, with its parser and printer. Package datum reads and writes values
// of these types.
package shape

import "slices"

// Kind is a type's variety.
type Kind uint8

// The kinds. Numbers are big-endian.
const (
	Null Kind = iota // no bytes
	Bool
	I8
	U8
	I16
	U16
	I32
	U32
	I64
	U64
	VInt
	VLong
	ULEB // protobuf's varint
	Char // one UTF-16 unit
	F32
	F64
	Text      // UTF-8 after Len
	UTF       // Java's modified UTF-8 after Len
	Bytes     // any bytes after Len
	Timestamp // in Unit
	Date      // in Unit: Millis or Days
	Time      // in Unit: Millis, Micros or Nanos
	Decimal   // Sqoop's form
	Struct    // Fields in order
	List      // Len, then that many Elem
	Map       // Len, then that many Key and Elem
	Optional  // a flag, then Elem if it is present
	Any       // a value that names its own class; found only inside a View
	Decoder   // bytes that the code called Codec understands; values look like View
)

var kindNames = [...]string{
	"null", "bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "vint", "vlong", "uleb", "char",
	"f32", "f64", "text", "utf", "bytes", "timestamp", "date", "time", "decimal",
	"struct", "list", "map", "optional", "any", "decoder",
}

// String returns the kind's name in the schema language.
func (k Kind) String() string { return kindNames[k] }

// IsInteger reports whether k is an integer of any width or encoding.
func (k Kind) IsInteger() bool { return I8 <= k && k <= ULEB }

// Range returns an integer kind's least and greatest value.
func (k Kind) Range() (least int64, greatest uint64) {
	switch k {
	case I8, I16, I32, I64:
		bits := 8 * k.Width()
		return -1 << (bits - 1), 1<<(bits-1) - 1
	case VInt:
		return I32.Range()
	case VLong:
		return I64.Range()
	case ULEB:
		return U64.Range()
	}
	return 0, 1<<(8*k.Width()) - 1
}

// Width returns the size of a fixed-size number, or 0.
func (k Kind) Width() int {
	switch k {
	case Bool, I8, U8:
		return 1
	case I16, U16, Char:
		return 2
	case I32, U32, F32:
		return 4
	case I64, U64, F64:
		return 8
	}
	return 0
}

// Unit is how a Timestamp or Date counts from 1970, in UTC.
type Unit uint8

// The units.
const (
	Millis       Unit = iota // i64
	Seconds                  // i64
	Micros                   // i64
	Nanos                    // i64
	Sqoop                    // i64 milliseconds, then i32 nanoseconds of the second
	SecondsNanos             // i64 seconds, then i32 nanoseconds
	Days                     // i32
)

var unitNames = [...]string{"ms", "s", "us", "ns", "sqoop", "s_ns", "days"}

// Length says how many bytes or elements follow.
type Length struct {
	// Prefix is the integer kind that holds the number, or Null if none does.
	Prefix Kind
	// Nullable lets a prefix of -1 stand for null.
	Nullable bool
	// Rest takes all that is left of the value.
	Rest bool
	// Fixed is the number when there is neither Prefix nor Rest.
	Fixed int
}

// Type is a node of the tree. Named types may form cycles. A Type does not
// change once it is in use.
type Type struct {
	Kind Kind
	// Name is the name from a type declaration, if any.
	Name string
	// Class is the Java class, for a built-in class used as a type.
	Class string

	Len       Length
	Key, Elem *Type
	Fields    []Field
	// TrueIsNull is the sense of an Optional's flag that Sqoop uses.
	TrueIsNull bool
	Unit       Unit
	// Local marks a Timestamp that is a clock's reading in no stated zone. It is
	// counted as if in UTC, and differs only in the column that it makes.
	Local bool
	// Precision and Scale describe a Decimal's column; Precision is 0 if unstated.
	Precision, Scale int
	// Readable marks Bytes that usually hold text, and are shown as such when they do.
	Readable bool

	// Codec and View describe a Decoder.
	Codec string
	View  *Type
	// Form is set for the codecs of version 2.
	Form *Form
	// Separator is what stands between the columns of a Hive row.
	Separator byte
	// Inner may have those between the items of a column, and after a map's key.
	Inner string
}

// Field is a member of a Struct.
type Field struct {
	Name string
	Type *Type
	// Was lists earlier names, for reading older files.
	Was []string
}

// Of returns the type of a kind, with its default length prefix.
func Of(k Kind) *Type {
	t := &Type{Kind: k}
	switch k {
	case Text:
		t.Len.Prefix = VInt
	case UTF:
		t.Len.Prefix = U16
	case Bytes, List, Map:
		t.Len.Prefix = I32
	}
	return t
}

// Logical returns the type that says what t's values look like: neither an
// Optional nor a Decoder.
func (t *Type) Logical() *Type {
	for {
		switch t.Kind {
		case Optional:
			t = t.Elem
		case Decoder:
			t = t.View
		default:
			return t
		}
	}
}

// HiveSeparator returns a Hive row's separator of some level. Its columns are at 1.
func (t *Type) HiveSeparator(level byte) byte {
	if level == 1 {
		return t.Separator
	} else if int(level)-2 < len(t.Inner) {
		return t.Inner[level-2]
	}
	return level
}

// Nullable reports whether a value of t can be null.
func (t *Type) Nullable() bool {
	return t.Kind == Null || t.Kind == Optional || t.Len.Nullable || t.Kind == Decoder && t.View.Nullable()
}

// Recursive reports whether t, or a type inside it, contains itself.
func (t *Type) Recursive() bool {
	return cyclic(t, (*Type).children, map[*Type]bool{})
}

// Contains reports whether match holds for t or a type inside it.
func (t *Type) Contains(match func(*Type) bool) bool {
	found := false
	t.walk(map[*Type]bool{}, func(t *Type) { found = found || match(t) })
	return found
}

// ContainsForm is Contains for the types with a Form, also where a View hides them.
func (t *Type) ContainsForm(match func(*Type) bool) bool {
	seen := map[*Type]bool{nil: true}
	var search func(t *Type) bool
	search = func(t *Type) bool {
		if seen[t] {
			return false
		}
		seen[t] = true
		return t.Form != nil && (match(t) || search(t.Form.Wire) || search(t.Form.Else)) || slices.ContainsFunc(t.children(), search)
	}
	return search(t)
}

// walk visits each type once, inner ones first.
func (t *Type) walk(seen map[*Type]bool, visit func(*Type)) {
	if seen[t] {
		return
	}
	seen[t] = true
	for _, child := range t.children() {
		child.walk(seen, visit)
	}
	visit(t)
}

func (t *Type) children() []*Type {
	all := []*Type{t.Key, t.Elem, t.View}
	for _, f := range t.Fields {
		all = append(all, f.Type)
	}
	return slices.DeleteFunc(all, func(t *Type) bool { return t == nil })
}

// cyclic searches depth first; open is true for the types on the current path.
func cyclic(t *Type, next func(*Type) []*Type, open map[*Type]bool) bool {
	if onPath, seen := open[t]; seen {
		return onPath
	}
	open[t] = true
	for _, child := range next(t) {
		if cyclic(child, next, open) {
			return true
		}
	}
	open[t] = false
	return false
}
