package task_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// inTree runs the test in a folder that holds the named files, of 100 bytes each.
func inTree(t *testing.T, names ...string) {
	t.Chdir(t.TempDir())
	for _, name := range names {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, make([]byte, 100), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestListFiles(t *testing.T) {
	inTree(t, "in/b", "in/a", "in/_SUCCESS", "in/.a.crc", "in/_logs/e", "x,y", "deep/a", "deep/sub/more/c",
		"failed/part", "failed/_temporary/0/part", "maps/p0/data", "maps/p0/index", "maps/p1/bloom", "maps/p1/data", "maps/p1/index")
	for _, test := range []struct {
		paths, property string
		rules           task.FileRules
		want, warning   string
	}{
		{paths: "in", want: "in/a in/b"},
		{paths: "in/b in/a in/b", want: "in/a in/b in/b"},
		{paths: "in/*", want: "in/a in/b"},
		{paths: "in/{b,a},deep/a", want: "deep/a in/a in/b"},
		{paths: "x,y", want: "x,y"},
		{paths: "in/_logs/e", want: "in/_logs/e"},
		{paths: "in/a in/_SUCCESS", want: "in/a"},
		{paths: "in/a in/.a.crc", want: "in/a", warning: "in/.a.crc is skipped"},
		{paths: "in/_SUCCESS", want: "error: start with _ or ."},
		{paths: "in/a missing", want: "error: missing"},
		{paths: "in/z*", want: "error: matches nothing"},
		{paths: "", want: "error: no input path"},
		{paths: "deep", want: "error: deep/sub is a folder"},
		{paths: "deep", property: property.IgnoreSubdirs, want: "deep/a"},
		{paths: "deep", property: property.Recursive, want: "deep/a deep/sub/more/c"},
		{paths: "deep", property: "mapred.input.dir.recursive", want: "deep/a deep/sub/more/c"},
		{paths: "deep", rules: task.FileRules{Recursive: true}, want: "deep/a deep/sub/more/c"},
		{paths: "deep", rules: task.FileRules{MapFiles: true}, want: "error: deep/sub is a folder"},
		{paths: "maps", rules: task.FileRules{MapFiles: true}, want: "maps/p0/data maps/p1/data"},
		{paths: "maps/p0", rules: task.FileRules{MapFiles: true}, want: "maps/p0/data"},
		{paths: "failed", want: "failed/part", warning: "failed holds _temporary"},
		{paths: "failed/*", want: "failed/part", warning: "failed holds _temporary"},
	} {
		warnings := ""
		env := &task.Env{FS: storage.Default(), Conf: task.NewConf(map[string]string{test.property: "true"}),
			OnWarning: func(message string) { warnings += filepath.ToSlash(message) }}
		files, err := task.ListFiles(t.Context(), env, strings.Fields(test.paths), test.rules)
		var paths []string
		for _, file := range files {
			paths = append(paths, filepath.ToSlash(file.Path))
		}
		cause, fails := strings.CutPrefix(test.want, "error: ")
		if fails != (err != nil) || fails && !strings.Contains(filepath.ToSlash(err.Error()), cause) || !fails && strings.Join(paths, " ") != test.want {
			t.Errorf("%+v: %v, %v", test, paths, err)
		}
		if !strings.Contains(warnings, test.warning) || test.warning == "" && warnings != "" {
			t.Errorf("%+v: warned %q", test, warnings)
		}
	}
	if _, err := task.ListFiles(t.Context(), &task.Env{FS: storage.Default()}, []string{"missing"}, task.FileRules{}); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

// blockStore has blocks of 40 bytes, each on a machine of its own.
type blockStore struct{ storage.FileSystem }

func (s blockStore) Stat(ctx context.Context, path string) (storage.Info, error) {
	info, err := s.FileSystem.Stat(ctx, path)
	info.BlockSize = 40
	return info, err
}

func (blockStore) Hosts(_ context.Context, _ string, start, _ int64) ([]string, error) {
	return []string{fmt.Sprint("node", start/40)}, nil
}

func TestFileSplits(t *testing.T) {
	inTree(t, "a")
	for _, test := range []struct {
		conf      map[string]string
		splitSize int64
		rules     task.FileRules
		want      string
	}{
		{want: "40@node0 40@node1 20@node2"},
		{conf: map[string]string{property.MaxSplitSize: "33"}, want: "33@node0 33@node0 34@node1"},
		{conf: map[string]string{property.MaxSplitSize: "90"}, want: "40@node0 40@node1 20@node2"},
		{conf: map[string]string{property.MinSplitSize: "90"}, want: "90@node0 10@node2"},
		{conf: map[string]string{property.MaxSplitSize: "10"}, rules: task.FileRules{MinSize: 60}, want: "60@node0 40@node1"},
		{splitSize: 50, rules: task.FileRules{MinSize: 60}, want: "50@node0 50@node1"},
		{splitSize: 50, rules: task.FileRules{Splittable: func(string) bool { return false }}, want: "100@node0"},
	} {
		env := &task.Env{FS: blockStore{storage.Default()}, Conf: task.NewConf(test.conf), SplitSize: test.splitSize}
		splits, err := task.FileSplits(t.Context(), env, []string{"a"}, test.rules)
		var got []string
		for _, split := range splits {
			got = append(got, fmt.Sprintf("%d@%s", split.Length, split.Hosts[0]))
		}
		if strings.Join(got, " ") != test.want || err != nil || len(env.Conf.Unread()) > 0 {
			t.Errorf("%+v: %v, %v", test, got, err)
		}
	}
}

func TestTooManySplitsAreRefused(t *testing.T) {
	inTree(t, "a")
	if err := os.Truncate("a", 3<<20); err != nil {
		t.Fatal(err)
	}
	_, err := task.FileSplits(t.Context(), &task.Env{FS: storage.Default(), SplitSize: 1}, []string{"a"}, task.FileRules{})
	if err == nil || !strings.Contains(err.Error(), "choose a larger one") {
		t.Error(err)
	}
}

func TestAnOverlayKeepsTrackOfWhatIsRead(t *testing.T) {
	job := task.NewConf(map[string]string{"a": "job", "b": "job", "c": "job"})
	own := job.With(map[string]string{"a": "own", "d": "own"})
	if got := own.String("a", "") + own.String("b", "") + job.String("d", "none") + own.All()["c"]; got != "ownjobnonejob" {
		t.Error(got)
	}
	if unread := job.Unread(); !slices.Equal(unread, []string{"a", "c"}) {
		t.Error(unread)
	}
}
