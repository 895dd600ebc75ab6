package engine

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/marfil/marfil/task"
)

// SkippedName is the hidden file, among the parts, that lists skipped records.
const SkippedName = "_skipped.jsonl"

// skippedBuffer is how many bytes of skipped records are held to be put in input order.
const skippedBuffer = 8 << 20

// Skipped counts and saves the bad records that a job goes past.
type Skipped struct {
	// Limit is how many may be skipped.
	Limit int64
	// Damaged lets the job go past the rest of a file that cannot be read on.
	Damaged bool
	// Create makes the file, once there is something to save. If it is nil,
	// the records are dropped.
	Create func() (io.WriteCloser, error)
	// Name is the file's path, if it is not SkippedName in the output.
	Name string

	mu      sync.Mutex
	count   int64
	pending []skippedLine
	size    int
	file    io.WriteCloser
}

type skippedLine struct {
	stage int
	at    place
	text  []byte
}

// add saves a record, or returns it as an error if it may not be skipped.
func (s *Skipped) add(bad *task.BadRecord, stage int, at place) error {
	if s == nil {
		return bad
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count++; s.Limit == 0 {
		return bad
	} else if s.count > s.Limit {
		return fmt.Errorf("more than %d bad records: %w", s.Limit, bad)
	}
	return s.save(bad, stage, at)
}

// addDamage saves the place where a file could not be read on.
func (s *Skipped) addDamage(bad *task.BadRecord, stage int, at place) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.save(bad, stage, at)
}

func (s *Skipped) save(bad *task.BadRecord, stage int, at place) error {
	if s.Create == nil {
		return nil
	}
	line := struct {
		Path    string `json:"path"`
		Offset  int64  `json:"offset"`
		Error   string `json:"error"`
		Content string `json:"content"`
		Hex     string `json:"hex,omitempty"`
	}{Path: bad.Path, Offset: bad.Offset, Error: fmt.Sprint(bad.Err), Content: bad.Content}
	if !utf8.ValidString(bad.Content) {
		line.Hex = hex.EncodeToString([]byte(bad.Content))
	}
	text, err := json.Marshal(line)
	if err != nil {
		return err
	}
	s.pending = append(s.pending, skippedLine{stage, at, append(text, '\n')})
	if s.size += len(text); s.size > skippedBuffer {
		return s.flush()
	}
	return nil
}

func (s *Skipped) flush() (err error) {
	if len(s.pending) == 0 {
		return nil
	}
	slices.SortStableFunc(s.pending, func(a, b skippedLine) int { return cmp.Or(a.stage-b.stage, a.at.compare(b.at)) })
	text := make([]byte, 0, s.size+len(s.pending))
	for _, line := range s.pending {
		text = append(text, line.text...)
	}
	s.pending, s.size = nil, 0
	_, err = s.Write(text)
	return err
}

// Write adds lines that a task has saved, while no task is running.
func (s *Skipped) Write(lines []byte) (_ int, err error) {
	if s.file == nil {
		if s.file, err = s.Create(); err != nil {
			return 0, err
		}
	}
	return s.file.Write(lines)
}

// Close finishes the file. A nil *Skipped has none.
func (s *Skipped) Close() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.flush()
	if s.file != nil {
		err, s.file = cmp.Or(err, s.file.Close()), nil
	}
	return err
}
