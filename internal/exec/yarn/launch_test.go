package yarn

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestASitesHeapSizesGiveWay(t *testing.T) {
	got := container{Heap: 512}.properties("map", "-Xms2g -Dkeep=-Xms1 -Xmn1g -XX:MaxNewSize=1g -XX:+UseG1GC -Xmx4g")["mapreduce.map.java.opts"]
	if !strings.HasSuffix(got, "=64m  -Dkeep=-Xms1 -XX:+UseG1GC -Xms512m -Xmx512m") {
		t.Errorf("got %q", got)
	}
}

// TestJava8sCompilerIsFound has a script answer as Hadoop does on Java 8.
func TestJava8sCompilerIsFound(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	hadoop := filepath.Join(t.TempDir(), "hadoop")
	if err := os.WriteFile(hadoop, []byte(`#!/bin/sh
case $HADOOP_CLIENT_OPTS in *-XshowSettings*) echo "    java.home = /opt/jdk 8/jre" >&2 ;; esac
case $HADOOP_CLASSPATH in "/opt/jdk 8/lib/tools.jar"*) ;; *) echo "Error: Could not find or load main class $1" >&2 && exit 1 ;; esac
[ "$2" = A.java ]
`), 0o700); err != nil {
		t.Fatal(err)
	}
	if output, err := compile(t.Context(), hadoop, []string{"A.java"}); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func TestGroupsFillWholeWaves(t *testing.T) {
	const block = 128 << 20
	for _, c := range []struct{ splits, room, tasks int }{{8, 2, 2}, {8, 100, 8}, {1000, 10, 40}, {0, 0, 0}} {
		if got := group(slices.Repeat([]int64{block}, c.splits), int64(c.room)); len(got) != c.tasks {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		lengths := rapid.SliceOfN(rapid.Int64Range(0, 2<<30), 1, 200).Draw(t, "lengths")
		room := rapid.IntRange(1, 50).Draw(t, "room")
		ends := group(lengths, int64(room))
		if !slices.IsSorted(ends) || len(slices.Compact(slices.Clone(ends))) != len(ends) || ends[0] == 0 ||
			ends[len(ends)-1] != len(lengths) || len(ends) < min(room, len(lengths)) {
			t.Fatalf("got %v", ends)
		}
	})
}
