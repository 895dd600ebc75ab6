package crashtest

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/cli"
	"github.com/marfil/marfil/internal/cli/jobs"
	"github.com/marfil/marfil/internal/conf/exit"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// scenario is a command line, in which $IN is the folder of inputs, $OUT the
// output and $TMP the folder for temporary files.
type scenario struct {
	name, command string
	// old is an earlier output, by names that start with "out".
	old map[string]string
	// job is the command's job, if it has one: only Run takes a file system.
	job func(marfil.Args) (marfil.Job, error)
}

var (
	oldFile   = map[string]string{"out": "the old output"}
	oldFolder = map[string]string{"out/part-r-00000": "old", "out/sub/stale": "old", "out/_SUCCESS": ""}
)

// jobMemory is little enough for every job to spill.
const jobMemory = 48 << 10

var jobFlags = fmt.Sprint(" --quiet --workers 2 --reducers 2 --skip-bad 5 --memory ", jobMemory, " --temp-dir $TMP ")

var scenarios = []scenario{
	{"sort", "run sort" + jobFlags + "$IN/few.seq $OUT", oldFolder, builtIn(jobs.Sort)},
	{"wordcount", "run wordcount" + jobFlags + "$IN/words $OUT", oldFolder, builtIn(jobs.WordCount)},
	{"convert", "convert --compression block --codec snappy $IN/records.seq $OUT", oldFile, nil},
	{"convert-parquet", "convert --output-format parquet $IN/mapfile/data $OUT", oldFile, nil},
	{"recover", "recover $IN/damaged.seq $OUT", oldFile, nil},
	{"recover-mapfile", "recover $IN/mapfile $OUT", oldFolder, nil},
	{"pack", "pack $IN/tree $OUT", oldFile, nil},
	{"unpack", "unpack $IN/tree.seq $OUT", oldFolder, nil},
}

func builtIn[P any](build func(marfil.Args, P) (marfil.Job, error)) func(marfil.Args) (marfil.Job, error) {
	return func(args marfil.Args) (marfil.Job, error) { return build(args, *new(P)) }
}

// runOn runs the scenario in this process, and returns its status and messages.
// Without flags, an existing output is refused.
func (p place) runOn(ctx context.Context, fsys storage.FileSystem, s scenario, flags []string) (int, string) {
	if s.job == nil {
		var stderr strings.Builder
		app := cli.App{FS: fsys, Stdout: io.Discard, Stderr: &stderr}
		status := app.Run(ctx, p.args(s, flags...))
		return status, stderr.String()
	}
	// SkipBad is set because a failed read must not pass for a bad record.
	options := marfil.Options{FS: fsys, Workers: 2, Reducers: 2, SkipBad: 5, Memory: jobMemory, TempDir: p.temp}
	if slices.Contains(flags, "replace") {
		options.IfExists = marfil.Replace
	}
	args := p.args(s)
	job, err := s.job(marfil.Args{In: args[len(args)-2 : len(args)-1], Out: args[len(args)-1], Conf: task.NewConf(nil)})
	if err == nil {
		_, err = marfil.Run(ctx, job, options)
	}
	return exit.Status(err), fmt.Sprint(err)
}

// place is where one run of a scenario happens.
type place struct{ in, root, temp string }

func newPlace(t *testing.T, in string) place {
	return place{in: in, root: t.TempDir(), temp: t.TempDir()}
}

func (p place) args(s scenario, extra ...string) []string {
	expand := strings.NewReplacer("$IN", p.in, "$OUT", filepath.Join(p.root, "out"), "$TMP", p.temp)
	args := strings.Fields(s.command)
	for i, arg := range args {
		args[i] = expand.Replace(arg)
	}
	return append(args, extra...)
}

// reset makes the root hold exactly the given files.
func (p place) reset(t *testing.T, files map[string]string) {
	st.Must(t, os.RemoveAll(p.root))
	st.Must(t, os.Mkdir(p.root, 0o777))
	for name, data := range files {
		st.Write(t, filepath.Join(p.root, name), data)
	}
}

// state returns the output's files, and the names of everything else that is
// under the root or among the temporary files. Sync markers, being random, are
// blanked.
func (p place) state(t *testing.T) (output map[string]string, litter []string) {
	output = map[string]string{}
	for name, data := range st.Tree(t, p.root) {
		if name != "out" && !strings.HasPrefix(name, "out/") {
			litter = append(litter, name)
			continue
		}
		if header, err := seqfile.ReadHeader(strings.NewReader(data), seqfile.ReaderOptions{}); err == nil {
			data = strings.ReplaceAll(data, string(header.Marker), "marker")
		}
		output[name] = data
	}
	for name := range st.Tree(t, p.temp) {
		litter = append(litter, name)
	}
	return output, litter
}

// makeInputs writes every scenario's input. Each unit of scale adds about 500 KB
// to the larger ones.
func makeInputs(t *testing.T, scale int) string {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	var words strings.Builder
	for i := range 300 * scale {
		fmt.Fprintf(&words, "%0100x common%d\n", random.Uint64(), i%7)
	}
	st.Write(t, dir+"/words/plain.txt", words.String())
	gzip, err := compress.ByName("gzip")
	st.Must(t, err)
	packed, err := gzip.Compress(nil, []byte(words.String()[:words.Len()/4]))
	st.Must(t, err)
	st.Write(t, dir+"/words/packed.txt.gz", string(packed))

	records, err := seqfile.Create[string, string](t.Context(), dir+"/records.seq", seqfile.WriterOptions{})
	fill(t, records, err, 1000*scale, func(int) string { return fmt.Sprint(random.Uint32()) })
	few, err := seqfile.Create[string, string](t.Context(), dir+"/few.seq", seqfile.WriterOptions{})
	fill(t, few, err, 100*scale, func(int) string { return fmt.Sprint(random.Uint32()) })
	mapFile, err := seqfile.CreateMap[string, string](t.Context(), dir+"/mapfile", seqfile.WriterOptions{})
	fill(t, mapFile, err, 300*scale, func(i int) string { return fmt.Sprintf("%08d", i) })
	tree, err := seqfile.Create[string, string](t.Context(), dir+"/tree.seq", seqfile.WriterOptions{})
	fill(t, tree, err, 3*scale, func(i int) string { return fmt.Sprintf("%d/%d", i%2, i) })

	whole := st.Read(t, dir+"/records.seq")
	st.Write(t, dir+"/damaged.seq", whole[:len(whole)/5]+whole[len(whole)/4:len(whole)/2])
	for i := range 3 * scale {
		st.Write(t, fmt.Sprintf("%s/tree/%d/%d", dir, i%2, i), string(st.Random(i%3*150_000)))
	}
	return dir
}

type recordWriter interface {
	Write(key, value string) error
	io.Closer
}

func fill(t *testing.T, w recordWriter, err error, count int, key func(int) string) {
	st.Must(t, err)
	for i := range count {
		st.Must(t, w.Write(key(i), fmt.Sprintf("%0500d", i)))
	}
	st.Must(t, w.Close())
}

// thorough reports whether to take a larger sample of the places.
func thorough() bool { return os.Getenv("MARFIL_REAL") != "" }

// strideOf returns how far apart the places of a sweep's faults are.
func strideOf(quick, dense int) int {
	switch {
	case os.Getenv("MARFIL_SLOW") != "":
		return 1
	case thorough():
		return dense
	}
	return quick
}
