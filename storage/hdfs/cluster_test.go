package hdfs_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/hadooptest"
	st "github.com/marfil/marfil/internal/testing/storagetest"
)

// miniHDFS is a running testdata/MiniHdfs.java.
type miniHDFS struct {
	dir     string
	orders  io.Writer
	answers *bufio.Scanner
}

// startHDFS starts a cluster of the given kind, and points the environment at it.
func startHDFS(t *testing.T, kind string) *miniHDFS {
	c := &miniHDFS{dir: t.TempDir()}
	cmd := hadooptest.New(t, "testdata/MiniHdfs.java").Command("MiniHdfs", kind, c.dir)
	log, err := os.Create(filepath.Join(c.dir, "log"))
	st.Must(t, err)
	cmd.Dir, cmd.Stderr = c.dir, log
	c.orders, err = cmd.StdinPipe()
	st.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	st.Must(t, err)
	c.answers = bufio.NewScanner(stdout)
	st.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = log.Close()
	})
	c.answer(t)
	t.Setenv("HADOOP_CONF_DIR", c.dir)
	return c
}

func (c *miniHDFS) order(t *testing.T, words ...any) string {
	t.Helper()
	fmt.Fprintln(c.orders, words...)
	return c.answer(t)
}

func (c *miniHDFS) answer(t *testing.T) string {
	t.Helper()
	for c.answers.Scan() {
		if answer, ok := strings.CutPrefix(c.answers.Text(), "ok"); ok {
			return strings.TrimSpace(answer)
		}
	}
	log, _ := os.ReadFile(filepath.Join(c.dir, "log"))
	t.Fatalf("the cluster has stopped:\n%s", log[max(0, len(log)-6000):])
	return ""
}
