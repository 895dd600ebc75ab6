package hdfs_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/fsext"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/testing/storagetest/commands"
	"github.com/marfil/marfil/storage"
	_ "github.com/marfil/marfil/storage/hdfs"
)

func TestHighlyAvailableCluster(t *testing.T) {
	c := startHDFS(t, "ha")
	st.Run(t, "hdfs://main/common", 3<<20+777)
	for _, step := range []struct {
		name string
		run  func(*testing.T, *miniHDFS)
	}{
		{"Java reads what we write and append", testJavaReads},
		{"commands", func(t *testing.T, _ *miniHDFS) { commands.Run(t, "hdfs://main/commands") }},
		{"names of the cluster", testNames},
		{"erasure coding", testErasureCoding},
		{"file still open", testOpenFile},
		{"late block reports", testLateReports},
		{"default ACL", testDefaultACL},
		{"long encryption key", testLongKey},
		{"racing processes", testRacingProcesses},
		{"killed run", testKilledRun},
		{"lease of another machine", testForeignLease},
		{"failover", testFailover},
		{"servers stop", testServersStop}, // last, as it ends the cluster
	} {
		t.Run(step.name, func(t *testing.T) { step.run(t, c) })
	}
}

func wantJavaReads(t *testing.T, c *miniHDFS, path string, want []byte) {
	t.Helper()
	if got := c.order(t, "sha256", path); got != fmt.Sprintf("%x", sha256.Sum256(want)) {
		t.Errorf("Java reads other bytes from %s than the %d written", path, len(want))
	}
}

func testJavaReads(t *testing.T, c *miniHDFS) {
	for _, size := range []int{0, 1000, 64 << 10, 1 << 20, 2<<20 + 1} {
		path, data := fmt.Sprint("/java/", size), st.Random(size+70_000)
		st.Must(t, st.StageFile(t, "hdfs://"+path, commit.Fail, string(data[:size])).Commit(t.Context()))
		wantJavaReads(t, c, path, data[:size])
		w, err := storage.Append(t.Context(), storage.Default(), "hdfs://"+path)
		st.Must(t, err)
		_, err = w.Write(data[size:])
		st.Must(t, errors.Join(err, fsext.Sync(w), w.Close()))
		wantJavaReads(t, c, path, data)
	}
}

func testNames(t *testing.T, c *miniHDFS) {
	c.order(t, "write-blocks", "/names/in", 2<<20, "word", 3)
	conf, err := hadoopconf.Load(c.dir)
	st.Must(t, err)
	for _, root := range []string{"hdfs:", "hdfs://", "hdfs://main", "hdfs://" + conf["dfs.namenode.rpc-address.main.nn0"]} {
		info, err := storage.Default().Stat(t.Context(), root+"/names/in")
		st.Must(t, err)
		held, err := commit.Contains(t.Context(), storage.Default(), "hdfs://main/names", info.Path)
		if info.Size != 15 || info.BlockSize != 2<<20 || !held || err != nil {
			t.Errorf("got %+v, inside its folder: %v, %v", info, held, err)
		}
	}
	t.Setenv("HADOOP_USER_NAME", "stranger")
	_, err = commit.BeginDir(t.Context(), storage.Default(), "hdfs:///java/out", commit.Options{})
	st.WantError(t, err, fs.ErrPermission)
}

// TestRacer is the process that testRacingProcesses starts.
func TestRacer(t *testing.T) {
	if id := os.Getenv("RACER"); id != "" {
		// Each is under way before any may commit.
		st.Must(t, commands.CopyJob(t, "hdfs:///racing/in"+id, "hdfs:///racing/outputs/out", func() {
			fmt.Println("ready")
			_, _ = io.Copy(io.Discard, os.Stdin)
		}))
	}
}

func testRacingProcesses(t *testing.T, _ *miniHDFS) {
	signal, start, err := os.Pipe()
	st.Must(t, err)
	var racers []*exec.Cmd
	var outputs []io.Reader
	for id := range 3 {
		st.Write(t, fmt.Sprint("hdfs:///racing/in", id), fmt.Sprint(id))
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestRacer")
		cmd.Env, cmd.Stdin = append(os.Environ(), fmt.Sprint("RACER=", id)), signal
		stdout, err := cmd.StdoutPipe()
		st.Must(t, errors.Join(err, cmd.Start()))
		_, err = io.CopyN(io.Discard, stdout, int64(len("ready")))
		st.Must(t, err)
		racers, outputs = append(racers, cmd), append(outputs, stdout)
	}
	st.Must(t, errors.Join(signal.Close(), start.Close()))
	var winners string
	for id, cmd := range racers {
		if said, _ := io.ReadAll(outputs[id]); cmd.Wait() == nil {
			winners += fmt.Sprint(id)
		} else if !strings.Contains(string(said), "already exists") {
			t.Errorf("a loser says %s", said)
		}
	}
	st.WantTree(t, "hdfs:///racing/outputs", map[string]string{"out/part-m-00000": "0\t" + winners + "\n", "out/_SUCCESS": ""})
}

func testErasureCoding(t *testing.T, c *miniHDFS) {
	c.order(t, "erasure-code", "/coded")
	_, err := storage.Default().Open(t.Context(), "hdfs:///coded/striped")
	st.WantMessage(t, err, "unsupported operation: erasure coding")
	_, err = commit.BeginFile(t.Context(), storage.Default(), "hdfs:///coded/new", commit.Options{})
	st.WantMessage(t, err, "unsupported operation: erasure coding")
	if left, _ := storage.Default().List(t.Context(), "hdfs:///coded"); len(left) != 1 {
		t.Errorf("the folder holds %v, want only the striped file", left)
	}
}

