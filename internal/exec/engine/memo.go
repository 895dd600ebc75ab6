package engine

import (
	"bytes"
	"encoding/gob"
	"sync"
)

// Memo is a taskext.Memo that can travel. The zero value is empty.
type Memo struct {
	calls sync.Map // of func() ([]byte, error)
	mu    sync.Mutex
	known map[string][]byte
}

// Once calls compute for a key's first caller, and gives all the same answer.
func (m *Memo) Once(key string, compute func() ([]byte, error)) ([]byte, error) {
	call, _ := m.calls.LoadOrStore(key, sync.OnceValues(func() ([]byte, error) {
		m.mu.Lock()
		value, ok := m.known[key]
		m.mu.Unlock()
		if ok {
			return value, nil
		}
		value, err := compute()
		if err == nil {
			m.remember(key, value)
		}
		return value, err
	}))
	return call.(func() ([]byte, error))()
}

func (m *Memo) remember(key string, value []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil {
		m.known = map[string][]byte{}
	}
	m.known[key] = value
}

// Encode returns what has been computed without an error.
func (m *Memo) Encode() []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	var b bytes.Buffer
	_ = gob.NewEncoder(&b).Encode(m.known) // Neither the type nor the buffer can fail.
	return b.Bytes()
}

// Decode adds what Encode returned.
func (m *Memo) Decode(data []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return gob.NewDecoder(bytes.NewReader(data)).Decode(&m.known)
}
