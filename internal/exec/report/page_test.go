package report_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/exec/report"
	"github.com/marfil/marfil/internal/testing/testenv"
)

const markup = `"'></title></pre></td><img src=x onerror=alert(1)><script>alert(2)</script>&amp;`

func sample() *report.Report {
	return &report.Report{
		Job: markup, Error: markup, Seconds: 4, Workers: 2, Memory: 1 << 27,
		Phases: []report.Phase{{Name: "map", Stage: 1, End: 3}, {Name: "reduce", Stage: 1, Start: 3, End: 4}},
		Tasks: []report.Task{
			{Kind: "map", Stage: 1, Worker: 0, Label: markup, End: 3, Records: 1200, Bytes: 2048},
			{Kind: "map", Stage: 1, Worker: 1, Label: "b.txt", End: 2},
			{Kind: "spill", Stage: 1, Worker: 1, Start: 1, End: 2, Records: 700, Bytes: 1 << 20},
			{Kind: "reduce", Stage: 1, Worker: -1, Label: "part-r-00000", Start: 3, End: 4},
		},
		Stages: []report.Stage{{
			Stage:      1,
			Partitions: []report.Partition{{Records: 1, Bytes: 100}, {Records: 3, Bytes: 400}},
			HeavyKeys:  []report.Key{{Key: markup, Records: 9}, {Key: "ñ\x00\xff", Records: 2}, {Key: "", Records: 1}},
		}},
		Counters: map[string]int64{markup: 1234567},
	}
}

func render(t *testing.T, r *report.Report, name string) string {
	t.Helper()
	var out bytes.Buffer
	if err := r.Write(&out, name); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestJSONHoldsTheSameData(t *testing.T) {
	want := sample()
	want.Stages[0].HeavyKeys[1].Key = "valid text"
	var got *report.Report
	if err := json.Unmarshal([]byte(render(t, want, "run.JSON")), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestPageHasNoMarkupFromTheJobAndNoBadNumbers(t *testing.T) {
	for _, r := range []*report.Report{sample(), {}, {Tasks: []report.Task{{}}, Stages: []report.Stage{{Partitions: []report.Partition{{}}}}}} {
		if bad := regexp.MustCompile(`<img|<script|NaN|Inf|ZgotmplZ|%!`).FindString(render(t, r, "run.html")); bad != "" {
			t.Errorf("the page holds %q", bad)
		}
	}
}

func TestPageOfManyTasksStaysSmall(t *testing.T) {
	r := &report.Report{Seconds: 50_000}
	for i := range 100_000 {
		r.Tasks = append(r.Tasks, report.Task{Kind: "map", Worker: i % 2, Label: fmt.Sprint(i), Start: float64(i / 2), End: float64(i/2 + 1)})
	}
	if page := render(t, r, "run.html"); len(page) > 300_000 || !strings.Contains(page, "<td>100,000") {
		t.Errorf("the page has %d bytes, or lacks the count of tasks", len(page))
	}
}

// probe shows the report in a frame, and prints what the browser made of it.
const probe = `<!doctype html><meta charset="utf-8"><pre id="seen"></pre><iframe src="/report" width="1200" height="900" onload="look(this.contentDocument)"></iframe>
<script>function look(page) {
	const all = selector => [...page.querySelectorAll(selector)], box = e => e.getBoundingClientRect();
	const spill = page.querySelector('.lane .spill'), lane = box(spill.parentNode), [small, large] = all('.partitions div');
	seen.textContent = JSON.stringify({
		Foreign: all('img, script, link, iframe').length + page.defaultView.performance.getEntriesByType('resource').length,
		Texts: all('h1, .error, .keys .text, #longest td.text, #counters td, #timeline > span').map(e => e.textContent),
		Tips: all('[title]').map(e => e.title),
		Shares: [(box(spill).left - lane.left) / lane.width, box(spill).width / lane.width, box(small).height / box(large).height],
	});
}</script>`

func TestPageInABrowser(t *testing.T) {
	testenv.Real(t, "Chromium")
	pages := map[string]string{"/": probe, "/report": render(t, sample(), "run.html")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.URL.Path]) }))
	defer server.Close()

	var seen struct {
		Foreign     int
		Texts, Tips []string
		Shares      []float64
	}
	_, printed, _ := strings.Cut(browse(t, server.URL), `<pre id="seen">`)
	printed, _, _ = strings.Cut(printed, "</pre>")
	if err := json.Unmarshal([]byte(html.UnescapeString(printed)), &seen); err != nil {
		t.Fatalf("%v in %q", err, printed)
	}
	if seen.Foreign != 0 {
		t.Errorf("the page has %d scripts, images or outside files", seen.Foreign)
	}
	texts := []string{
		markup, markup, "phase", "all workers", "worker 0", "worker 1", "", markup, `"ñ\x00\xff"`, `""`,
		markup, "b.txt", "", "part-r-00000", markup, "1,234,567",
	}
	if !slices.Equal(seen.Texts, texts) {
		t.Errorf("the page shows\n%q, want\n%q", seen.Texts, texts)
	}
	if tip := "map " + markup + ": 3 s, 1,200 records, 2KiB"; !slices.Contains(seen.Tips, tip) {
		t.Errorf("no tooltip %q among %q", tip, seen.Tips)
	}
	if len(seen.Shares) != 3 || slices.ContainsFunc(seen.Shares, func(share float64) bool { return math.Abs(share-0.25) > 0.01 }) {
		t.Errorf("the spill's start and width, and the small partition's height, are %v; want a quarter each", seen.Shares)
	}
}

func browse(t *testing.T, url string) string {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--dump-dom", url,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "chromium", args...)
	cmd.Stderr = &stderr
	dom, err := cmd.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &stderr)
	}
	return string(dom)
}
