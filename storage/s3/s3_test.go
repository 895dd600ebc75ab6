package s3

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/fsext"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/testing/storagetest/commands"
	"github.com/marfil/marfil/storage"
)

func TestRealServer(t *testing.T) {
	s := startServer(t)
	st.Run(t, "s3a://data/common", firstPartSize+777)
	for _, step := range []struct {
		name string
		run  func(*testing.T, *server)
	}{
		{"commands", func(t *testing.T, _ *server) { commands.Run(t, "s3://data/commands") }},
		{"refusals", testRefusals},
		{"paging", testPaging},
		{"passing faults", testPassingFaults},
		{"dead runs", testDeadRuns},
		{"replacing race", testReplacingRace},
		{"claims", testClaims},
		{"changing object", testChangingObject},
		{"scattered reads", testScatteredReads},
		{"server stops", testServerStops}, // last, as it ends the server
	} {
		s.wantUploads(t, 0)
		t.Run(step.name, func(t *testing.T) { step.run(t, s) })
	}
}

func testRefusals(t *testing.T, _ *server) {
	_, err := storage.Default().Stat(t.Context(), "s3://missing/a")
	st.WantMessage(t, err, `there is no bucket "missing"`)
	t.Setenv("AWS_ACCESS_KEY_ID", "wrong")
	_, err = storage.Default().Stat(t.Context(), "s3://data/a")
	st.WantError(t, err, fs.ErrPermission)
}

func testPaging(t *testing.T, s *server) {
	const count = 1050 // a page holds 1000
	var puts errgroup.Group
	puts.SetLimit(8)
	for i := range count {
		puts.Go(func() error {
			_, err := s.direct.PutObject(t.Context(), &s3.PutObjectInput{Bucket: aws.String("data"), Key: aws.String(fmt.Sprintf("many/%04d", i))})
			return err
		})
	}
	st.Must(t, puts.Wait())
	files, err := storage.Default().List(t.Context(), "s3://data/many")
	if err != nil || len(files) != count || files[count-1].Path != "s3://data/many/1049" {
		t.Fatalf("listed %d files: %v", len(files), err)
	}
	st.Must(t, st.Stage(t, "s3://data/many", commit.Replace, nil).Commit(t.Context()))
	st.WantTree(t, "s3://data/many", map[string]string{"_SUCCESS": ""})
}

// cutter breaks the connection after a number of bytes.
type cutter struct {
	http.ResponseWriter
	left int
}

func (c *cutter) Write(p []byte) (int, error) {
	if c.left -= len(p); c.left < 0 {
		panic(http.ErrAbortHandler)
	}
	return c.ResponseWriter.Write(p)
}

// testPassingFaults throttles the first try of each request, loses the reply to
// the second, and cuts every long download.
func testPassingFaults(t *testing.T, s *server) {
	var lostReplies atomic.Int32
	mend := s.misbehave(t, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		switch try := r.Header.Get("Amz-Sdk-Request"); {
		case strings.Contains(try, "attempt=1"):
			_, _ = io.Copy(io.Discard, r.Body)
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
		case strings.Contains(try, "attempt=2"):
			lostReplies.Add(1)
			pass.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		default:
			pass.ServeHTTP(&cutter{w, 300_000}, r)
		}
	})
	data := string(st.Random(1 << 20))
	st.Must(t, st.Stage(t, "s3://data/flaky/out", commit.Fail, map[string]string{"part": data}).Commit(t.Context()))
	st.Must(t, st.StageFile(t, "s3://data/flaky/file", commit.Fail, "text").Commit(t.Context()))
	st.WantTree(t, "s3://data/flaky", map[string]string{"out/part": data, "out/_SUCCESS": "", "file": "text"})
	mend()
	if lostReplies.Load() == 0 {
		t.Error("no reply was lost")
	}
}

// testDeadRuns cuts a run off at each request of its commit, and runs it again.
func testDeadRuns(t *testing.T, s *server) {
	beat /= 10
	defer func() { beat *= 10 }()
	for _, policy := range []commit.Policy{commit.Skip, commit.Replace} {
		for allowed, done := int32(0), false; !done; allowed++ {
			dir := fmt.Sprint("s3://data/dead/", policy, allowed)
			if policy == commit.Replace {
				st.Must(t, st.Stage(t, dir, policy, map[string]string{"a": "old", "c": "old"}).Commit(t.Context()))
			}
			files := map[string]string{"a": "1", "b": "2"}
			dying := st.Stage(t, dir, policy, files)
			var requests atomic.Int32
			mend := s.misbehave(t, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
				if requests.Add(1) > allowed {
					panic(http.ErrAbortHandler)
				}
				pass.ServeHTTP(w, r)
			})
			_ = dying.Commit(t.Context())
			mend()
			done = requests.Load() <= allowed

			left := st.Tree(t, dir)
			_, finished := left["_SUCCESS"]
			if got := left["a"] + left["b"] + left["c"]; finished && got != "12" && got != "oldold" {
				t.Fatalf("%s is marked as finished, but holds %q", dir, left)
			}
			if finished && policy == commit.Skip {
				_, err := commit.BeginDir(t.Context(), storage.Default(), dir, commit.Options{IfExists: policy})
				st.WantError(t, err, commit.ErrFinished)
			} else {
				st.Must(t, st.Stage(t, dir, policy, files).Commit(t.Context()))
			}
			st.WantTree(t, dir, map[string]string{"a": "1", "b": "2", "_SUCCESS": ""})
			s.wantUploads(t, 0)
		}
	}
}

