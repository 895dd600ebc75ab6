package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/marfil/marfil/internal/conf/limit"
)

// maxAvroTypes bounds what named types may multiply to.
const maxAvroTypes = 1 << 17

var avroKinds = map[string]Kind{"null": Void, "boolean": Boolean, "int": Int, "long": BigInt, "float": Float, "double": Double,
	"bytes": Binary, "fixed": Binary, "string": String, "enum": String}

// AvroColumns returns the columns that Hive makes of an Avro schema.
func AvroColumns(schema string) ([]Column, error) {
	var root any
	if err := json.Unmarshal([]byte(schema), &root); err != nil {
		return nil, err
	}
	a := avroSchema{named: map[string]any{}}
	t := a.convert(root, 0)
	if a.err == nil && t.Kind != Struct {
		return nil, errors.New("it is not a record")
	}
	return t.Parts, a.err
}

type avroSchema struct {
	named map[string]any
	count int
	err   error
}

func shortName(name any) string {
	text, _ := name.(string)
	return text[strings.LastIndexByte(text, '.')+1:]
}

func (a *avroSchema) fail(format string, args ...any) *Type {
	if a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
	return &Type{}
}

func (a *avroSchema) convert(node any, depth int) *Type {
	if a.count++; a.err != nil || depth > limit.Depth || a.count > maxAvroTypes {
		return a.fail("it contains itself, or is too large")
	}
	switch node := node.(type) {
	case string:
		if kind, ok := avroKinds[node]; ok {
			return &Type{Kind: kind}
		}
		for _, name := range []string{node, shortName(node)} {
			if definition, ok := a.named[name]; ok {
				return a.convert(definition, depth+1)
			}
		}
	case []any:
		var branches []*Type
		for _, branch := range node {
			if t := a.convert(branch, depth+1); t.Kind != Void {
				branches = append(branches, t)
			}
		}
		if len(branches) < 2 {
			return append(branches, &Type{})[0]
		}
		return Nest(Union, branches...)
	case map[string]any:
		return a.object(node, depth+1)
	}
	return a.fail("%.50s is not a type", fmt.Sprint(node))
}

func (a *avroSchema) object(node map[string]any, depth int) *Type {
	if name, ok := node["name"].(string); ok {
		space, _ := node["namespace"].(string)
		maps.Copy(a.named, map[string]any{shortName(name): node, name: node, space + "." + name: node})
	}
	number := func(name string) int { n, _ := node[name].(float64); return int(n) }
	logical, _ := node["logicalType"].(string)
	switch {
	case logical == "decimal":
		if t := (&Type{Kind: Decimal, Size: number("precision"), Scale: number("scale")}); t.Check() == nil {
			return t
		}
		return a.fail("a decimal's precision or scale is out of Hive's range")
	case logical == "date":
		return &Type{Kind: Date}
	case strings.Contains(logical, "timestamp-"):
		return &Type{Kind: Timestamp}
	case logical == "char" && number("maxLength") > 0:
		return &Type{Kind: Char, Size: number("maxLength")}
	case logical == "varchar" && number("maxLength") > 0:
		return &Type{Kind: Varchar, Size: number("maxLength")}
	}
	switch kind, _ := node["type"].(string); kind {
	case "array":
		return Nest(Array, a.convert(node["items"], depth))
	case "map":
		return Nest(Map, &Type{Kind: String}, a.convert(node["values"], depth))
	case "record":
		t := &Type{Kind: Struct}
		fields, _ := node["fields"].([]any)
		for _, field := range fields {
			field, _ := field.(map[string]any)
			t.Parts = append(t.Parts, Column{strings.ToLower(shortName(field["name"])), a.convert(field["type"], depth)})
		}
		if err := t.Check(); err != nil {
			return a.fail("%w", err)
		}
		return t
	}
	return a.convert(node["type"], depth)
}