// TestDyingRun is the process that testKilledRun starts.
func TestDyingRun(t *testing.T) {
	if dir := os.Getenv("DIE_WRITING"); dir != "" {
		st.Stage(t, dir, commit.Fail, map[string]string{"part": "dead"})
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		select {}
	}
}

func testKilledRun(t *testing.T, _ *miniHDFS) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux is a dead holder seen before its lease ends")
	}
	cmd := exec.Command(os.Args[0], "-test.run=TestDyingRun")
	cmd.Env = append(os.Environ(), "DIE_WRITING=hdfs:///killed/out")
	st.WantMessage(t, cmd.Run(), "killed")
	if left := st.Tree(t, "hdfs:///killed"); len(left) != 2 {
		t.Fatalf("the dead run left %v, want a lock and a part", left)
	}
	st.Must(t, st.Stage(t, "hdfs:///killed/out", commit.Fail, nil).Commit(t.Context()))
	st.WantTree(t, "hdfs:///killed", map[string]string{"out/_SUCCESS": ""})
}

func testForeignLease(t *testing.T, c *miniHDFS) {
	conf, err := hadoopconf.Load(c.dir)
	st.Must(t, err)
	other, err := hdfs.New(conf["dfs.namenode.rpc-address.main.nn0"])
	st.Must(t, err)
	_, err = other.Create("/lease")
	st.Must(t, err)
	_, err = fsext.Lock(t.Context(), storage.Default(), "hdfs:///lease")
	st.WantError(t, err, fsext.ErrLocked)

	st.Must(t, other.Close())
	c.order(t, "lease-millis", 0)
	defer c.order(t, "lease-millis", 60_000)
	unlock, err := fsext.Lock(t.Context(), storage.Default(), "hdfs:///lease")
	st.Must(t, err)
	unlock()
}

func testFailover(t *testing.T, c *miniHDFS) {
	data := st.Random(3 << 20)
	out := st.StageFile(t, "hdfs:///failover", commit.Fail, string(data[:1<<20+5]))
	fmt.Fprintln(c.orders, "fail-over")
	for range 50 {
		_, err := storage.Default().Stat(t.Context(), "hdfs:///")
		st.Must(t, err)
	}
	c.answer(t)
	_, err := out.Write(data[1<<20+5:])
	st.Must(t, errors.Join(err, out.Commit(t.Context())))
	wantJavaReads(t, c, "/failover", data)
}

func testServersStop(t *testing.T, c *miniHDFS) {
	ctx, fsys := t.Context(), storage.Default()
	c.order(t, "write-blocks", "/stop/in", 1<<20, "word", 1<<20)
	r, err := fsys.Open(ctx, "hdfs:///stop/in")
	st.Must(t, err)
	_, err = io.CopyN(io.Discard, r, 5)
	st.Must(t, err)
	out := st.StageFile(t, "hdfs:///stop/out", commit.Fail, string(st.Random(200_000)))

	c.order(t, "stop-datanode")
	rest, err := io.ReadAll(r)
	if err != nil || string(rest) != strings.Repeat("word\n", 1<<20-1) {
		t.Errorf("with one replica left, read %d bytes: %v", len(rest), err)
	}
	err = commands.CopyJob(t, "hdfs:///stop/in", "hdfs:///stop/copy", func() { c.order(t, "stop-datanode") })
	st.WantMessage(t, err, "hdfs:///stop/")
	_, err = r.Seek(0, io.SeekStart)
	st.Must(t, err)
	_, err = io.ReadAll(r)
	st.WantMessage(t, err, "read hdfs:///stop/in: at offset 0")
	st.WantMessage(t, out.Commit(ctx), "hdfs:///stop/out")
	if left, _ := fsys.List(ctx, "hdfs:///stop"); len(left) != 1 {
		t.Errorf("the folder holds %v, want only the input", left)
	}

	folder := st.Stage(t, "hdfs:///stop/folder", commit.Fail, nil)
	c.order(t, "stop-namenodes")
	st.WantMessage(t, folder.Commit(ctx), "no available namenodes")
}

func TestKerberos(t *testing.T) {
	c := startHDFS(t, "kerberos")
	t.Setenv("KRB5_CONFIG", filepath.Join(c.dir, "krb5.conf"))
	t.Setenv("KRB5CCNAME", filepath.Join(c.dir, "missing"))
	_, err := storage.Default().Stat(t.Context(), "hdfs:///")
	st.WantMessage(t, err, "run kinit")

	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", filepath.Join(c.dir, "tokens"))
	_, err = storage.Default().Stat(t.Context(), "hdfs:///")
	st.WantMessage(t, err, "HADOOP_TOKEN_FILE_LOCATION are not supported")

	for _, login := range []struct{ user, variable, file string }{
		{"keytab-user", "KRB5_CLIENT_KTNAME", "user.keytab"},
		{"cache-user", "KRB5CCNAME", "user.cache"},
	} {
		t.Run(login.user, func(t *testing.T) {
			t.Setenv(login.variable, "FILE:"+filepath.Join(c.dir, login.file))
			dir, data := "/"+login.user+"/out", st.Random(1<<20+100)
			st.Must(t, st.Stage(t, "hdfs://"+dir, commit.Fail, map[string]string{"part": string(data)}).Commit(t.Context()))
			st.WantTree(t, "hdfs://"+dir, map[string]string{"part": string(data), "_SUCCESS": ""})
			wantJavaReads(t, c, dir+"/part", data)
			if owner := c.order(t, "owner", dir); owner != login.user {
				t.Errorf("the output belongs to %s", owner)
			}
		})
	}
}
