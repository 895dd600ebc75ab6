package streaming

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/marfil/marfil/internal/types/javatext"
)

// An aggregator reduces a key's values to one, for the aggregate reducer.
type aggregator func(values iter.Seq[string]) (string, error)

// aggregators are named in lower case, as a key may name them in any.
var aggregators = map[string]aggregator{
	"longvaluesum":   foldLongs(0, func(a, b int64) int64 { return a + b }),
	"longvaluemax":   foldLongs(math.MinInt64, func(a, b int64) int64 { return max(a, b) }),
	"longvaluemin":   foldLongs(math.MaxInt64, func(a, b int64) int64 { return min(a, b) }),
	"stringvaluemax": extremeString(1),
	"stringvaluemin": extremeString(-1),
	"doublevaluesum": sumDoubles,
	"uniqvaluecount": countUnique,
	"valuehistogram": histogram,
}

// aggregate reduces the values of a key of the form FUNCTION:NAME.
func aggregate(key string, values iter.Seq[string]) (name, result string, err error) {
	function, name, ok := strings.Cut(key, ":")
	reduce := aggregators[strings.ToLower(function)]
	if !ok || reduce == nil {
		return "", "", fmt.Errorf("aggregate: the key %.200q is not of the form FUNCTION:NAME, such as LongValueSum:total", key)
	}
	if result, err = reduce(values); err != nil {
		return "", "", fmt.Errorf("aggregate: %w", err)
	}
	return name, result, nil
}

func parseLong(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.200q is not a 64-bit whole number", text)
	}
	return n, nil
}

func foldLongs(start int64, fold func(a, b int64) int64) aggregator {
	return func(values iter.Seq[string]) (string, error) {
		result := start
		for value := range values {
			n, err := parseLong(value)
			if err != nil {
				return "", err
			}
			result = fold(result, n)
		}
		return strconv.FormatInt(result, 10), nil
	}
}

// extremeString compares as Java does, by UTF-16 units.
func extremeString(direction int) aggregator {
	return func(values iter.Seq[string]) (string, error) {
		var best string
		var bestUnits []uint16
		first := true
		for value := range values {
			if units := utf16.Encode([]rune(value)); first || slices.Compare(units, bestUnits) == direction {
				best, bestUnits, first = value, units, false
			}
		}
		return best, nil
	}
}

func sumDoubles(values iter.Seq[string]) (string, error) {
	sum := 0.0
	for value := range values {
		x, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if err != nil && !math.IsInf(x, 0) {
			return "", fmt.Errorf("%.200q is not a number", value)
		}
		sum += x
	}
	return string(javatext.AppendFloat(nil, sum, 64)), nil
}

func countUnique(values iter.Seq[string]) (string, error) {
	seen := map[string]bool{}
	for value := range values {
		if !seen[value] {
			seen[strings.Clone(value)] = true
		}
	}
	return strconv.Itoa(len(seen)), nil
}

// histogram counts each value, which may end in a tab and a weight. It reports
// how many there are, and their counts' least, median, most, mean and deviation.
func histogram(values iter.Seq[string]) (string, error) {
	byValue := map[string]int64{}
	for value := range values {
		weight := int64(1)
		if tab := strings.LastIndexByte(value, '\t'); tab >= 0 {
			var err error
			if weight, err = parseLong(value[tab+1:]); err != nil {
				return "", err
			}
			value = value[:tab]
		}
		byValue[strings.Clone(value)] += weight
	}
	counts := slices.Sorted(maps.Values(byValue))
	var total int64
	for _, count := range counts {
		total += count
	}
	n := len(counts)
	mean, squares := float64(total)/float64(n), 0.0
	for _, count := range counts {
		distance := float64(count) - mean
		squares += float64(distance * distance) // Rounded, as Java does not fuse the two steps.
	}
	return fmt.Sprintf("%d\t%d\t%d\t%d\t%s\t%s", n, counts[0], counts[n/2], counts[n-1],
		javatext.AppendFloat(nil, mean, 64), javatext.AppendFloat(nil, math.Sqrt(squares/float64(n)), 64)), nil
}
