// Package bytesize reads and prints sizes such as 256MiB.
package bytesize

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Size is a number of bytes. It is a flag value.
type Size int64

// A lone letter is binary, as in Hadoop and GNU sort; KB and its kin are decimal.
var units = map[string]float64{
	"": 1, "b": 1,
	"k": 1 << 10, "ki": 1 << 10, "kib": 1 << 10, "kb": 1e3,
	"m": 1 << 20, "mi": 1 << 20, "mib": 1 << 20, "mb": 1e6,
	"g": 1 << 30, "gi": 1 << 30, "gib": 1 << 30, "gb": 1e9,
	"t": 1 << 40, "ti": 1 << 40, "tib": 1 << 40, "tb": 1e12,
}

// Set parses a positive size.
func (s *Size) Set(text string) error {
	lower := strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(lower, "bikmgt")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	bytes := number * units[lower[len(digits):]]
	if err != nil || math.IsNaN(bytes) || bytes < 1 || bytes >= math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 4096, 64k or 256MiB", text)
	}
	*s = Size(bytes)
	return nil
}

// Type names the value in help texts.
func (Size) Type() string { return "size" }

// String prints the size in the largest binary unit that it reaches.
func (s Size) String() string {
	value, unit := float64(s), ""
	for _, next := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if value < 1024 {
			break
		}
		value, unit = value/1024, next
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") + unit
}
