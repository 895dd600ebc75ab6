package marfil_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/writable"
)

func TestHadoopJobs(t *testing.T) {
	for name, build := range map[string]func(in, out string) marfil.Job{
		"wordcount-r1": wordCount,
		"wordcount-r3": wordCount,
		"wordcount-combiner-r3": func(in, out string) marfil.Job {
			return marfil.Write(marfil.Reduce(marfil.Map(input.Text(in), words).Combine(add), add), output.Text(out))
		},
		"count-per-key": func(in, out string) marfil.Job {
			return marfil.Write(marfil.Reduce(marfil.Map(input.KeyValue(in), one), add), output.Text(out))
		},
		"null-key": func(in, out string) marfil.Job {
			return marfil.Write(marfil.Map(input.Text(in), func(_ int64, line string, out *marfil.Emitter[writable.Null, string]) error {
				out.Emit(writable.Null{}, line)
				return nil
			}), output.Text(out))
		},
		"null-value": func(in, out string) marfil.Job {
			return marfil.Write(marfil.Sort(marfil.Map(input.Text(in), func(_ int64, line string, out *marfil.Emitter[string, writable.Null]) error {
				out.Emit(line, writable.Null{})
				return nil
			})), output.Text(out))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testenv.Vectors(t, "jobs", name)
			var hadoop struct {
				Reducers, Splits int
				Conf             map[string]string
				Counters         map[string]int64
			}
			text, err := os.ReadFile(filepath.Join(dir, "job.json"))
			if err == nil {
				err = json.Unmarshal(text, &hadoop)
			}
			if err != nil {
				t.Fatal(err)
			}
			out := newOutput(t)
			result := run(t, build(filepath.Join(dir, "input"), out), marfil.Options{Reducers: hadoop.Reducers, Properties: hadoop.Conf})
			want := readDir(t, filepath.Join(dir, "expected"))
			want["_SUCCESS"] = ""
			if got := readDir(t, out); !maps.Equal(got, want) {
				t.Errorf("got %q\nwant %q", got, want)
			}
			hadoop.Counters["INPUT_SPLITS"] = int64(hadoop.Splits)
			for counter, want := range hadoop.Counters {
				dependsOnBuffers := strings.Contains(name, "combiner") && (counter == "COMBINE_OUTPUT_RECORDS" || counter == "REDUCE_INPUT_RECORDS")
				if got := result.Counters[counter]; got != want && !dependsOnBuffers {
					t.Errorf("%s = %d, want %d", counter, got, want)
				}
			}
		})
	}
}
