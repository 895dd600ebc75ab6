// Package jobs holds the jobs of marfil run. They use only the public API.
package jobs

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/marfil/marfil"
)

// WordCount counts words, which it cuts as Hadoop's example does: at space, tab,
// line feed, carriage return and form feed.
func WordCount(args marfil.Args, _ struct{}) (marfil.Job, error) {
	counts := marfil.Map(textOf(args), emitWords)
	if reducers, _ := args.Conf.Int("mapreduce.job.reduces", 1); reducers != 0 {
		counts = marfil.Fold(counts, marfil.Sum)
	}
	if format := args.OutputFormat("text"); format == "seq" || format == "mapfile" {
		return marfil.Write(marfil.Map(counts, asIntWritable), args.Output()), nil
	}
	return marfil.Write(counts, args.Output()), nil
}

func emitWords(_ int64, line string, out *marfil.Emitter[string, int64]) error {
	start := 0
	for block := 0; block < len(line); block += 64 {
		for candidates := lowBytes(line, block); candidates != 0; candidates &= candidates - 1 {
			end := block + bits.TrailingZeros64(candidates)
			if separators>>(line[end]&63)&1 == 0 {
				continue
			}
			if end > start {
				out.Emit(line[start:end], 1)
			}
			start = end + 1
		}
	}
	if start < len(line) {
		out.Emit(line[start:], 1)
	}
	return nil
}

const separators uint64 = 1<<' ' | 1<<'\t' | 1<<'\n' | 1<<'\r' | 1<<'\f'

// lowBytes returns a bit for each of the 64 bytes from start on that is a space or
// a control character. Testing eight at a time saves a mispredicted branch per word.
func lowBytes(s string, start int) (found uint64) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	end := min(start+64, len(s))
	i := start
	for ; i+8 <= end; i += 8 {
		b := s[i : i+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 | uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		low := ^((word | highs) - ones*(' '+1) | word) & highs
		found |= (low * 0x0002040810204081 >> 56) << ((i - start) & 63)
	}
	for ; i < end; i++ {
		found |= (uint64(s[i]) - (' ' + 1)) >> 63 << ((i - start) & 63)
	}
	return found
}

// asIntWritable gives a SequenceFile the classes that Hadoop's word count has.
func asIntWritable(word string, count int64, out *marfil.Emitter[string, int32]) error {
	if count > math.MaxInt32 {
		return fmt.Errorf("its count of %d does not fit an IntWritable: write text instead", count)
	}
	out.Emit(word, int32(count))
	return nil
}
