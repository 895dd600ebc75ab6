package guess

import (
	"cmp"
	"slices"

	"github.com/marfil/marfil/internal/types/shape"
)

const (
	// A search follows so many layouts at once; the wide one is a last resort.
	narrowBeam, wideBeam = 24, 500
	// maxRun is the longest run of fixed-size fields, in bytes.
	maxRun = 2048
	// maxWords is how many bytes of what looks like text a run may cross.
	maxWords = 40
	// maxWork bounds a search, in values read: a few tenths of a second.
	maxWork = 10_000_000
)

type sample struct {
	records [][]byte
	prices  []prices
	work    int
}

func newSample(records [][]byte) *sample {
	s := &sample{records: records}
	for _, record := range records {
		s.prices = append(s.prices, pricesOf(record))
	}
	return s
}

// path is a layout for the start of every record.
type path struct {
	before *path
	last   field
	bits   float64
}

func (p *path) fields() (fields []field) {
	for ; p != nil && p.before != nil; p = p.before {
		fields = append(fields, p.last)
	}
	slices.Reverse(fields)
	return fields
}

// anchor is a path that is empty or ends with a field whose size can vary,
// with the offset that it reaches in each record.
type anchor struct {
	*path
	offsets []int
	// excess is how much more the path costs than is typical of its bytes.
	excess float64
}

// search returns the cheapest complete path that it finds, or nil. Each round
// extends the most promising anchors by a run of fixed-size fields and then one
// of the proposals.
func (s *sample) search(proposals []field, width int) (best *path) {
	s.work = 0
	cheapest := map[uint64]float64{}
	beam := []anchor{{path: &path{}, offsets: make([]int, len(s.records))}}
	for len(beam) > 0 {
		var next []anchor
		for _, from := range beam {
			if best != nil && from.bits >= best.bits {
				continue
			}
			r := s.newRun(from)
			if end := r.toEnd(); end != nil && (best == nil || end.bits < best.bits) {
				best = end
			}
			next = append(next, r.anchors(proposals)...)
		}
		beam = narrow(next, width, cheapest)
	}
	return best
}

// narrow keeps the best anchors, each the cheapest yet to reach its offsets.
func narrow(anchors []anchor, width int, cheapest map[uint64]float64) (beam []anchor) {
	slices.SortStableFunc(anchors, func(a, b anchor) int { return cmp.Compare(a.excess, b.excess) })
	for _, a := range anchors {
		var place uint64
		for _, offset := range a.offsets {
			place = (place + uint64(offset)) * 0x9e3779b97f4a7c15
			place ^= place >> 32
		}
		if bits, seen := cheapest[place]; !seen || a.bits < bits {
			cheapest[place] = a.bits
			if beam = append(beam, a); len(beam) == width {
				break
			}
		}
	}
	return beam
}

// run finds the best fixed-size fields for each number of bytes after an anchor.
type run struct {
	*sample
	from anchor
	// shortest and longest are the bytes that the records have left.
	shortest, longest int
	// paths[n] covers n bytes, and words[n] is the cost as text of the bytes
	// among them that look like it. Both grow on demand.
	paths []*path
	words []float64
}

func (s *sample) newRun(from anchor) *run {
	r := &run{sample: s, from: from, paths: []*path{from.path}, words: []float64{0}}
	r.shortest = len(s.records[0])
	for i, record := range s.records {
		left := len(record) - from.offsets[i]
		r.shortest, r.longest = min(r.shortest, left), max(r.longest, left)
	}
	return r
}

func (r *run) toEnd() *path {
	if r.shortest != r.longest || r.longest > maxRun {
		return nil
	}
	return r.over(r.longest)
}

// wordBits is the cost as text of the byte at a distance from the anchor, if it
// is text in nearly every record. Numbers pay it as well as their own price,
// or a string of constant length would pass for a few of them.
func (r *run) wordBits(distance int) (total float64) {
	others := 0
	for i, p := range r.prices {
		at := r.from.offsets[i] + distance
		if bits := between(p.asText, at, at+1); bits < notTextBits {
			total += bits
		} else if others++; others > len(r.prices)/10 {
			return 0
		}
	}
	return total
}

