package shuffle

import "fmt"

// Export hands a finished shuffle over as one sorted run, in checksummed chunks
// of about 256 KiB, by ascending partition. Send must not keep a chunk.
func (s *Shuffle) Export(send func(partition int, chunk []byte) error) error {
	out := &blockWriter{size: maxBlockSize, flush: send}
	if s.sorted != nil {
		return s.sorted.writeBlocks(out)
	}
	return s.mergeInto(out, s.runs)
}

// Import adds a chunk that another process exported to partition 0. The chunks
// of a run come together and in order, and startsRun marks the first.
func (s *Shuffle) Import(chunk []byte, startsRun bool) error {
	if _, err := checkBlock(chunk); err != nil {
		return fmt.Errorf("receiving map output: %w", err)
	}
	if len(s.files) == 0 {
		if _, err := s.createRunFile(); err != nil {
			return err
		}
	}
	if startsRun || len(s.runs) == 0 {
		s.addRun(&run{file: s.files[0]})
	}
	return s.runs[len(s.runs)-1].addBlock(0, chunk)
}
