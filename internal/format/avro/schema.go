package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/types/shape"
)

// kind is one of Avro's types.
type kind uint8

const (
	kindNull kind = iota
	kindBoolean
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindBytes
	kindString
	kindFixed
	kindEnum
	kindRecord
	kindArray
	kindMap
	kindUnion
)

var kindNames = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string", "fixed", "enum", "record", "array", "map", "union"}

const (
	// mostTypes bounds what named types may multiply to.
	mostTypes     = 1 << 18
	largestSchema = 16 << 20
)

// node is a type of a schema. Named types may form cycles.
type node struct {
	*avro.SchemaNode
	kind kind
	// logical is the logical type, if it is one that we know.
	logical string
	// parts are the types of fields, of branches, or of an array's or a map's values.
	parts []*node
	// reused marks a named type that the schema refers to.
	reused bool
	// weight is how many types it comes to, with a cycle counted once. It is 0 until they are known.
	weight int
}

// String is how a message calls the type.
func (n *node) String() string {
	if n.isNamed() {
		return kindNames[n.kind] + " " + n.Name
	} else if n.logical != "" {
		return n.logical
	}
	return kindNames[n.kind]
}

func (n *node) isNamed() bool { return kindFixed <= n.kind && n.kind <= kindRecord }

// asRecord makes a value of any other type a row of one column.
func asRecord(n *node) *node {
	return &node{SchemaNode: &avro.SchemaNode{Fields: []avro.SchemaField{{Name: "value"}}}, kind: kindRecord, parts: []*node{n}}
}

func lastName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func parseSchema(text string) (*node, error) {
	if len(text) > largestSchema {
		return nil, fmt.Errorf("it is longer than %d bytes", largestSchema)
	}
	schema, err := avro.Parse(text, avro.WithLaxNames(nil))
	// Java passes over wrong defaults and decimals in a file's schema, so files have them.
	for _, onlyNulls := range []bool{true, false} {
		if err != nil && json.Valid([]byte(text)) {
			schema, err = avro.Parse(repaired(text, onlyNulls), avro.WithLaxNames(nil))
		}
	}
	if err != nil {
		return nil, err
	}
	root, err := linker{}.link(schema.Root(), "")
	if err == nil && isEndless(root) {
		err = errors.New("a record contains itself with no way to end")
	}
	return root, err
}

// repaired drops decimals that cannot be, and the defaults: all, or the commonest wrong one.
func repaired(text string, onlyNulls bool) string {
	var strip func(value any)
	strip = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				strip(item)
			}
		case map[string]any:
			branches, _ := value["type"].([]any)
			if !onlyNulls || value["default"] == nil && !slices.Contains(branches, any("null")) {
				delete(value, "default")
			}
			if _, plain := value["type"].(string); plain && value["logicalType"] == decimalType && !isSoundDecimal(value) {
				delete(value, "logicalType")
			}
			for _, key := range []string{"type", "fields", "items", "values"} {
				strip(value[key])
			}
		}
	}
	var tree any
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.UseNumber(); decoder.Decode(&tree) != nil {
		return text
	}
	strip(tree)
	stripped, _ := json.Marshal(tree) // it came from JSON
	return string(stripped)
}

func isSoundDecimal(attributes map[string]any) bool {
	own := map[string]any{}
	for _, name := range []string{"type", "name", "size", "logicalType", "precision", "scale"} {
		if value, ok := attributes[name]; ok {
			own[name] = value
		}
	}
	text, _ := json.Marshal(own) // it came from JSON
	_, err := avro.Parse(string(text), avro.WithLaxNames(nil))
	return err == nil
}

// linker holds the named types by their full names.
type linker map[string]*node

func (l linker) link(source *avro.SchemaNode, namespace string) (*node, error) {
	k := slices.Index(kindNames, source.Type)
	if source.Type == "error" {
		k = int(kindRecord)
	}
	n := &node{SchemaNode: source, kind: kind(k)}
	parts := n.sourceParts()
	if k < 0 || n.isNamed() && source.Name == "" || n.kind > kindRecord && parts == nil && source.Branches == nil {
		return l.find(source.Type, namespace)
	}
	if n.isNamed() {
		name := fullName(source.Name, source.Namespace)
		l[name], namespace = n, strings.TrimSuffix(strings.TrimSuffix(name, lastName(name)), ".")
	}
	weight := 1
	for _, source := range parts {
		part, err := l.link(source, namespace)
		if err != nil {
			return nil, err
		}
		if n.parts, weight = append(n.parts, part), weight+max(1, part.weight); weight > mostTypes {
			return nil, fmt.Errorf("it comes to more than %d types", mostTypes)
		}
	}
	n.weight, n.logical = weight, n.logicalType()
	return n, nil
}

