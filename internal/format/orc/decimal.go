package orc

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"

	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

const (
	// longestDecimal is in bytes. It and largestScale are far above 38 digits, as the first releases had no limit.
	longestDecimal = 256
	largestScale   = 1000
	// longestShortDecimal is the most digits that the draft of version 2 stores as plain integers.
	longestShortDecimal = 18
)

// decimals reads unscaled numbers, each with a scale of its own.
func (d *decoder) decimals(t *shape.Type) valueReader {
	if d.version == unstableVersion && 0 < t.Precision && t.Precision <= longestShortDecimal {
		return d.shortDecimals(t.Scale)
	}
	stored, storedScales := d.stripe.stream(d.node, dataStream), d.stripe.integers(d.node, secondaryStream, true)
	var room []byte
	return func(v *column.Vector, s span) error {
		scales, err := d.readScratch(storedScales, s.values)
		if err != nil {
			return err
		}
		start, ends := len(v.Data), extend(&v.Offsets, s.rows)
		for i, scale := range scales {
			if scale < -largestScale || scale > largestScale {
				storedScales.fail(fmt.Errorf("a decimal has the scale %d", scale))
				return storedScales.check()
			}
			if room = appendUnscaled(room[:0], stored); stored.err != nil {
				return stored.check()
			}
			before := len(v.Data)
			v.Data = column.AppendScaled(v.Data, room, int(scale), t.Scale)
			if ends[i] = len(v.Data); d.spend(ends[i]-before) != nil {
				return errBudget
			}
		}
		spreadEnds(ends, start, s)
		return nil
	}
}

func (d *decoder) shortDecimals(scale int) valueReader {
	stored := d.stripe.numbers(d.node, dataStream, (*numbers).runV2, true)
	return func(v *column.Vector, s span) error {
		unscaled, err := d.readScratch(stored, s.values)
		start, ends := len(v.Data), extend(&v.Offsets, s.rows)
		var room [20]byte
		for i, n := range unscaled {
			v.Data = column.AppendScaled(v.Data, strconv.AppendInt(room[:0], n, 10), scale, scale)
			ends[i] = len(v.Data)
		}
		spreadEnds(ends, start, s)
		return err
	}
}

// appendUnscaled appends the sign and digits of a varint of any length.
func appendUnscaled(dst []byte, stored *stream) []byte {
	in := stored.window(longestDecimal)
	const longestInt64 = 9
	if n, size := varint(in, 0, true); size > 0 && size <= longestInt64 {
		stored.unread = in[size:]
		return strconv.AppendInt(dst, n, 10)
	}
	size := 0
	for size < min(len(in), longestDecimal) && in[size] >= 0x80 {
		size++
	}
	if size == len(in) {
		stored.fail(errShort)
		return dst
	} else if size == longestDecimal {
		stored.fail(errors.New("a decimal has no end"))
		return dst
	}
	var n, group big.Int
	for i := size; i >= 0; i-- {
		n.Or(n.Lsh(&n, 7), group.SetInt64(int64(in[i]&0x7f)))
	}
	if n.Rsh(&n, 1); in[0]&1 == 1 {
		n.Not(&n)
	}
	stored.unread = in[size+1:]
	return n.Append(dst, 10)
}
