package shuffle

// combinerCeiling bounds a combiner's buffer: a larger one sorts out of cache
// and saves little more.
const combinerCeiling = 128 << 20

// Combiner collects records ahead of a Writer, and hands them over sorted and
// grouped whenever it is full.
type Combiner struct {
	*Writer
	combine func(*Reader) error
}

// NewCombiner returns a Combiner whose combine function adds its results to w.
// Keys group by their order alone. Ranks are not kept.
func (w *Writer) NewCombiner(combine func(*Reader) error) *Combiner {
	parent := w.shuffle
	config := Config{Order: parent.config.Order, Partitions: 1, Workers: 1}
	config.Order.NewSameGroup = nil
	ceiling := max(min(parent.pool.share/2, combinerCeiling), 1)
	front := newShuffle(parent.ctx, config, parent.pool, ceiling)
	c := &Combiner{Writer: front.NewWriter(w.worker), combine: combine}
	c.ceiling, c.overflow = ceiling, c.Flush
	w.release = c.empty
	return c
}

// Flush combines what is buffered.
func (c *Combiner) Flush() error {
	if c.buffer.records == 0 {
		return nil
	}
	data, err := c.shuffle.sort([]*buffer{&c.buffer}, 1)
	if err != nil {
		return err
	}
	defer c.empty()
	defer data.free()
	return c.combine(data.open(0, len(data.entries)))
}
