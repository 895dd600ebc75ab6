package shuffle

import "math/bits"

// merger merges runs with a tree of losers: replacing the winner takes one
// comparison for each level, mostly of prefixes.
type merger struct {
	order   comparer
	cursors []*cursor
	// tree[0] is the winner; node i has the children 2i and 2i+1, and cursor c
	// is leaf len(cursors)+c.
	tree  []contender
	taken bool // the winner has been handed out
}

// contender is ordered by its fields in turn, unless equal prefixes leave the keys' order open.
type contender struct{ prefix, rank, cursor uint64 }

func (s *Shuffle) newMerger(runs []*run, partition int, keys keyRange) (*merger, error) {
	m := &merger{order: s.config.Order.newComparer()}
	skip := 0
	if keys.low != nil && keys.high != nil && m.order.sameKeys == nil {
		skip = mismatch(keys.low.sortKey(m.order.text), keys.high.sortKey(m.order.text))
	}
	for _, r := range runs {
		c := &cursor{file: r.file, order: &m.order, skip: skip}
		if err := c.open(r.partition(partition), keys); err != nil {
			return nil, err
		}
		if c.n > 0 {
			m.cursors = append(m.cursors, c)
		}
	}
	if len(m.cursors) == 0 {
		m.tree = []contender{{prefix: exhausted}}
		return m, nil
	}
	m.tree = make([]contender, len(m.cursors))
	m.tree[0] = m.play(1)
	return m, nil
}

// play fills the subtree at node with losers, and returns its winner.
func (m *merger) play(node int) contender {
	if node >= len(m.cursors) {
		i := node - len(m.cursors)
		r := m.cursors[i].current()
		return contender{r.prefix, r.rank, uint64(i)}
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if m.precedes(loser, winner) != 0 {
		winner, loser = loser, winner
	}
	m.tree[node] = loser
	return winner
}

// before returns all ones if a's fields come first, and otherwise 0.
func (a contender) before(b contender) uint64 {
	_, borrow := bits.Sub64(a.cursor, b.cursor, 0)
	_, borrow = bits.Sub64(a.rank, b.rank, borrow)
	_, borrow = bits.Sub64(a.prefix, b.prefix, borrow)
	return -borrow
}

// precedes is before for any contenders.
func (m *merger) precedes(a, b contender) uint64 {
	if x, y := m.cursors[a.cursor], m.cursors[b.cursor]; a.prefix == b.prefix && a.prefix != exhausted {
		if sign := m.order.compare(x.headOf(x.current()), y.headOf(y.current())); sign != 0 {
			return uint64(sign >> 63)
		}
	}
	return a.before(b)
}

// next returns the cursor that stands on the next record, or nil at the end.
func (m *merger) next() (*cursor, error) {
	if m.taken {
		i := m.tree[0].cursor
		c := m.cursors[i]
		if c.at++; c.at == c.n {
			if err := c.parseMore(); err != nil {
				return nil, err
			}
		}
		m.replay(contender{c.current().prefix, c.current().rank, i})
	}
	if m.taken = m.tree[0].prefix != exhausted; !m.taken {
		return nil, nil
	}
	return m.cursors[m.tree[0].cursor], nil
}

// replay takes the last winner's successor from its leaf to the root.
func (m *merger) replay(winner contender) {
	tree := m.tree
	for node := (uint64(len(tree)) + winner.cursor) / 2; node > 0; node /= 2 {
		rival := tree[node]
		// Who wins is unpredictable, and so are ties, so the swap is done without a branch.
		swap := rival.before(winner)
		if (keyContinues(winner.prefix) || m.order.compareKeys != nil) && rival.prefix == winner.prefix {
			swap = m.precedes(rival, winner)
		}
		prefix, rank, cursor := (rival.prefix^winner.prefix)&swap, (rival.rank^winner.rank)&swap, (rival.cursor^winner.cursor)&swap
		tree[node] = contender{rival.prefix ^ prefix, rival.rank ^ rank, rival.cursor ^ cursor}
		winner = contender{winner.prefix ^ prefix, winner.rank ^ rank, winner.cursor ^ cursor}
	}
	tree[0] = winner
}

func (m *merger) fill(batch []record) (int, error) {
	for i := range batch {
		c, err := m.next()
		if c == nil {
			return i, err
		}
		r := c.current()
		batch[i].set(c.block[r.start:r.end], r.cut, r.middle-r.start)
		if c.endsBlock() {
			return i + 1, nil
		}
	}
	return len(batch), nil
}
