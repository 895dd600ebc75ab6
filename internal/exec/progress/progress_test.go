package progress

import (
	"math"
	"testing"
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
