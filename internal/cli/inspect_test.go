package cli_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/cli"
	"github.com/marfil/marfil/internal/testing/faultfs"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
)

// inspector runs commands in this process.
type inspector struct{ *testing.T }

func (t inspector) check(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t inspector) read(path string) []byte {
	data, err := os.ReadFile(path)
	t.check(err)
	return data
}

func (t inspector) runOn(fsys storage.FileSystem, args ...string) (status int, printed string) {
	var out strings.Builder
	app := cli.App{FS: fsys, Stdout: &out, Stderr: &out}
	return app.Run(t.Context(), args), out.String()
}

// expect demands an exit status, and a text on stdout or stderr.
func (t inspector) expect(wantStatus int, want string, args ...string) string {
	t.Helper()
	status, printed := t.runOn(storage.Default(), args...)
	if status != wantStatus || !strings.Contains(printed, want) {
		t.Errorf("%v: status %d and\n%s\nwant %d and %q", args, status, printed, wantStatus, want)
	}
	return printed
}

func TestInfoAndVerifyOnVectors(tt *testing.T) {
	t := inspector{tt}
	paths, _ := filepath.Glob(testenv.Vectors(t, "seq", "*.seq"))
	for _, path := range paths {
		var got, want map[string]any
		t.check(json.Unmarshal([]byte(t.expect(0, "", "info", "--json", path)), &got))
		t.check(json.Unmarshal(t.read(strings.TrimSuffix(path, "seq")+"json"), &want))
		for _, field := range strings.Fields("version key_class value_class compression codec_class metadata records sync_hex header_length sync_offsets") {
			if value, ok := got[field]; !ok || !reflect.DeepEqual(value, want[field]) {
				t.Errorf("%s: %s is %v, want %v", path, field, value, want[field])
			}
		}
	}
	if printed := t.expect(0, "", "verify", testenv.Vectors(t, "seq", "*.seq")); strings.Count(printed, ": ok, ") != len(paths) || len(paths) < 100 {
		t.Errorf("verifying %d files printed\n%s", len(paths), printed)
	}
}

func TestVerifyAndRecoverPublicFiles(tt *testing.T) {
	t := inspector{tt}
	entries, err := os.ReadDir(testenv.PublicFiles(t))
	t.check(err)
	saved := map[string]string{"damaged-flume-events.seq": "3 records", "damaged-hive-kv1.seq": "5 records"}
	for _, entry := range entries {
		switch path := testenv.PublicFiles(t, entry.Name()); {
		case saved[entry.Name()] != "":
			out := filepath.Join(t.TempDir(), "out")
			t.expect(1, "truncated", "verify", path)
			t.expect(0, "lost bytes", "recover", path, out)
			t.expect(0, saved[entry.Name()], "verify", out)
		case strings.HasSuffix(path, ".rc"):
			t.expect(0, ": ok", "verify", path)
		case strings.HasSuffix(path, ".map"):
			t.expect(0, "index matches", "verify", path)
		case strings.HasSuffix(path, ".seq"):
			t.expect(0, ": ok", "verify", path)
		}
	}
}

func TestVerifyChecksums(tt *testing.T) {
	t := inspector{tt}
	data := t.read(testenv.Vectors(t, "seq", "codec-none.seq"))
	sums := []byte("crc\x00\x00\x00\x02\x00")
	for chunk := range slices.Chunk(data, 512) {
		sums = binary.BigEndian.AppendUint32(sums, crc32.ChecksumIEEE(chunk))
	}
	changed := slices.Clone(data)
	changed[bytes.LastIndex(changed, []byte("luna"))] = 'd'
	dir := t.TempDir()
	for _, c := range []struct {
		data, sums []byte
		status     int
		want       string
	}{
		{data, sums, 0, ".crc matches"},
		{changed, sums, 1, "do not match their checksum"},
		{data, sums[:len(sums)-2], 1, "the checksums end before the file does"},
		{data, append(slices.Clone(sums), 1, 2, 3, 4), 1, "the file ends before its checksums do"},
		{data, []byte("crc\x00\x7f\xff\xff\xff"), 1, "checksum file is damaged"},
	} {
		t.check(errors.Join(os.WriteFile(filepath.Join(dir, "f"), c.data, 0o666), os.WriteFile(filepath.Join(dir, ".f.crc"), c.sums, 0o666)))
		t.expect(c.status, c.want, "verify", dir)
	}
}

func TestVerifyAndRecoverIndex(tt *testing.T) {
	t := inspector{tt}
	for want, index := range map[string][][2]int64{
		"it has no entries":         {},
		"entry 1 points to offset":  {{-27, 85}},
		"entry 2 points to offset ": {{-30, 85}, {354, 1 << 20}},
	} {
		dir, out := t.TempDir(), filepath.Join(t.TempDir(), "out")
		t.check(os.WriteFile(filepath.Join(dir, "data"), t.read(testenv.Vectors(t, "seq", "mapfile", "data")), 0o666))
		t.expect(1, "index: it is missing", "verify", dir)
		w, err := seqfile.Create[int32, int64](t.Context(), filepath.Join(dir, "index"), seqfile.WriterOptions{})
		t.check(err)
		for _, entry := range index {
			t.check(w.Write(int32(entry[0]), entry[1]))
		}
		t.check(w.Close())
		t.expect(1, want, "verify", dir)
		t.expect(0, "saved 300 records", "recover", dir, out)
		t.expect(0, "300 records, index matches", "verify", out)
	}
}

// After any fault and a power loss, OUT is whole or absent, and a second run works.
func TestRecoverFaultSweep(tt *testing.T) {
	t := inspector{tt}
	data := t.read(testenv.Vectors(t, "seq", "mapfile", "data"))
	data = data[:len(data)-3]
	injected := 0
	for _, in := range []string{"in/data", "in"} {
		for _, mode := range []faultfs.Mode{faultfs.Once, faultfs.Persistent, faultfs.Short, faultfs.LostReply, faultfs.FullDisk} {
			for at, reached := 0, true; reached; at++ {
				root := t.TempDir()
				source, out := filepath.Join(root, "in", "data"), filepath.Join(root, "out")
				t.check(errors.Join(os.Mkdir(filepath.Dir(source), 0o777), os.WriteFile(source, data, 0o666)))
				fsys, err := faultfs.New(root, faultfs.Fault{At: at, Mode: mode})
				t.check(err)
				status, printed := t.runOn(fsys, "recover", filepath.Join(root, in), out)
				t.check(fsys.Close())
				if reached = fsys.Reached(); fsys.Struck() != "" {
					injected++
				}
				t.check(fsys.PowerLoss(rand.New(rand.NewPCG(uint64(at), 0))))
				if _, err := os.Stat(out); errors.Is(err, fs.ErrNotExist) && status != 0 {
					t.expect(0, "saved 299 records", "recover", "--no-fsync", filepath.Join(root, in), out)
				}
				if t.expect(0, "ok, 299 records", "verify", out); t.Failed() || !bytes.Equal(t.read(source), data) {
					t.Fatalf("%s at %s: status %d and %s", mode, fsys.Struck(), status, printed)
				}
			}
		}
	}
	t.Logf("%d faults injected", injected)
}