func (r *run) over(size int) *path {
	for end := len(r.paths); end <= size; end++ {
		r.words = append(r.words, r.words[end-1]+r.wordBits(end-1))
		best := &path{bits: impossible}
		for rarity, kind := range fixedKinds {
			start := end - kind.Width()
			if start < 0 {
				continue
			}
			f := plain(kind)
			bits := r.paths[start].bits + r.price(f, start, nil) + float64(rarity) + r.words[end] - r.words[start]
			if bits < best.bits {
				best = &path{r.paths[start], f, bits}
			}
		}
		r.paths = append(r.paths, best)
	}
	return r.paths[size]
}

// anchors tries each proposal at each distance.
func (r *run) anchors(proposals []field) (found []anchor) {
	ends := make([]int, len(r.records))
	for distance, words := 0, 0; distance < min(r.shortest, maxRun) && words < maxWords && r.work < maxWork; distance++ {
		for _, f := range proposals {
			bits := r.price(f, distance, ends)
			if bits == impossible {
				continue
			}
			before := r.over(distance)
			found = append(found, r.anchorAt(&path{before, f, before.bits + bits}, distance, ends))
		}
		if words++; r.wordBits(distance) == 0 {
			words = 0
		}
	}
	return found
}

// anchorAt ends a path whose last field starts at a distance from the run's anchor.
func (r *run) anchorAt(p *path, distance int, ends []int) anchor {
	var runTypical, fieldTypical float64
	for i, end := range ends {
		start := r.from.offsets[i] + distance
		runTypical += between(r.prices[i].typical, r.from.offsets[i], start)
		fieldTypical += between(r.prices[i].typical, start, end)
	}
	fieldExcess := p.bits - p.before.bits - fieldTypical
	if isPlain(p.last, shape.Bytes) {
		fieldExcess = min(fieldExcess, 0) // a blob may well be full of zeros
	}
	return anchor{p, slices.Clone(ends), r.from.excess + p.before.bits - r.from.bits - runTypical + fieldExcess}
}

// price is the cost of a field at a distance from the anchor. With ends, which
// it fills in, the field is a proposal and must be more than a fixed-size one.
func (r *run) price(f field, distance int, ends []int) float64 {
	for i, record := range r.records[:min(len(r.records), 8)] { // most proposals fail at once
		r.work++
		if _, ok := f.read(record, r.from.offsets[i]+distance, nil); !ok {
			return impossible
		}
	}
	var columns [3]column // the lead, then the parts
	columns[0].kind = f.lead
	for i, kind := range f.parts {
		columns[1+i].kind = kind
	}
	for i, record := range r.records {
		end, ok := f.read(record, r.from.offsets[i]+distance, func(part int, c cell) {
			r.work++
			columns[1+part].add(c, r.prices[i])
		})
		if !ok {
			return impossible
		}
		if ends != nil {
			ends[i] = end
		}
	}
	bits := float64(fieldBits)
	if f.lead != shape.Null {
		bits += fieldBits + columns[0].bits() + leadBits*float64(len(r.records))
	}
	for i := range f.parts {
		if ends != nil && !columns[1+i].showsItsKind() {
			return impossible
		}
		bits += columns[1+i].bits()
	}
	return bits
}

// showsItsKind reports whether the values need their kind: an i8 describes empty
// strings and one-byte variable integers as well.
func (c *column) showsItsKind() bool {
	switch c.kind {
	case shape.VInt:
		return c.least < -112 || c.greatest > 127
	case shape.VLong:
		return c.least != int64(int32(c.least)) || c.greatest != int64(int32(c.greatest))
	}
	return c.n > 0 && (!isString(c.kind) || c.payload > 0)
}
