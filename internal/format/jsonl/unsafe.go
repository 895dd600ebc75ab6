package jsonl

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
	"unsafe"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/types/jsonscan"
	"github.com/marfil/marfil/internal/types/scalar"
)

// step does to the Go value at p what json.Unmarshal would with the JSON value at
// an index of text, and returns that value's end. It fails on every fault, and
// wherever it is not sure.
type step func(text []byte, at int, p unsafe.Pointer) int

// compiler makes steps, which are for one goroutine.
type compiler struct {
	steps     map[reflect.Type]*step
	chunk     []byte
	used      int
	unescaped []byte
	depth     int
}

// compile returns what reads a value of a text of valid UTF-8 into a T.
func compile[T any]() func(text []byte, v *T) bool {
	c := &compiler{steps: map[reflect.Type]*step{}}
	read := c.stepFor(reflect.TypeFor[T]())
	return func(text []byte, v *T) bool {
		c.depth = 0
		return jsonscan.Space(text, read(text, jsonscan.Space(text, 0), unsafe.Pointer(v))) == len(text)
	}
}

func unmarshalsItself(t reflect.Type) bool {
	t = reflect.PointerTo(t)
	return t.Implements(reflect.TypeFor[json.Unmarshaler]()) || t.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func (c *compiler) stepFor(t reflect.Type) step {
	if known := c.steps[t]; known != nil && *known != nil {
		return *known
	} else if known != nil { // the type contains itself
		return func(text []byte, at int, p unsafe.Pointer) int { return (*known)(text, at, p) }
	}
	made := new(step)
	c.steps[t] = made
	*made = c.newStep(t)
	return *made
}

func (c *compiler) newStep(t reflect.Type) step {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return readTime
	case unmarshalsItself(t) && t.Name() == "", t.Kind() == reflect.Pointer && t.Name() != "":
		return func([]byte, int, unsafe.Pointer) int { return jsonscan.Failed } // the rules depend on where it stands
	case unmarshalsItself(t), t == reflect.TypeFor[json.Number]():
	case t.Kind() == reflect.String:
		return c.readString
	case t.Kind() == reflect.Bool:
		return readBool
	case zero.CanInt(), zero.CanUint():
		return intStep(t.Bits(), zero.CanInt())
	case zero.CanFloat():
		return floatStep(t.Bits())
	case t.Kind() == reflect.Pointer:
		return c.pointerStep(t.Elem())
	case t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return c.sliceStep(t)
	case t.Kind() == reflect.Struct:
		if fields, ok := plainFields(t); ok {
			return c.structStep(fields)
		}
	}
	return func(text []byte, at int, p unsafe.Pointer) int {
		end := jsonscan.Value(text, at, c.depth)
		if end == jsonscan.Failed || json.Unmarshal(text[at:end], reflect.NewAt(t, p).Interface()) != nil {
			return jsonscan.Failed
		}
		return end
	}
}

// skipNull is for a value that null leaves as it is.
func skipNull(text []byte, at int) int { return jsonscan.Word(text, at, "null") }

func (c *compiler) readString(text []byte, at int, p unsafe.Pointer) int {
	end, escaped := jsonscan.String(text, at)
	if end == jsonscan.Failed {
		return skipNull(text, at)
	}
	content := text[at+1 : end-1]
	if escaped {
		var ok bool
		if c.unescaped, ok = jsonscan.AppendUnescaped(c.unescaped[:0], content); !ok {
			return jsonscan.Failed
		}
		content = c.unescaped
	}
	*(*string)(p) = c.keep(content)
	return end
}

// keep copies text to a chunk that it shares with the strings around it.
func (c *compiler) keep(text []byte) string {
	const chunkSize, largestShared = 16 << 10, 1 << 10
	if len(text) == 0 || len(text) > largestShared {
		return string(text)
	} else if len(c.chunk)-c.used < len(text) {
		c.chunk, c.used = make([]byte, chunkSize), 0
	}
	kept := scalar.AppendShort(c.chunk[c.used:c.used], text)
	c.used += len(kept)
	return mem.String(kept)
}

func readBool(text []byte, at int, p unsafe.Pointer) int {
	switch jsonscan.At(text, at) {
	case 't':
		*(*bool)(p) = true
		return jsonscan.Word(text, at, "true")
	case 'f':
		*(*bool)(p) = false
		return jsonscan.Word(text, at, "false")
	}
	return skipNull(text, at)
}

func readTime(text []byte, at int, p unsafe.Pointer) int {
	end := jsonscan.Value(text, at, 0)
	if end == jsonscan.Failed || (*time.Time)(p).UnmarshalJSON(text[at:end]) != nil {
		return jsonscan.Failed
	}
	return end
}

