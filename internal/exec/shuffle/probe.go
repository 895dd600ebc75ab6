package shuffle

const (
	// probeWindow is how many records a verdict on folding rests on.
	probeWindow = 1 << 15
	// minProbedKeys gives a table the chance to fill before it is judged.
	minProbedKeys = 1 << 17
	// minFoldedShare is the share of records, as its reciprocal, that must fold.
	minFoldedShare = 64
	// minPickyShare is the same where records that pass the table by are folded later.
	minPickyShare = 4
	// bypassWindows is how long a table that does not fold is left out. It goes
	// on growing in between, so keys that repeat late are still noticed.
	bypassWindows = 32
)

// foldProbe notices when keys hardly repeat, so that records can skip the table.
type foldProbe struct {
	bypass         int // how many records are still to skip it
	seen, inserted int
	picky          bool
}

// SetPicky says whether what the table passes on is cheap to fold later.
func (p *foldProbe) SetPicky(picky bool) { *p = foldProbe{picky: picky} }

// Skips reports that the caller had better pass the next record on by itself.
func (p *foldProbe) Skips() bool {
	p.bypass = max(p.bypass-1, 0)
	return p.bypass > 0
}

func (p *foldProbe) observe(records, inserted, keys int) {
	p.seen += records
	p.inserted += inserted
	if p.seen < probeWindow {
		return
	}
	if folded := p.seen - p.inserted; keys >= minProbedKeys && folded*minFoldedShare < p.seen || p.picky && folded*minPickyShare < p.seen {
		p.bypass = bypassWindows * probeWindow
	}
	p.seen, p.inserted = 0, 0
}
