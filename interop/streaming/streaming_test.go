// Package streaming_test runs the same command lines through marfil stream and
// through Hadoop Streaming, and compares the parts.
package streaming_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/hadooptest"
	"github.com/marfil/marfil/internal/testing/testenv"
)

const (
	partitioner = "-partitioner|org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
	comparator  = "-D|mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator"
)

// Arguments are joined by "|". $D is testdata, $I the inputs, $V the vectors.
var jobs = []struct {
	name, args string
	// anyValueOrder marks a job whose output follows the order of a key's values.
	anyValueOrder bool
	counter       string
}{
	{
		name: "python wordcount with a combiner and side files", counter: "Stopped",
		args: "-files|$D/split.py,$I/stop.txt#skip|-file|$D/sum.py|-cmdenv|STOP_WORDS=skip|-input|$I/prose.txt|-input|$I/more.txt" +
			"|-mapper|split.py|-combiner|./sum.py|-reducer|python3 sum.py|-numReduceTasks|3",
	},
	{
		name: "secondary sort by key fields",
		args: comparator + "|-D|stream.map.output.field.separator=,|-D|stream.num.map.output.key.fields=4" +
			"|-D|mapreduce.map.output.key.field.separator=,|-D|mapreduce.partition.keypartitioner.options=-k1,1" +
			"|-D|mapreduce.partition.keycomparator.options=-k1,1 -k3,3nr -k2,2n -k4|-D|mapreduce.job.reduces=3|" + partitioner +
			"|-input|$I/rows.csv|-mapper|cat|-reducer|awk -F, '$1 != last { rank = 0; last = $1 } { print ++rank \"\\t\" $0 }'",
	},
	{
		name: "old property names and character positions", anyValueOrder: true,
		args: "-D|mapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator" +
			"|-D|map.output.key.field.separator=,|-D|mapred.text.key.partitioner.options=-k1.2,1.4 -k 4.1,4.2 -k9" +
			"|-D|mapred.text.key.comparator.options=-r|-D|mapred.reduce.tasks=5|" + partitioner + "|-input|$I/rows.csv|-mapper|cat",
	},
	{
		name: "aggregate",
		args: "-files|$D/aggregates.awk|-input|$I/rows.csv|-mapper|awk -f aggregates.awk|-reducer|aggregate|-numReduceTasks|2",
	},
	{
		name: "map only with settings in the environment",
		args: "-D|my.own-setting=some value|-files|$D/settings.sh|-cmdenv|GREETING=hello|-input|$I/prose.txt,$I/more.txt|-mapper|settings.sh|-reducer|NONE",
	},
	{
		name: "byte order marks and references to properties",
		args: "-D|my.own-setting=${other}/${mapreduce.task.partition}/${env.NO_SUCH:-none}/${missing}|-D|other=${user.name}|-D|file=marked" +
			"|-files|$D/settings.sh|-cmdenv|GREETING=${other}|-input|$I/${file}.txt|-mapper|sh -c 'printf \"\ufeff\"; cat; ./settings.sh'|-reducer|NONE",
	},
	{
		name: "shell with separators and gzip", anyValueOrder: true,
		args: "-D|mapreduce.input.keyvaluelinerecordreader.key.value.separator=,|-D|stream.map.input.field.separator=::" +
			"|-D|stream.map.output.field.separator=::|-D|stream.reduce.input.field.separator=;|-D|stream.reduce.output.field.separator=," +
			"|-D|stream.num.reduce.output.key.fields=2|-D|mapreduce.output.textoutputformat.separator==" +
			"|-D|mapreduce.output.fileoutputformat.compress=true|-D|mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec" +
			"|-inputformat|KeyValueTextInputFormat|" + partitioner + "|-input|$I/rows.csv|-mapper|sh -c 'grep -v 7; echo alone'|-reducer|tr a-z A-Z|-numReduceTasks|2",
	},
	{
		name: "SequenceFiles in and out", anyValueOrder: true,
		args: "-inputformat|SequenceFileInputFormat|-outputformat|org.apache.hadoop.mapred.SequenceFileOutputFormat" +
			"|-input|$V/jobs/sort-int-r3/input|-mapper|cat|-reducer|cut -c1-12|-numReduceTasks|2",
	},
	{
		name: "identity classes keep the input's types",
		args: "-input|$I/prose.txt|-mapper|org.apache.hadoop.mapred.lib.IdentityMapper|-reducer|org.apache.hadoop.mapred.lib.IdentityReducer|-numReduceTasks|3",
	},
	{
		name: "lines as tasks",
		args: "-D|mapreduce.input.lineinputformat.linespermap=2|-inputformat|org.apache.hadoop.mapred.lib.NLineInputFormat" +
			"|-input|$I/stop.txt|-mapper|paste -s -d+|-reducer|cat",
	},
}