func (l linker) find(name, namespace string) (*node, error) {
	for _, name := range []string{fullName(name, namespace), name, strings.TrimPrefix(name, ".")} {
		if n := l[name]; n != nil {
			n.reused = true
			return n, nil
		}
	}
	return nil, fmt.Errorf("the type %q is used before it is defined", name)
}

func (n *node) sourceParts() (parts []*avro.SchemaNode) {
	switch {
	case n.kind == kindRecord:
		for i := range n.Fields {
			parts = append(parts, &n.Fields[i].Type)
		}
	case n.kind == kindUnion:
		for i := range n.Branches {
			parts = append(parts, &n.Branches[i])
		}
	case n.kind == kindArray && n.Items != nil:
		parts = append(parts, n.Items)
	case n.kind == kindMap && n.Values != nil:
		parts = append(parts, n.Values)
	}
	return parts
}

// choices returns the branches of a union other than null.
func (n *node) choices() []*node {
	if n.kind != kindUnion {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.parts), func(part *node) bool { return part.kind == kindNull })
}

// isEndless looks for a cycle that passes only through records, and unions of one branch.
func isEndless(root *node) bool {
	open, seen := map[*node]bool{}, map[*node]bool{}
	var cyclic, anywhere func(n *node) bool
	cyclic = func(n *node) bool {
		if onPath, known := open[n]; known || n.kind != kindRecord && (n.kind != kindUnion || len(n.parts) > 1) {
			return onPath
		}
		open[n] = true
		defer func() { open[n] = false }()
		return slices.ContainsFunc(n.parts, cyclic)
	}
	anywhere = func(n *node) bool {
		first := !seen[n]
		seen[n] = true
		return first && (cyclic(n) || slices.ContainsFunc(n.parts, anywhere))
	}
	return anywhere(root)
}

// The logical types that are not times.
const (
	decimalType    = "decimal"
	bigDecimalType = "big-decimal"
	uuidType       = "uuid"
	durationType   = "duration"
)

// timeTypes are the logical types that count time.
var timeTypes = map[string]struct {
	stored kind
	shape.Type
}{
	"date":                   {kindInt, shape.Type{Kind: shape.Date, Unit: shape.Days}},
	"time-millis":            {kindInt, shape.Type{Kind: shape.Time, Unit: shape.Millis}},
	"time-micros":            {kindLong, shape.Type{Kind: shape.Time, Unit: shape.Micros}},
	"timestamp-millis":       {kindLong, shape.Type{Kind: shape.Timestamp, Unit: shape.Millis}},
	"timestamp-micros":       {kindLong, shape.Type{Kind: shape.Timestamp, Unit: shape.Micros}},
	"timestamp-nanos":        {kindLong, shape.Type{Kind: shape.Timestamp, Unit: shape.Nanos}},
	"local-timestamp-millis": {kindLong, shape.Type{Kind: shape.Timestamp, Unit: shape.Millis, Local: true}},
	"local-timestamp-micros": {kindLong, shape.Type{Kind: shape.Timestamp, Unit: shape.Micros, Local: true}},
	"local-timestamp-nanos":  {kindLong, shape.Type{Kind: shape.Timestamp, Unit: shape.Nanos, Local: true}},
}

// logicalType passes over one that is unknown or misplaced, as Avro's specification asks.
func (n *node) logicalType() string {
	t, fits := timeTypes[n.LogicalType]
	switch n.LogicalType {
	case decimalType:
		fits = (n.kind == kindBytes || n.kind == kindFixed) && 0 <= n.Scale && n.Scale <= n.Precision && 0 < n.Precision && n.Precision <= scaled.MaxDigits
	case bigDecimalType:
		fits = n.kind == kindBytes
	case uuidType:
		fits = n.kind == kindFixed && n.Size == 16
	case durationType:
		fits = n.kind == kindFixed && n.Size == 12
	default:
		fits = fits && t.stored == n.kind
	}
	if !fits {
		return ""
	}
	return n.LogicalType
}
