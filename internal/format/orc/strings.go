package orc

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/types/column"
)

func (d *decoder) directStrings() valueReader {
	lengths, data := d.stripe.integers(d.node, lengthStream, false), d.stripe.stream(d.node, dataStream)
	return func(v *column.Vector, s span) error {
		total, err := d.readLengths(lengths, v, s)
		if err = cmp.Or(err, d.spend(total)); err != nil {
			return err
		}
		if v.Data = data.appendTo(v.Data, total); data.err == nil && d.node.kind == kindChar {
			trimBlanks(v, v.Len()-s.rows)
		}
		return data.check()
	}
}

// trimBlanks drops the padding of a char from the rows from first on, as ORC's Java reader does.
func trimBlanks(v *column.Vector, first int) {
	start, kept := v.Offsets[first], v.Data[:v.Offsets[first]]
	for row := first + 1; row < len(v.Offsets); row++ {
		kept = append(kept, bytes.TrimRight(v.Data[start:v.Offsets[row]], " ")...)
		start, v.Offsets[row] = v.Offsets[row], len(kept)
	}
	v.Data = kept
}

// shortString is how many bytes are copied at once, whatever a string's length.
const shortString = 16

func (d *decoder) readDictionary() (*column.Vector, error) {
	lengths, data := d.stripe.integers(d.node, lengthStream, false), d.stripe.stream(d.node, dictionaryStream)
	words := &column.Vector{Storage: column.Bytes, Offsets: []int{0}}
	for left := d.stripe.columns[d.node.id].dictionarySize; left > 0; {
		n := int(min(left, 4096))
		total, err := d.readLengths(lengths, words, span{rows: n, values: n})
		if err != nil {
			return nil, err
		} else if words.Size()+total > d.limits.Decompressed {
			return nil, fmt.Errorf("its dictionary: %w", tooLarge(d.limits.Decompressed))
		}
		if words.Data, left = data.appendTo(words.Data, total), left-uint64(n); data.err != nil {
			return nil, data.check()
		}
	}
	if d.node.kind == kindChar {
		trimBlanks(words, 0)
	}
	words.Data = append(words.Data, make([]byte, shortString)...)
	return words, nil
}

func (d *decoder) dictionaryStrings() (valueReader, error) {
	words, err := d.readDictionary()
	stored := d.stripe.integers(d.node, dataStream, false)
	return func(v *column.Vector, s span) error {
		indexes, err := d.readScratch(stored, s.values)
		if err != nil {
			return err
		}
		start, starts := len(v.Data), words.Offsets
		end, ends := start, extend(&v.Offsets, s.rows)
		for i, index := range indexes {
			if uint64(index) >= uint64(len(starts)-1) {
				stored.fail(fmt.Errorf("it names entry %d of a dictionary of %d", index, len(starts)-1))
				return stored.check()
			}
			end += starts[index+1] - starts[index]
			ends[i] = end
		}
		if err := d.spend(end - start); err != nil {
			return err
		}
		out, at := slices.Grow(v.Data, end-start+shortString)[:end+shortString], start
		for i, index := range indexes {
			if from := words.Data[starts[index]:]; ends[i]-at <= shortString {
				*(*[shortString]byte)(out[at:]) = [shortString]byte(from)
			} else {
				copy(out[at:ends[i]], from)
			}
			at = ends[i]
		}
		v.Data = out[:end]
		spreadEnds(ends, start, s)
		return nil
	}, err
}
