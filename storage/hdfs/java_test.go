package hdfs_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/fs/commit"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/storage"
)

// These cases are where Java's client does more than the Go library.

func testOpenFile(t *testing.T, c *miniHDFS) {
	for _, lines := range []int{1000, 500_000} {
		dir, want := fmt.Sprint("/open/", lines), strings.Repeat("word\n", lines)
		c.order(t, "write-unclosed", dir+"/log", "word", lines)
		st.WantTree(t, "hdfs://"+dir, map[string]string{"log": want})
		info, err := storage.Default().Stat(t.Context(), "hdfs://"+dir+"/log")
		st.Must(t, err)
		listed, err := storage.Default().List(t.Context(), "hdfs://"+dir)
		if st.Must(t, err); info.Size != int64(len(want)) || listed[0] != info {
			t.Errorf("Stat gives %+v and List %+v, want %d bytes", info, listed, len(want))
		}
		r, err := storage.Default().Open(t.Context(), info.Path)
		st.Must(t, err)
		_, err = r.Seek(-7, io.SeekEnd)
		st.Must(t, err)
		end, err := io.ReadAll(r)
		if st.Must(t, errors.Join(err, r.Close())); string(end) != "d\nword\n" {
			t.Errorf("the file ends in %q", end)
		}
	}
}

func testLateReports(t *testing.T, c *miniHDFS) {
	// With two blocks it is the close that must wait, and with three a write.
	for _, size := range []int{1<<20 + 5, 2<<20 + 5} {
		path, data := fmt.Sprint("/late/", size), st.Random(size)
		c.order(t, "delay-reports", 500)
		st.Write(t, "hdfs://"+path, string(data))
		wantJavaReads(t, c, path, data)
	}
}

func testDefaultACL(t *testing.T, c *miniHDFS) {
	c.order(t, "set-acl", "/team", "default:user:ann:rwx,default:other::---")
	c.order(t, "mkdir", "/team/java")
	c.order(t, "mkdir", "/team/java/out")
	c.order(t, "write-blocks", "/team/java/out/part", 1<<20, "word", 1)
	st.Must(t, st.Stage(t, "hdfs:///team/go/out", commit.Fail, map[string]string{"part": "word"}).Commit(t.Context()))
	for _, name := range []string{"", "/out", "/out/part"} {
		if got, want := c.order(t, "acl", "/team/go"+name), c.order(t, "acl", "/team/java"+name); got != want {
			t.Errorf("/team/go%s has %s, but Java gives %s", name, got, want)
		}
	}
}

func testLongKey(t *testing.T, c *miniHDFS) {
	keys := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"material": %q}`, strings.Repeat("A", 43))
	}))
	defer keys.Close()
	c.order(t, "encrypt", "/zone", "kms://http@"+keys.Listener.Addr().String())
	t.Setenv("KRB5PRINCIPAL", "another") // for a connection that has yet to hear of the key server
	_, err := storage.Default().Create(t.Context(), "hdfs:///zone/file")
	st.WantMessage(t, err, "encryption zone whose key has more than 128 bits")
}
