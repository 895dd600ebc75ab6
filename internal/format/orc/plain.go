package orc

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// plain returns the reader of a column that has neither parts nor a dictionary.
func (d *decoder) plain(t *shape.Type) valueReader {
	switch n := d.node; n.kind {
	case kindBoolean:
		return d.booleans()
	case kindByte:
		return integers(d.stripe.numbers(n, dataStream, (*numbers).byteRun, true), shape.I64)
	case kindShort, kindInt, kindLong:
		if t.Kind == shape.Timestamp {
			return d.wallMicros()
		}
		return integers(d.stripe.integers(n, dataStream, true), t.Kind)
	case kindFloat, kindDouble:
		return floats(d.stripe.stream(n, dataStream), t.Kind.Width())
	case kindDate:
		return d.dates()
	case kindTimestamp, kindInstant:
		return d.timestamps(t.Local)
	case kindDecimal:
		return d.decimals(t)
	}
	return d.directStrings()
}

func (d *decoder) booleans() valueReader {
	stored := d.stripe.bits(d.node, dataStream)
	var zeros []bool
	return func(v *column.Vector, s span) error {
		zeros = resize(zeros, s.values)
		stored.readFalse(zeros)
		out := extend(&v.Ints, s.rows)
		for i, zero := range zeros {
			var bit int64
			if !zero {
				bit = 1
			}
			out[i] = bit
		}
		spread(out, s.values, s.nulls, 0)
		return stored.check()
	}
}

func integers(stored *numbers, kind shape.Kind) valueReader {
	least, greatest := kind.Range()
	return func(v *column.Vector, s span) error {
		out := extend(&v.Ints, s.rows)
		if stored.read(out[:s.values]); kind != shape.I64 {
			for _, n := range out[:s.values] {
				if uint64(n-least) > 2*greatest+1 {
					stored.fail(fmt.Errorf("%d does not fit the column's type", n))
					break
				}
			}
		}
		spread(out, s.values, s.nulls, 0)
		return stored.check()
	}
}

func floats(stored *stream, width int) valueReader {
	return func(v *column.Vector, s span) error {
		out := extend(&v.Floats, s.rows)
		for rest := out[:s.values]; len(rest) > 0; {
			in := stored.window(width)
			n := min(len(rest), len(in)/width)
			if n == 0 {
				stored.fail(errShort)
				break
			}
			for i := range rest[:n] {
				if width == 8 {
					rest[i] = math.Float64frombits(binary.LittleEndian.Uint64(in[8*i:]))
				} else {
					rest[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(in[4*i:])))
				}
			}
			rest, stored.unread = rest[n:], in[n*width:]
		}
		spread(out, s.values, s.nulls, 0)
		return stored.check()
	}
}

// times adds the slots of some rows, lets set fill in those of the values, and spreads them.
func times(v *column.Vector, s span, set func(seconds []int64, nanos []int32)) {
	seconds, nanos := extend(&v.Ints, s.rows), extend(&v.Nanos, s.rows)
	set(seconds[:s.values], nanos[:s.values])
	spread(seconds, s.values, s.nulls, 0)
	spread(nanos, s.values, s.nulls, 0)
}

func (d *decoder) dates() valueReader {
	stored, julian := d.stripe.integers(d.node, dataStream, true), d.isJulian()
	return func(v *column.Vector, s span) error {
		times(v, s, func(seconds []int64, nanos []int32) {
			stored.read(seconds)
			clear(nanos)
			for i, days := range seconds {
				if days != int64(int32(days)) {
					stored.fail(fmt.Errorf("the day %d is out of range", days))
					return
				} else if days < 0 && julian {
					days = era.RebaseDays(days)
				}
				seconds[i] = days * 24 * 60 * 60
			}
		})
		return stored.check()
	}
}

func (d *decoder) wallMicros() valueReader {
	stored := d.stripe.integers(d.node, dataStream, true)
	return func(v *column.Vector, s span) error {
		times(v, s, func(seconds []int64, nanos []int32) {
			stored.read(seconds)
			for i, micros := range seconds {
				t := time.UnixMicro(micros)
				seconds[i], nanos[i] = t.Unix(), int32(t.Nanosecond())
			}
		})
		return stored.check()
	}
}

// nanoScales undo the dropping of zeros, whose number is in the low bits of a fraction.
var nanoScales = [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// timestamps reads seconds since 2015 began: in the writer's zone or, for an instant, in UTC.
func (d *decoder) timestamps(asWall bool) valueReader {
	stored, fractions := d.stripe.integers(d.node, dataStream, true), d.stripe.integers(d.node, secondaryStream, false)
	baseZone, julian := time.UTC, d.isJulian()
	var clock era.Clock
	if asWall {
		clock = era.NewClock(d.stripe.zone, d.writer == javaWriter)
	}
	if d.node.kind == kindTimestamp {
		baseZone = d.stripe.zone
	}
	base := time.Date(2015, 1, 1, 0, 0, 0, 0, baseZone).Unix()
	return func(v *column.Vector, s span) error {
		packed, err := d.readScratch(fractions, s.values)
		times(v, s, func(seconds []int64, nanos []int32) {
			stored.read(seconds)
			for i, fraction := range packed {
				second, nano := seconds[i]+base, fraction>>3*nanoScales[fraction&7]
				switch {
				case nano <= -1e9 || nano >= 1e9 || second < math.MinInt64/1000 || second > math.MaxInt64/1000:
					stored.fail(fmt.Errorf("a time of %d seconds and %d nanoseconds is out of range", second, nano))
					return
				case nano < 0: // Arrow has written these
					second, nano = second-1, nano+1e9
				case second < 0 && nano >= 1e6: // writers round milliseconds towards zero
					second--
				}
				if second += clock.Offset(second); second < 0 && julian {
					second = era.RebaseSeconds(second)
				}
				seconds[i], nanos[i] = second, int32(nano)
			}
		})
		return cmp.Or(err, stored.check())
	}
}
