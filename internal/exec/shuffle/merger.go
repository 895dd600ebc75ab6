package shuffle

import "math"

// merger merges runs with a tree of losers: replacing the winner takes one
// comparison for each level, mostly of prefixes.
type merger struct {
	order   comparer
	cursors []cursor
	// tree[0] is the winner; node i has the children 2i and 2i+1, and cursor c
	// is leaf len(cursors)+c.
	tree []contender
	// skip is how many bytes all sort keys are known to share.
	skip  int
	taken bool // the winner has been handed out
}

type contender struct{ prefix, cursor uint64 }

func (s *Shuffle) newMerger(runs []*run, partition int, keys keyRange) (*merger, error) {
	m := &merger{order: s.config.Order.newComparer()}
	for _, r := range runs {
		var c cursor
		if err := c.open(r.file, r.partition(partition), keys, &m.order); err != nil {
			return nil, err
		}
		if !c.done {
			m.cursors = append(m.cursors, c)
		}
	}
	if len(m.cursors) == 0 {
		m.cursors = []cursor{{done: true}}
	}
	if keys.low != nil && keys.high != nil && m.order.sameKeys == nil {
		m.skip = mismatch(keys.low.sortKey(m.order.text), keys.high.sortKey(m.order.text))
	}
	m.tree = make([]contender, len(m.cursors))
	m.tree[0] = m.play(1)
	return m, nil
}

func (m *merger) contender(i uint64) contender {
	c := &m.cursors[i]
	if c.done {
		return contender{math.MaxUint64, i}
	}
	sortKey := c.head().sortKey(m.order.text)
	return contender{prefixOf(sortKey[min(m.skip, len(sortKey)):]), i}
}

// play fills the subtree at node with losers, and returns its winner.
func (m *merger) play(node int) contender {
	if node >= len(m.cursors) {
		return m.contender(uint64(node - len(m.cursors)))
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if loser.prefix < winner.prefix || loser.prefix == winner.prefix && m.winsTie(loser, winner) {
		winner, loser = loser, winner
	}
	m.tree[node] = loser
	return winner
}

func (m *merger) winsTie(a, b contender) bool {
	x, y := &m.cursors[a.cursor], &m.cursors[b.cursor]
	if x.done {
		return false
	}
	if keyContinues(a.prefix) || m.order.compareKeys != nil {
		if sign := m.order.compare(x.head(), y.head()); sign != 0 {
			return sign < 0
		}
	}
	if x.rank != y.rank {
		return x.rank.packed() < y.rank.packed()
	}
	return a.cursor < b.cursor
}

// next returns the cursor that stands on the next record, or nil at the end.
func (m *merger) next() (*cursor, error) {
	if m.taken {
		if err := m.cursors[m.tree[0].cursor].advance(&m.order); err != nil {
			return nil, err
		}
		m.replay()
	}
	c := &m.cursors[m.tree[0].cursor]
	if m.taken = !c.done; c.done {
		return nil, nil
	}
	return c, nil
}

func (m *merger) replay() {
	tree := m.tree
	winner := m.contender(tree[0].cursor)
	for node := (uint64(len(tree)) + winner.cursor) / 2; node > 0; node /= 2 {
		rival := tree[node]
		// Who wins is unpredictable, so the swap is done without a branch.
		var swap uint64
		if rival.prefix < winner.prefix {
			swap = math.MaxUint64
		}
		if rival.prefix == winner.prefix && m.winsTie(rival, winner) {
			swap = math.MaxUint64
		}
		prefix, cursor := (rival.prefix^winner.prefix)&swap, (rival.cursor^winner.cursor)&swap
		tree[node] = contender{rival.prefix ^ prefix, rival.cursor ^ cursor}
		winner = contender{winner.prefix ^ prefix, winner.cursor ^ cursor}
	}
	tree[0] = winner
}

func (m *merger) fill(batch []record) (int, error) {
	for i := range batch {
		c, err := m.next()
		if c == nil {
			return i, err
		}
		batch[i].set(c.whole[c.start:], c.cut, c.middle-c.start)
		if len(c.rest) == 0 {
			return i + 1, nil // Going on would overwrite this record's block.
		}
	}
	return len(batch), nil
}