func intStep(size int, signed bool) step {
	spare := uint(64 - size)
	return func(text []byte, at int, p unsafe.Pointer) int {
		digits, count := jsonscan.ShortDigits(text, at)
		n, end, ok := int64(scalar.JoinDigits(digits)), at+count, true
		if count == 0 {
			if end = jsonscan.Number(text, at); end == jsonscan.Failed {
				return skipNull(text, at)
			}
			n, ok = scalar.ParseInt(text[at:end])
		}
		switch {
		case !ok, signed && n<<spare>>spare != n, !signed && (text[at] == '-' || uint64(n)<<spare>>spare != uint64(n)):
			return jsonscan.Failed
		case size == 64:
			*(*int64)(p) = n
		case size == 32:
			*(*int32)(p) = int32(n)
		case size == 16:
			*(*int16)(p) = int16(n)
		default:
			*(*int8)(p) = int8(n)
		}
		return end
	}
}

func floatStep(size int) step {
	return func(text []byte, at int, p unsafe.Pointer) int {
		end := jsonscan.Number(text, at)
		if end == jsonscan.Failed {
			return skipNull(text, at)
		}
		f, ok := scalar.ParseFloat(text[at:end], size)
		switch {
		case !ok:
			return jsonscan.Failed
		case size == 64:
			*(*float64)(p) = f
		default:
			*(*float32)(p) = float32(f)
		}
		return end
	}
}

func (c *compiler) pointerStep(elem reflect.Type) step {
	read := c.stepFor(elem)
	return func(text []byte, at int, p unsafe.Pointer) int {
		pointer := (*unsafe.Pointer)(p)
		if jsonscan.At(text, at) == 'n' {
			*pointer = nil
			return skipNull(text, at)
		}
		if *pointer == nil {
			*pointer = reflect.New(elem).UnsafePointer()
		}
		return read(text, at, *pointer)
	}
}

// enter goes one level down, unless that is too deep.
func (c *compiler) enter() bool {
	c.depth++
	return c.depth < jsonscan.MaxDepth
}

func (c *compiler) sliceStep(t reflect.Type) step {
	read, size, empty := c.stepFor(t.Elem()), t.Elem().Size(), reflect.MakeSlice(t, 0, 0)
	return func(text []byte, at int, p unsafe.Pointer) int {
		slice := reflect.NewAt(t, p).Elem()
		switch {
		case !slice.IsNil(): // a member that occurs twice is read over the first
			return jsonscan.Failed
		case jsonscan.At(text, at) != '[' || !c.enter():
			return skipNull(text, at)
		}
		slice.Set(empty)
		at = jsonscan.Space(text, at+1)
		for n := 0; jsonscan.At(text, at) != ']'; n++ {
			if n > 0 {
				at = jsonscan.Space(text, jsonscan.Word(text, at, ","))
			}
			if at == jsonscan.Failed {
				return at
			} else if n == slice.Cap() {
				slice.Grow(max(n, 4))
			}
			slice.SetLen(n + 1)
			if at = jsonscan.Space(text, read(text, at, unsafe.Add(slice.UnsafePointer(), uintptr(n)*size))); at == jsonscan.Failed {
				return at
			}
		}
		c.depth--
		return at + 1
	}
}

// memberName returns the name of a field's member, or "" if it has none.
func memberName(f reflect.StructField) string {
	tag := f.Tag.Get("json")
	switch name, _, _ := strings.Cut(tag, ","); {
	case !f.IsExported() || tag == "-":
		return ""
	case name != "":
		return name
	}
	return f.Name
}

// plainFields returns the fields that have members. It says false unless their
// names alone tell which.
func plainFields(t reflect.Type) (fields []reflect.StructField, ok bool) {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.@$: ", r)
	}
	seen := map[string]bool{}
	for f := range t.Fields() {
		name := memberName(f)
		if f.Anonymous || seen[name] || strings.ContainsFunc(name, isOdd) || strings.Contains(f.Tag.Get("json"), ",string") {
			return nil, false
		}
		if name != "" {
			f.Name, seen[name] = name, true
			fields = append(fields, f)
		}
	}
	return fields, true
}

func (c *compiler) structStep(fields []reflect.StructField) step {
	steps, offsets := make([]step, len(fields)), make([]uintptr, len(fields))
	for i, f := range fields {
		steps[i], offsets[i] = c.stepFor(f.Type), f.Offset
	}
	members := jsonscan.NewMembers(func(name []byte) int {
		if i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return f.Name == string(name) }); i >= 0 {
			return i
		}
		return slices.IndexFunc(fields, func(f reflect.StructField) bool { return strings.EqualFold(f.Name, string(name)) })
	})
	return func(text []byte, at int, p unsafe.Pointer) int {
		if jsonscan.At(text, at) != '{' || !c.enter() {
			return skipNull(text, at)
		}
		member, at := members.Next(text, at, members.Start())
		for ; member != nil; member, at = members.Next(text, at, member) {
			at = steps[member.Field](text, at, unsafe.Add(p, offsets[member.Field]))
		}
		c.depth--
		return at
	}
}
