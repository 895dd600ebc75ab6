package jobs

import (
	"fmt"
	"iter"

	"github.com/marfil/marfil"
)

// GrepParams are the flags of Grep.
type GrepParams struct {
	Pattern string `required:"true" help:"regular expression to count the matches of, in Go's syntax"`
	Group   uint   `help:"count this parenthesised group of each match, and not the whole"`
}

// rank sorts by falling count, and then by match.
type rank struct {
	MinusCount int64
	Match      string
}

// Grep counts each distinct match of a pattern, and writes one part with the commonest first.
func Grep(args marfil.Args, params GrepParams) (marfil.Job, error) {
	m, err := newMatcher(params.Pattern)
	if err != nil {
		return marfil.Job{}, fmt.Errorf("--pattern: %w", err)
	}
	if params.Group > uint(m.pattern.NumSubexp()) {
		return marfil.Job{}, fmt.Errorf("--group %d: the pattern has %d groups", params.Group, m.pattern.NumSubexp())
	}
	matches := marfil.Map(textOf(args), func(_ int64, line string, out *marfil.Emitter[string, int64]) error {
		m.each(line, int(params.Group), func(match string) { out.Emit(match, 1) })
		return nil
	})
	ranked := marfil.Map(marfil.Fold(matches, marfil.Sum), func(match string, count int64, out *marfil.Emitter[rank, struct{}]) error {
		out.Emit(rank{-count, match}, struct{}{})
		return nil
	})
	result := marfil.Reduce(ranked.Reducers(1), func(r rank, _ iter.Seq[struct{}], out *marfil.Emitter[int64, string]) error {
		out.Emit(-r.MinusCount, r.Match)
		return nil
	})
	return marfil.Write(result, args.Output()), nil
}