func TestSamePartsAsHadoopStreaming(t *testing.T) {
	hadoop := hadooptest.New(t)
	data, err := filepath.Abs("testdata")
	check(t, err)
	places := strings.NewReplacer("$D", data, "$I", writeInputs(t), "$V", testenv.Vectors(t))
	for _, job := range jobs {
		t.Run(job.name, func(t *testing.T) {
			t.Parallel()
			args, dir := strings.Split(places.Replace(job.args), "|"), t.TempDir()
			theirs, ours := filepath.Join(dir, "theirs"), filepath.Join(dir, "ours")

			cmd := hadoop.Command(slices.Concat([]string{"org.apache.hadoop.streaming.HadoopStreaming",
				"-D", "hadoop.tmp.dir=" + t.TempDir(), "-D", "mapreduce.jobtracker.staging.root.dir=" + t.TempDir(),
				"-D", "mapreduce.client.progressmonitor.pollinterval=50"}, args, []string{"-output", theirs})...)
			cmd.Dir, cmd.Env = t.TempDir(), append(cmd.Env, "HADOOP_ROOT_LOGGER=INFO,console")
			theirLog, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("Hadoop: %v\n%s", err, theirLog)
			}
			_, ourLog := marfil(t, slices.Concat([]string{"stream"}, args, []string{"-output", ours})...)

			want, got := readParts(t, theirs, job.anyValueOrder), readParts(t, ours, job.anyValueOrder)
			if len(strings.Join(slices.Collect(maps.Values(want)), "")) == 0 || !maps.Equal(got, want) {
				t.Errorf("marfil wrote\n%.600q\nHadoop wrote\n%.600q", got, want)
			}
			if job.counter != "" {
				if got, want := lastNumber(ourLog, job.counter), lastNumber(string(theirLog), job.counter+"="); got != want || want == "" {
					t.Errorf("the counter %s is %q, want %q", job.counter, got, want)
				}
			}
		})
	}
}

func marfil(t *testing.T, args ...string) (stdout, stderr string) {
	t.Helper()
	stdout, stderr, status := testenv.RunMarfil(t, args...)
	if status != 0 {
		t.Fatalf("marfil %q: exit status %d\n%s", args, status, stderr)
	}
	return stdout, stderr
}

// lastNumber returns the digits on the last line of log that holds name.
func lastNumber(log, name string) string {
	line, _, _ := strings.Cut(log[max(0, strings.LastIndex(log, name)):], "\n")
	return strings.Join(strings.FieldsFunc(line, func(c rune) bool { return c < '0' || c > '9' }), "")
}

func readParts(t *testing.T, dir string, anyValueOrder bool) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "[^.]*"))
	check(t, err)
	parts := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		check(t, err)
		if filepath.Ext(path) == ".gz" {
			r, err := gzip.NewReader(bytes.NewReader(content))
			check(t, err)
			content, err = io.ReadAll(r)
			check(t, err)
		}
		text := string(content)
		if strings.HasPrefix(text, "SEQ\x06") {
			text, _ = marfil(t, "cat", path)
		}
		if anyValueOrder {
			text = sortValues(text)
		}
		parts[filepath.Base(path)] = text
	}
	return parts
}

// sortValues sorts each run of lines that have the same key.
func sortValues(text string) string {
	lines := slices.Collect(strings.Lines(text))
	key := func(line string) string { return line[:strings.IndexAny(line, "\t;\n")] }
	for start, end := 0, 0; start < len(lines); start = end {
		for end < len(lines) && key(lines[end]) == key(lines[start]) {
			end++
		}
		slices.Sort(lines[start:end])
	}
	return strings.Join(lines, "")
}

func writeInputs(t *testing.T) string {
	r := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("the of river ñandú stone Über light 東京 a zero 😀 ～wide")
	word := func() string { return words[r.IntN(len(words))] }
	files := map[string]string{"stop.txt": "the\nof\na\n", "marked.txt": "\ufefffirst\n\ufeffsecond\n"}
	for i := range 600 {
		files["prose.txt"] += word() + " " + word() + "\t" + word() + "\n"
		files["rows.csv"] += fmt.Sprintf("%s,%d,%.2f,%s\n", word(), i-300, float64(r.IntN(200)-100)/4, word())
		if i%3 == 0 {
			files["more.txt"] += word() + "\r\n\r\n"
		}
	}
	dir := t.TempDir()
	for name, content := range files {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	return dir
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
