package parquetfile

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// The most digits that Parquet stores in an INT32 and an INT64, and in a schema.
const (
	int32Digits = 9
	int64Digits = 18
	maxDigits   = 1000
)

func decimalLeaf(precision, scale int) (parquet.Node, leafWriter) {
	size := int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
	physical := parquet.FixedLenByteArrayType(size)
	if precision <= int32Digits {
		physical = parquet.Int32Type
	} else if precision <= int64Digits {
		physical = parquet.Int64Type
	}
	return parquet.Decimal(scale, precision, physical), func(b *Batch, _ *shape.Type, v *datum.Value) (parquet.Value, error) {
		var room [48]byte
		digits, ok := appendUnscaled(room[:0], v.Bytes, precision, scale)
		if !ok {
			return parquet.Value{}, fmt.Errorf("%.60s does not fit decimal(%d,%d); give it a wider type in a schema", v.Bytes, precision, scale)
		}
		if precision > int64Digits {
			n, _ := new(big.Int).SetString(string(digits), 10)
			return parquet.FixedLenByteArrayValue(b.keep(appendTwosComplement(b.bytes, n, size))), nil
		}
		n, err := strconv.ParseInt(string(digits), 10, 64)
		if precision <= int32Digits {
			return parquet.Int32Value(int32(n)), err
		}
		return parquet.Int64Value(n), err
	}
}

// appendUnscaled appends a decimal times ten to the scale, if that is a whole
// number of at most precision digits.
func appendUnscaled(dst, decimal []byte, precision, scale int) ([]byte, bool) {
	decimal, negative := bytes.CutPrefix(decimal, []byte("-"))
	decimal, exponent, hasExponent := bytes.Cut(decimal, []byte("E"))
	whole, fraction, _ := bytes.Cut(decimal, []byte("."))
	shift := int64(scale - len(fraction))
	if hasExponent {
		n, _ := strconv.ParseInt(string(exponent), 10, 48)
		shift += n
	}
	var room [48]byte
	padded := bytes.TrimLeft(append(append(room[:0], whole...), fraction...), "0")
	digits := bytes.TrimRight(padded, "0")
	if shift += int64(len(padded) - len(digits)); len(digits) == 0 {
		return append(dst, '0'), true
	}
	if shift < 0 || int64(len(digits))+shift > int64(precision) {
		return dst, false
	}
	if negative {
		dst = append(dst, '-')
	}
	dst = append(dst, digits...)
	for range shift {
		dst = append(dst, '0')
	}
	return dst, true
}

func appendTwosComplement(dst []byte, n *big.Int, size int) []byte {
	if n.Sign() < 0 {
		n.Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
	}
	dst = append(dst, make([]byte, size)...)
	n.FillBytes(dst[len(dst)-size:])
	return dst
}

func fromTwosComplement(b []byte) *big.Int {
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return n
}

// appendScaled puts the decimal point into a whole number's digits.
func appendScaled(dst, digits []byte, scale int) []byte {
	digits, negative := bytes.CutPrefix(digits, []byte("-"))
	if negative {
		dst = append(dst, '-')
	}
	for range scale + 1 - len(digits) {
		dst = append(dst, '0')
	}
	if dst = append(dst, digits...); scale == 0 {
		return dst
	}
	point := len(dst) - scale
	dst = append(dst, 0)
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}
