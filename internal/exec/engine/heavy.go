package engine

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/exec/report"
	"github.com/marfil/marfil/writable"
)

const (
	exactKeys      = 1 << 16 // records that are all counted, before sampling starts
	meanSampleGap  = 256
	maxCountedKeys = 1 << 13
	maxCountedSize = 1 << 10
	reportedKeys   = 20
)

// heavyKeys estimates which keys one worker emits most often.
type heavyKeys struct {
	key        *writable.Descriptor
	counts     map[string]int64
	seen       int64
	gap, until int64
}

func (m *Monitor) newHeavyKeys(key *writable.Descriptor) *heavyKeys {
	if !m.recording() {
		return nil
	}
	h := &heavyKeys{key: key, counts: map[string]int64{}, gap: 1, until: 1}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.heavy[m.progress.Stage] = append(m.heavy[m.progress.Stage], h)
	return h
}

// sampled wraps emit so that a report learns the heaviest keys.
func sampled[K, V any](t *Task, types Types[K, V], emit func(K, V)) func(K, V) {
	h := t.heavy
	if h == nil {
		return emit
	}
	keys := newEncoder(types.Key)
	return func(k K, v V) {
		if h.due() {
			key, _ := keys.encode(k) // Emit reports the error.
			h.add(key)
		}
		emit(k, v)
	}
}

// due reports whether the next record's key is to be added.
func (h *heavyKeys) due() bool {
	h.until--
	return h.until == 0
}

func (h *heavyKeys) add(key []byte) {
	if len(key) <= maxCountedSize {
		h.counts[string(key)] += h.gap
	}
	if len(h.counts) > maxCountedKeys {
		median := slices.Sorted(maps.Values(h.counts))[maxCountedKeys/2]
		maps.DeleteFunc(h.counts, func(_ string, count int64) bool { return count <= median })
	}
	if h.seen++; h.seen < exactKeys {
		h.until = 1
		return
	}
	// A fixed gap could fall in step with the input.
	h.gap, h.until = meanSampleGap, 1+rand.Int64N(2*meanSampleGap-1)
}

func heaviest(workers []*heavyKeys) (keys []report.Key) {
	totals := map[string]int64{}
	for _, h := range workers {
		for key, count := range h.counts {
			totals[key] += count
		}
	}
	sorted := slices.SortedFunc(maps.Keys(totals), func(a, b string) int {
		return cmp.Or(cmp.Compare(totals[b], totals[a]), strings.Compare(a, b))
	})
	for _, key := range sorted[:min(len(sorted), reportedKeys)] {
		keys = append(keys, report.Key{Key: printBytes(workers[0].key, []byte(key)), Records: totals[key]})
	}
	return keys
}
