package avro

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// A SequenceFile can hold single Avro values, with their schema in its header.

func init() {
	shape.AvroView = func(schema string) (*shape.Type, error) {
		d, err := NewDecoder(schema, format.Limits{})
		if err != nil {
			return nil, err
		}
		return d.Type(), nil
	}
	datum.NewAvro = func(schema string, limits datum.Limits) (datum.Avro, error) {
		d, err := NewDecoder(schema, format.Limits{Record: limits.Size, Depth: limits.Depth})
		if err != nil {
			return nil, err
		}
		root, err := parseSchema(schema)
		return payload{d, root}, err
	}
}

type payload struct {
	*Decoder
	root *node
}

// Encode implements datum.Avro.
func (p payload) Encode(dst []byte, v *datum.Value) ([]byte, error) {
	return encodeValue(dst, p.root, v)
}

func appendSized(dst, b []byte) []byte { return append(binary.AppendVarint(dst, int64(len(b))), b...) }

func encodeValue(dst []byte, n *node, v *datum.Value) ([]byte, error) {
	switch {
	case n.kind == kindUnion:
		return encodeUnion(dst, n, v)
	case n.kind == kindNull:
		return dst, nil
	case v.Null:
		return nil, fmt.Errorf("an Avro %s cannot be null", n)
	case n.logical != "":
		return encodeLogical(dst, n, v)
	case n.kind >= kindRecord:
		return encodeParts(dst, n, v)
	}
	switch n.kind {
	case kindBoolean:
		return append(dst, byte(v.Int)), nil
	case kindFloat:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Float))), nil
	case kindDouble:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Float)), nil
	case kindBytes, kindString:
		return appendSized(dst, v.Bytes), nil
	case kindFixed:
		return appendFixed(dst, n, v.Bytes)
	case kindEnum:
		i := slices.Index(n.Symbols, string(v.Bytes))
		if i < 0 {
			return nil, fmt.Errorf("the Avro %s has no symbol %q", n, v.Bytes)
		}
		return binary.AppendVarint(dst, int64(i)), nil
	}
	return binary.AppendVarint(dst, v.Int), nil
}

func appendFixed(dst []byte, n *node, b []byte) ([]byte, error) {
	if len(b) != n.Size {
		return nil, fmt.Errorf("the Avro %s takes %d bytes, not %d", n, n.Size, len(b))
	}
	return append(dst, b...), nil
}

func encodeUnion(dst []byte, n *node, v *datum.Value) ([]byte, error) {
	branch := slices.IndexFunc(n.parts, func(part *node) bool { return (part.kind == kindNull) == v.Null })
	if choices := n.choices(); len(choices) > 1 && !v.Null {
		if branch = -1; len(v.Items) == 1+len(choices) && uint64(v.Items[0].Int) < uint64(len(choices)) {
			branch, v = slices.Index(n.parts, choices[v.Items[0].Int]), &v.Items[1+v.Items[0].Int]
		}
	}
	if branch < 0 {
		return nil, errors.New("the Avro union has no branch for the value")
	}
	return encodeValue(binary.AppendVarint(dst, int64(branch)), n.parts[branch], v)
}

func encodeParts(dst []byte, n *node, v *datum.Value) (_ []byte, err error) {
	count := len(v.Items)
	switch {
	case n.kind == kindRecord && count != len(n.parts):
		return nil, fmt.Errorf("the Avro %s has %d fields, not %d", n, len(n.parts), count)
	case n.kind == kindMap && count > 0:
		dst = binary.AppendVarint(dst, int64(count/2))
	case n.kind == kindArray && count > 0:
		dst = binary.AppendVarint(dst, int64(count))
	}
	for i := 0; i < count && err == nil; i++ {
		if n.kind == kindMap && i%2 == 0 {
			dst = appendSized(dst, v.Items[i].Bytes)
		} else {
			dst, err = encodeValue(dst, n.parts[i%len(n.parts)], &v.Items[i])
		}
	}
	if n.kind != kindRecord {
		dst = append(dst, 0)
	}
	return dst, err
}

func encodeLogical(dst []byte, n *node, v *datum.Value) ([]byte, error) {
	switch n.logical {
	case decimalType, bigDecimalType:
		return encodeDecimal(dst, n, string(v.Bytes))
	case uuidType:
		id, err := hex.DecodeString(strings.ReplaceAll(string(v.Bytes), "-", ""))
		if err != nil {
			return nil, fmt.Errorf("%q is not a UUID", v.Bytes)
		}
		return appendFixed(dst, n, id)
	case durationType:
		for _, part := range v.Items {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(part.Int))
		}
		return dst, nil
	}
	// The schema language counts these times as Avro does, in an i64 or an i32.
	t := timeTypes[n.logical].Type
	ticks, err := datum.ForType("", &t).NewCoder().Append(nil, v)
	if err != nil {
		return nil, err
	} else if t.Unit == shape.Days {
		return binary.AppendVarint(dst, int64(int32(binary.BigEndian.Uint32(ticks)))), nil
	}
	return binary.AppendVarint(dst, int64(binary.BigEndian.Uint64(ticks))), nil
}

func encodeDecimal(dst []byte, n *node, text string) ([]byte, error) {
	const largestShift = 10_000
	digits, power, _ := strings.Cut(text, "E")
	whole, fraction, _ := strings.Cut(digits, ".")
	exponent, _ := strconv.Atoi(power)
	scale := len(fraction) - exponent
	number, ok := new(big.Int).SetString(whole+fraction, 10)
	if shift := n.Scale - scale; ok && n.logical == decimalType && shift != 0 {
		factor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(min(max(shift, -shift), largestShift))), nil)
		if shift > 0 {
			number.Mul(number, factor)
		} else {
			_, rest := number.QuoRem(number, factor, new(big.Int))
			ok = rest.Sign() == 0
		}
	}
	if !ok || n.logical == decimalType && len(new(big.Int).Abs(number).String()) > n.Precision {
		return nil, fmt.Errorf("%s does not fit the Avro decimal(%d, %d)", text, n.Precision, n.Scale)
	}
	size := number.BitLen()/8 + 1
	if n.kind == kindFixed {
		size = max(size, n.Size)
	}
	if number.Sign() < 0 {
		number.Add(number, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
	}
	stored := number.FillBytes(make([]byte, size))
	if n.kind == kindFixed {
		return appendFixed(dst, n, stored)
	} else if n.logical == bigDecimalType {
		stored = binary.AppendVarint(appendSized(nil, stored), int64(scale))
	}
	return appendSized(dst, stored), nil
}
