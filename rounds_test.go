package marfil_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/output"
)

// halve halves each word's count until none is above 1.
func halve(args marfil.Args, _ struct{}) (marfil.Job, error) {
	state := marfil.Fold(marfil.Map(args.Lines(), words), marfil.Sum)
	step := func(word string, n int32, out *marfil.Emitter[string, int32]) error {
		if n > 1 {
			out.Count("changed", 1)
		}
		out.Emit(word, (n+1)/2)
		return nil
	}
	for round := 1; ; round++ {
		dir := fmt.Sprintf("%s-rounds/%d", args.Out, round)
		result, err := args.Run(marfil.Write(marfil.Map(state, step), output.Seq(dir)))
		if err != nil {
			return marfil.Job{}, err
		}
		state = marfil.Read(input.Seq[string, int32](dir))
		if result.Counters["changed"] == 0 {
			return marfil.Write(marfil.Sort(state.Reducers(1)), args.Output()), nil
		}
	}
}

func TestRoundsTakeTheProgramsFlags(t *testing.T) {
	in, out := writeFile(t, "a a a a b\n"), newOutput(t)
	for _, c := range []struct {
		arguments []string
		status    int
		text      string
	}{
		{[]string{"--reducers=2", "--input-format=text", "--output-format=text", in, out}, 0, "job, round 3: finished"},
		{[]string{in, out}, 1, "already exists; remove it, or pass --if-exists replace"},
		{[]string{"--if-exists=skip", in, out}, 2, "cannot skip a round"},
		{[]string{"--if-exists=replace", "--reducers=2", in, out}, 0, "job, round 3: finished"},
		{[]string{newOutput(t)}, 2, "at least one input"},
	} {
		var log strings.Builder
		status := marfil.Exec(t.Context(), "job", append(c.arguments, "--no-fsync"), &log, &log, halve)
		if text := log.String(); status != c.status || !strings.Contains(text, c.text) || strings.Contains(text, "warning") {
			t.Errorf("%q: status %d and %q, want %d and %q", c.arguments, status, text, c.status, c.text)
		}
	}
	if got := readDir(t, out)["part-r-00000"]; got != "a\t1\nb\t1\n" {
		t.Errorf("the output is %q", got)
	}
	if parts, _ := filepath.Glob(out + "-rounds/1/part-*"); len(parts) != 2 {
		t.Errorf("the first round has the parts %q, want two", parts)
	}
}
