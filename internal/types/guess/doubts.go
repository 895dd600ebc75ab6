package guess

import (
	"fmt"

	"github.com/marfil/marfil/internal/types/shape"
)

// fewRecords is where chance starts to make wrong layouts fit.
const fewRecords = 20

// The years 1995 and 2065, in milliseconds.
const earliestTime, latestTime = 789e9, 3e12

// doubts lists the other types that would read the same bytes.
func doubts(fields []field, records [][]byte) (all []string) {
	if len(records) < fewRecords && len(fields) > 0 {
		all = append(all, fmt.Sprintf("the sample has only %d record(s), so many other layouts fit too", len(records)))
	}
	offsets := make([]int, len(records))
	for i, f := range fields {
		c := column{kind: f.parts[len(f.parts)-1]}
		for j, record := range records {
			offsets[j], _ = f.read(record, offsets[j], func(part int, v cell) {
				if part == len(f.parts)-1 {
					c.add(v, prices{asText: []int32{0}})
				}
			})
		}
		if doubt := c.doubt(); doubt != "" {
			all = append(all, fieldName(i)+": "+doubt)
		}
		if i > 0 && isPlain(fields[i-1], shape.I32) && isPlain(f, shape.I32) {
			all = append(all, fieldName(i-1)+" and "+fieldName(i)+": two i32s, or one i64")
		}
	}
	return all
}

func isPlain(f field, kind shape.Kind) bool { return f.lead == shape.Null && f.parts[0] == kind }

func (c *column) doubt() string {
	switch zero := c.least == 0 && c.greatest == 0; {
	case zero && c.kind == shape.Bool:
		return "always 0, so it could also be an i8, a vint, an empty text, or the flag of a nullable field after it"
	case zero:
		return fmt.Sprintf("always 0, so any %d bytes of numbers or empty strings fit", c.kind.Width())
	case c.kind == shape.I64 && c.least > earliestTime && c.greatest < latestTime:
		return "an i64, or a timestamp: its values look like milliseconds since 1970"
	case c.kind == shape.I64:
		return "an i64, or two i32s"
	case c.kind == shape.Bool:
		return "a bool, or an i8 or vint that is never above 1"
	case c.kind == shape.I8 && c.least >= -112:
		return "an i8, or a vint or vlong that stays small"
	case c.kind == shape.VInt:
		return "a vint, or a vlong that stays small"
	case c.kind == shape.UTF && c.greatest <= 127:
		return "a utf, or a zero byte and a text"
	case c.kind == shape.Bytes:
		return "bytes, or text(i32) if they are text"
	}
	return ""
}
