package orc

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/testing/tabletest"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/internal/types/shape"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decoderOf(r io.Reader) *json.Decoder {
	d := json.NewDecoder(r)
	d.UseNumber()
	return d
}

// Apache ORC keeps, for each of its examples, the rows that its C++ reader prints.
func TestApacheExamples(t *testing.T) {
	folder := testenv.PublicFiles(t, "..", "orc-examples")
	paths := must(filepath.Glob(filepath.Join(folder, "*.jsn.gz")))
	if len(paths) == 0 {
		t.Fatal("no examples in", folder)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			table := tabletest.Table{Format: Format}
			rows := must(table.Read(must(os.ReadFile(strings.TrimSuffix(path, "jsn.gz") + "orc"))))
			columns := table.Header.Columns
			expected := decoderOf(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path))))))
			for i, row := range slices.Collect(strings.Lines(rows)) {
				var got, want any
				if err := expected.Decode(&want); err != nil {
					t.Fatalf("row %d: %v", i+1, err)
				} else if _, isStruct := want.(map[string]any); !isStruct {
					want = map[string]any{"value": want}
				}
				if err := decoderOf(strings.NewReader(row)).Decode(&got); err != nil || !agrees(&shape.Type{Kind: shape.Struct, Fields: columns}, got, want) {
					t.Fatalf("row %d is %s, want %v", i+1, row, want)
				}
			}
			if expected.More() {
				t.Error("rows are missing")
			}
		})
	}
}

// agrees compares our JSON with that of the C++ reader.
func agrees(t *shape.Type, got, want any) bool {
	if union, _ := want.(map[string]any); union["tag"] != nil {
		want = map[string]any{"tag": union["tag"], fmt.Sprint("field", union["tag"]): union["value"]}
	}
	if t = t.Logical(); got == nil || want == nil {
		return got == want
	}
	switch t.Kind {
	case shape.Struct:
		for _, f := range t.Fields {
			if !agrees(f.Type, got.(map[string]any)[f.Name], want.(map[string]any)[f.Name]) {
				return false
			}
		}
		return true
	case shape.List, shape.Map:
		return elementsAgree(t, got, want.([]any))
	case shape.Bytes:
		var content []byte
		for _, b := range want.([]any) {
			content = append(content, byte(must(b.(json.Number).Int64())))
		}
		return got == hex.EncodeToString(content)
	case shape.F32, shape.F64: // it prints 7 or 14 digits
		a, b := must(strconv.ParseFloat(fmt.Sprint(got), 64)), must(want.(json.Number).Float64())
		return math.Abs(a-b) <= math.Abs(b)*math.Pow(0.1, 1.5*float64(t.Kind.Width()))
	case shape.Decimal:
		a, _ := new(big.Rat).SetString(got.(string))
		b, _ := new(big.Rat).SetString(fmt.Sprint(want))
		return a.Cmp(b) == 0
	case shape.Timestamp:
		reading := strings.NewReplacer("T", " ", "Z", "").Replace(got.(string))
		return must(time.Parse(time.DateTime, reading)).Equal(must(time.Parse(time.DateTime, want.(string))))
	}
	return got == want
}

func elementsAgree(t *shape.Type, got any, want []any) bool {
	list, _ := got.([]any)
	object, isObject := got.(map[string]any)
	same := len(list)+len(object) == len(want)
	for i := 0; i < len(want) && same; i++ {
		switch entry, _ := want[i].(map[string]any); {
		case t.Kind == shape.List:
			same = agrees(t.Elem, list[i], want[i])
		case isObject:
			same = agrees(t.Elem, object[entry["key"].(string)], entry["value"])
		default:
			same = agrees(t.Key, list[i].([]any)[0], entry["key"]) && agrees(t.Elem, list[i].([]any)[1], entry["value"])
		}
	}
	return same
}