func testReplacingRace(t *testing.T, s *server) {
	neighbour := st.Stage(t, "s3://data/replaced/out2", commit.Fail, map[string]string{"a": "neighbour"})
	loser := st.Stage(t, "s3://data/replaced/out", commit.Replace, map[string]string{"a": "loser"})
	winner := st.Stage(t, "s3://data/replaced/out", commit.Replace, map[string]string{"a": "winner"})
	s.wantUploads(t, 3)
	st.Must(t, winner.Commit(t.Context()))
	st.WantMessage(t, loser.Commit(t.Context()), "another run")
	st.Must(t, neighbour.Commit(t.Context()))
	st.WantTree(t, "s3://data/replaced", map[string]string{"out/a": "winner", "out/_SUCCESS": "", "out2/a": "neighbour", "out2/_SUCCESS": ""})
}

func testClaims(t *testing.T, _ *server) {
	const path = "s3://data/claim"
	store := fsext.StoreOf(storage.Default(), path)
	stop, _, err := store.Claim(t.Context(), path)
	st.Must(t, err)
	_, _, err = store.Claim(t.Context(), path)
	st.WantError(t, err, fsext.ErrLocked)
	stop()

	var heirs atomic.Int32
	var claiming sync.WaitGroup
	for range 3 {
		claiming.Go(func() {
			if stop, tookOver, err := store.Claim(t.Context(), path); err == nil && tookOver {
				heirs.Add(1)
				t.Cleanup(stop)
			}
		})
	}
	if claiming.Wait(); heirs.Load() != 1 {
		t.Errorf("%d runs took over the dead claim, want one", heirs.Load())
	}
}

func testChangingObject(t *testing.T, _ *server) {
	st.Write(t, "s3://data/changing", "first")
	r, err := storage.Default().Open(t.Context(), "s3://data/changing")
	st.Must(t, err)
	st.Must(t, st.StageFile(t, "s3://data/changing", commit.Replace, "other").Commit(t.Context()))
	_, err = io.ReadAll(r)
	st.WantMessage(t, err, "changed while it was being read")
}

func testScatteredReads(t *testing.T, s *server) {
	const columns, pages, pageSize = 6, 20, 50_000
	data := st.Random(columns * pages * pageSize)
	st.Write(t, "s3n://data/scattered", string(data))
	var requests atomic.Int32
	s.misbehave(t, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		requests.Add(1)
		pass.ServeHTTP(w, r)
	})
	r, err := storage.Default().Open(t.Context(), "s3n://data/scattered")
	st.Must(t, err)
	got := make([]byte, len(data))
	for i := range columns * pages {
		offset := (i%columns*pages + i/columns) * pageSize
		_, err := r.Seek(int64(offset), io.SeekStart)
		st.Must(t, err)
		_, err = io.ReadFull(r, got[offset:offset+pageSize])
		st.Must(t, err)
	}
	if st.Must(t, r.Close()); string(got) != string(data) || requests.Load() > 10 {
		t.Errorf("made %d requests for 6 MB; the bytes are right: %v", requests.Load(), string(got) == string(data))
	}
}

func testServerStops(t *testing.T, s *server) {
	st.Write(t, "s3://data/stop/in", strings.Repeat("word\n", 8<<20))
	r, err := storage.Default().Open(t.Context(), "s3://data/stop/in")
	st.Must(t, err)
	_, err = io.CopyN(io.Discard, r, 5)
	st.Must(t, err)
	out := st.Stage(t, "s3://data/stop/out", commit.Fail, map[string]string{"part": "staged"})
	st.WantTree(t, "s3://data/stop/out", nil)

	// Only a server that comes back can show that nothing was published.
	var mend func()
	err = commands.CopyJob(t, "s3://data/stop/in", "s3://data/stop/copy", func() {
		mend = s.misbehave(t, func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	})
	st.WantMessage(t, err, "s3://data/stop/")
	mend()
	st.WantTree(t, "s3://data/stop/copy", nil)

	st.WantMessage(t, commands.CopyJob(t, "s3://data/stop/in", "s3://data/stop/copy", s.stop), "s3://data/stop/")
	_, err = io.Copy(io.Discard, r)
	st.WantMessage(t, err, "read s3://data/stop/in")
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("%v passes for the end of the file", err)
	}
	st.WantMessage(t, out.Commit(t.Context()), "commit s3://data/stop/out")
}
