package orc

import (
	"errors"
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/format/scaled"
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
			before := len(v.Data)
			if v.Data = appendDecimal(v.Data, stored, int(scale), t.Scale); stored.err != nil {
				return stored.check()
			}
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
		for i, n := range unscaled {
			v.Data = scaled.AppendDecimal(v.Data, n, scale)
			ends[i] = len(v.Data)
		}
		spreadEnds(ends, start, s)
		return err
	}
}

// appendDecimal spells the next varint, of any length, over ten to the scale.
func appendDecimal(dst []byte, stored *stream, scale, columnScale int) []byte {
	const longestInt64 = 9
	in := stored.window(longestDecimal)
	n, size := varint(in, 0, true)
	if size > 0 && size <= longestInt64 {
		dst, stored.unread = scaled.AppendDecimal(dst, n, max(scale, 0)), in[size:]
	} else {
		var room [longestDecimal]byte
		dst = scaled.AppendWideDecimal(dst, readWide(&room, stored), max(scale, 0))
	}
	for ; scale < 0 && (n != 0 || size != 1); scale++ {
		dst = append(dst, '0')
	}
	return scaled.Pad(dst, max(scale, 0), columnScale)
}

// readWide returns the next varint as big-endian bytes, in two's complement.
func readWide(room *[longestDecimal]byte, stored *stream) []byte {
	in := stored.unread[:min(len(stored.unread), longestDecimal)]
	size := 1 + slices.IndexFunc(in, func(b byte) bool { return b < 0x80 })
	if size == 0 {
		stored.fail(errors.New("a decimal has no end"))
		return nil
	}
	stored.unread = stored.unread[size:]
	sign, at := -(in[0] & 1), len(room)-1
	bits, count := uint(in[0]&0x7f)>>1, 6
	for _, b := range in[1:size] {
		if bits, count = bits|uint(b&0x7f)<<count, count+7; count >= 8 {
			room[at], at, bits, count = byte(bits)^sign, at-1, bits>>8, count-8
		}
	}
	room[at] = byte(bits) ^ sign
	return room[at:]
}
