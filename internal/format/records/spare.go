package records

import "sync"

// spares keeps the memory of one split's finished pieces for its next ones. A
// sync.Pool would outlive the split, which adds up over many small files.
type spares[T any] struct {
	make func() T
	mu   sync.Mutex
	idle []T
}

func (s *spares[T]) get() T {
	s.mu.Lock()
	if last := len(s.idle) - 1; last >= 0 {
		defer s.mu.Unlock()
		spare := s.idle[last]
		s.idle = s.idle[:last]
		return spare
	}
	s.mu.Unlock()
	return s.make()
}

func (s *spares[T]) put(spare T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, spare)
}
