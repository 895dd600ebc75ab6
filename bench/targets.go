package main

import (
	"fmt"
	"time"
)

// A target is a figure worked out from a case's medians, and its bound.
type target struct {
	label    string
	entrants []string
	figure   func(medians []sample) float64
	unit     string
	// bound is 0 for a figure that is only reported.
	bound   float64
	atLeast bool
}

func wallRatio(m []sample) float64 { return m[0].Wall / m[1].Wall }

func faster(peer string, times float64) target {
	t := speedUp(peer, marfilName, times)
	t.label = "speed against " + peer
	return t
}

func speedUp(slow, fast string, times float64) target {
	return target{"speed of " + fast + " against " + slow, []string{slow, fast}, wallRatio, "×", times, true}
}

func within(entrant, baseline string, times float64) target {
	return target{"time of " + entrant + " against " + baseline, []string{entrant, baseline}, wallRatio, "×", times, false}
}

func cpuWithin(entrant, baseline string, times float64) target {
	ratio := func(m []sample) float64 { return m[0].CPU / m[1].CPU }
	return target{"CPU time of " + entrant + " against " + baseline, []string{entrant, baseline}, ratio, "×", times, false}
}

func endsWithin(entrant string, limit time.Duration) target {
	millis := func(m []sample) float64 { return m[0].Wall * 1000 }
	return target{"time of " + entrant, []string{entrant}, millis, " ms", float64(limit.Milliseconds()), false}
}

func peakUnder(entrant string, limit int64) target {
	mebibytes := func(m []sample) float64 { return float64(m[0].Peak >> 20) }
	return target{"peak memory of " + entrant, []string{entrant}, mebibytes, " MiB", float64(limit >> 20), false}
}

// judge returns the figure, the bound and whether it is met, as table cells.
func (t target) judge(r caseResult) (figure, bound, met string) {
	if t.bound != 0 {
		bound = fmt.Sprintf("≤ %g%s", t.bound, t.unit)
		if t.atLeast {
			bound = fmt.Sprintf("≥ %g%s", t.bound, t.unit)
		}
	}
	var medians []sample
	for _, name := range t.entrants {
		if len(r.Samples[name]) == 0 {
			return "not measured", bound, ""
		}
		medians = append(medians, median(r.Samples[name]))
	}
	value := t.figure(medians)
	switch {
	case t.bound == 0:
	case t.atLeast && value >= t.bound, !t.atLeast && value <= t.bound:
		met = "yes"
	default:
		met = "**no**"
	}
	return significant(value) + t.unit, bound, met
}

// significant prints about three digits, with no exponent.
func significant(x float64) string {
	switch {
	case x >= 100:
		return fmt.Sprintf("%.0f", x)
	case x >= 10:
		return fmt.Sprintf("%.1f", x)
	case x >= 0.1:
		return fmt.Sprintf("%.2f", x)
	}
	return fmt.Sprintf("%.3f", x)
}
