package input_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
)

// These tests show that at any split and buffer size, the splits together give
// each record once.

func anySizes(t *rapid.T) *task.Env {
	env := envWith(map[string]string{property.BufferSize: strconv.Itoa(rapid.SampledFrom([]int{1, 2, 3, 7, 16, 65536}).Draw(t, "buffer"))})
	env.SplitSize = rapid.Int64Range(1, 70).Draw(t, "split")
	return env
}

func textOf(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60), func(p []string) string { return strings.Join(p, "") })
}

// naiveLines shows the lines of a text as offset=line, apart from those of at
// least skipFrom bytes.
func naiveLines(text, ending string, skipFrom int) (shown []string) {
	at := 0
	for _, match := range append(regexp.MustCompile(ending).FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		line := text[at:match[0]]
		if at == 0 {
			line = strings.TrimPrefix(line, "\ufeff")
		}
		if (line != "" || match[1] > match[0]) && match[1]-at < skipFrom {
			shown = append(shown, fmt.Sprintf("%d=%s", at, line))
		}
		at = match[1]
	}
	return shown
}

const lineEnding = "\r\n|\r|\n"

func same(t *rapid.T, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
}

func TestLinesComeOnce(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(
			textOf("a", "bcdefghi", "\n", "\n", "\r", "\r\n", "\ufeff"),
			textOf("a", "bcdefghi", "\r\n"),
			textOf("a\r\n", "bcdefghi\r\n", "\r\n", "a\r\n", "\r\n", "\ra\n"),
		).Draw(t, "text")
		path, env := save(t, dir, rapid.SampledFrom([]string{"t", "t", "t.gz"}).Draw(t, "name"), text), anySizes(t)
		skipFrom := rapid.SampledFrom([]int{1000, 1000, 1, 3, 10}).Draw(t, "skip from")
		want := naiveLines(text, lineEnding, skipFrom)
		same(t, listed(t, env, input.With(input.Text(path), input.SkipLongLines(skipFrom))), want)
		same(t, listed(t, env, input.With(input.NLine(int(env.SplitSize%4+1), path), input.SkipLongLines(skipFrom))), want)
		var pairs []string
		for _, line := range naiveLines(text, lineEnding, 1000) {
			_, line, _ = strings.Cut(line, "=")
			key, value, _ := strings.Cut(line, "cd")
			pairs = append(pairs, key+"="+value)
		}
		same(t, listed(t, env, input.With(input.KeyValue(path), input.Separator("cd"))), pairs)
	})
}

func TestDelimitedRecordsComeOnce(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		delimiter := rapid.StringOfN(rapid.RuneFrom([]rune("ab")), 1, 4, -1).Draw(t, "delimiter")
		text := textOf("a", "b", "\n", delimiter, strings.Repeat(delimiter[:(len(delimiter)+1)/2], 150)).Draw(t, "text")
		text = text[:min(len(text), 700)]
		in := input.With(input.Text(save(t, dir, "t", text)), input.Delimiter(delimiter))
		env := anySizes(t)
		env.SplitSize += int64(len(text) / 40)
		same(t, listed(t, env, in), naiveLines(text, delimiter, 1e6))
	})
}

func TestLinesOfBzip2ComeOnce(t *testing.T) {
	dir := t.TempDir()
	codec, _ := compress.ByName("bzip2")
	rapid.Check(t, func(t *rapid.T) {
		blocks := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("ab\r\n")), 0, 5, -1), 1, 8).Draw(t, "blocks")
		var file []byte
		for _, block := range blocks {
			file, _ = codec.Compress(file, []byte(block))
		}
		path := dir + "/t.bz2"
		if err := os.WriteFile(path, file, 0o600); err != nil {
			t.Fatal(err)
		}
		in, ending := input.Text(path), lineEnding
		if delimiter := rapid.SampledFrom([]string{"", "", "ab", "aa", "a\nb"}).Draw(t, "delimiter"); delimiter != "" {
			in, ending = input.With(in, input.Delimiter(delimiter)), delimiter
		}
		withoutKeys := func(records []string) []string {
			for i := range records {
				_, records[i], _ = strings.Cut(records[i], "=")
			}
			return records
		}
		same(t, withoutKeys(listed(t, anySizes(t), in)), withoutKeys(naiveLines(strings.Join(blocks, ""), ending, 1000)))
	})
}

func TestFixedRecordsComeOnce(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(1, 30).Draw(t, "length")
		var content []byte
		var want []string
		for _, record := range rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), length, length)).Draw(t, "records") {
			want, content = append(want, fmt.Sprintf("%d=%v", len(content), record)), append(content, record...)
		}
		same(t, listed(t, anySizes(t), input.Fixed(length, save(t, dir, "t", string(content)))), want)
	})
}

func TestCSVAndJSONRowsComeOnce(t *testing.T) {
	type row struct {
		N    int
		Note string
	}
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		csv, jsonl := rapid.SampledFrom([]string{"", "Title\n\n"}).Draw(t, "title")+"note,n\n", ""
		var wantCSV, wantJSON []string
		for n, note := range rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("a,\"\n")), 0, 12, -1), 0, 20).Draw(t, "notes") {
			gap := rapid.SampledFrom([]string{"\n", "\n\n"}).Draw(t, "gap")
			wantCSV = append(wantCSV, fmt.Sprintf("%d=%v", len(csv), row{n, note}))
			csv += fmt.Sprintf(`"%s",%d%s`, strings.ReplaceAll(note, `"`, `""`), n, gap)
			wantJSON = append(wantJSON, fmt.Sprintf("%d=%v", len(jsonl), row{n, note}))
			line, _ := json.Marshal(row{n, note})
			jsonl += string(line) + gap
		}
		env := anySizes(t)
		same(t, listed(t, env, input.CSV[row](save(t, dir, "t.csv", csv))), wantCSV)
		same(t, listed(t, env, input.JSONL[row](save(t, dir, "t.jsonl", jsonl))), wantJSON)
	})
}
