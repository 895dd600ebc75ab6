package database

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/types/layout"
)

// Inside a JSON cell, a job writes bytes as base64 and a conversion as hex.
const (
	hexBytes    = "hex"
	base64Bytes = "base64"
	// surelyHex is a length at which base64 no longer looks like hex by chance.
	surelyHex = 16
)

// CheckSpelling refuses a wrong value of property.JSONBytes.
func CheckSpelling(spelling string) error {
	if spelling != "" && spelling != hexBytes && spelling != base64Bytes {
		return fmt.Errorf("%s is %q, but must be %s or %s", property.JSONBytes, spelling, hexBytes, base64Bytes)
	}
	return nil
}

func holdsBytes(n *layout.Node) bool {
	return n.Any(func(n *layout.Node) bool { return n.Kind == layout.Bytes })
}

// withBase64 returns a JSON value of type n with its bytes in base64. Without a
// spelling, the cell must show which it has.
func withBase64(n *layout.Node, cell []byte, spelling string) ([]byte, error) {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(cell))
	decoder.UseNumber()
	if spelling == base64Bytes || !json.Valid(cell) {
		return cell, nil
	}
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	isHex, isBase64, length := true, true, 0
	tree = respell(n, tree, func(text string) string {
		raw, err := hex.DecodeString(text)
		isHex = isHex && err == nil && (spelling == hexBytes || text == strings.ToLower(text))
		isBase64, length = isBase64 && len(text)%4 == 0, length+len(text)
		return base64.StdEncoding.EncodeToString(raw)
	})
	switch {
	case !isHex && spelling == hexBytes:
		return nil, fmt.Errorf("its bytes are not hex, as %s says", property.JSONBytes)
	case !isHex || length == 0:
		return cell, nil
	case spelling == "" && isBase64 && length < surelyHex:
		return nil, fmt.Errorf("its bytes could be hex or base64: pass -D %s=hex if marfil convert wrote them, or =base64 if a job did", property.JSONBytes)
	}
	return json.Marshal(tree)
}

// respell passes each string that stands for a []byte through change.
func respell(n *layout.Node, value any, change func(string) string) any {
	if n == nil || decodesItself(n.Type) {
		return value
	}
	if n.Kind == layout.Optional {
		return respell(n.Elem, value, change)
	}
	switch v := value.(type) {
	case string:
		if n.Kind == layout.Bytes {
			return change(v)
		}
	case []any:
		for i := range v {
			v[i] = respell(n.Elem, v[i], change)
		}
	case map[string]any:
		for name := range v {
			v[name] = respell(memberOf(n, name), v[name], change)
		}
	}
	return value
}

func decodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	_, asText := pointer.MethodByName("UnmarshalText")
	return asText || pointer.Implements(reflect.TypeFor[json.Unmarshaler]())
}

// memberOf returns the type that encoding/json reads an object's member into.
func memberOf(n *layout.Node, name string) *layout.Node {
	for _, f := range n.Fields {
		field := n.Type.Field(f.Index)
		tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if strings.EqualFold(tag, name) || tag == "" && strings.EqualFold(f.GoName, name) {
			return f.Node
		}
		if field.Anonymous && tag == "" && f.Kind == layout.Struct {
			if promoted := memberOf(f.Node, name); promoted != nil {
				return promoted
			}
		}
	}
	return n.Elem
}
