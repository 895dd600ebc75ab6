package progress

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"testing"
	"time"
)

func TestTheBarGivesWayToTheStatus(t *testing.T) {
	for width, want := range map[int]string{
		math.MaxInt: "job [===============               ] map 50%  2s",
		28:          "job [=====     ] map 50%  2s",
		20:          "map 50%  2s",
		3:           "map",
	} {
		if got := barLine("job", 0.5, "map 50%  2s", width); got != want {
			t.Errorf("in %d columns: got %q, want %q", width, got, want)
		}
	}
}

func TestTimeLeft(t *testing.T) {
	for _, c := range []struct {
		spent time.Duration
		share float64
		want  string
	}{{time.Minute, 0.25, ", 3m0s left"}, {time.Second, 0.25, ""}, {time.Minute, 0, ""}, {time.Minute, 1, ""}} {
		if got := timeLeft(c.spent, c.share); got != c.want {
			t.Errorf("%v for %v: got %q, want %q", c.spent, c.share, got, c.want)
		}
	}
}

func TestASummaryCostsInProportionToItsCounters(t *testing.T) {
	const n = 10_000
	counters := map[string]int64{}
	for i := range n {
		counters[fmt.Sprint("counter ", i)] = 1
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	New("job", io.Discard, false).Summarise(counters, false)
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / n; each > 2000 {
		t.Errorf("it allocated %d bytes for each counter", each)
	}
}
