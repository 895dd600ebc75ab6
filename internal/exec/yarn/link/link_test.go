package link

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func reply(status byte, fields ...any) []byte {
	body := appendFields(nil, fields...)
	return append(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), status), body...)
}

// scripted returns a link whose JVM sends the given bytes and dies.
func scripted(t testing.TB, replies ...[]byte) *Link {
	l := New(bytes.NewReader(slices.Concat(replies...)), io.Discard)
	t.Cleanup(func() {
		for l.Context().Err() == nil {
			_ = l.Do(context.Background(), Kill)
		}
	})
	return l
}

func TestOpsMatchTheShim(t *testing.T) {
	names := func(file, list, name string) (all []string) {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(name).FindAllStringSubmatch(regexp.MustCompile(list).FindString(string(source)), -1) {
			all = append(all, strings.ToUpper(strings.ReplaceAll(m[1], "_", "")))
		}
		return all
	}
	ours := names("ops.go", `(?s)const \(.*`, `\n\t(?:op)?(\w+)`)
	theirs := names("../shim/Link.java", `enum Op \{[^}]*`, `\b([A-Z_]{2,})\b`)
	if len(ours) != int(Kill)+1 || !slices.Equal(ours, theirs) {
		t.Errorf("Go has %v\nJava has %v", ours, theirs)
	}
}

func TestExceptionsBecomeErrors(t *testing.T) {
	files := FS{scripted(t, reply(2, "File does not exist"))}
	if _, err := files.Stat(t.Context(), "in"); !errors.Is(err, fs.ErrNotExist) || err.Error() != "stat in: File does not exist" {
		t.Errorf("got %v", err)
	}
}

func TestDeadJVMIsNeverTheEndOfAFile(t *testing.T) {
	whole := reply(0, "0123456789")
	for cut := range len(whole) {
		file, err := FS{scripted(t, reply(0, 10, 1), whole[:cut])}.Open(t.Context(), "in")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadAll(file); !errors.Is(err, ErrClosed) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("cut after %d bytes: got %v", cut, err)
		}
	}
}

func TestAbandonedReplyDoesNotAnswerTheNextRequest(t *testing.T) {
	replies, jvm := io.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	l := New(replies, writerFunc(cancel))
	if err := l.Do(ctx, Status); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	go func() {
		_, _ = jvm.Write(slices.Concat(reply(0, "late"), reply(0, "right")))
		_ = jvm.Close()
	}()
	var got string
	if err := l.Call(t.Context(), Get, func(r *Reply) { got = r.Text() }); err != nil || got != "right" {
		t.Errorf("got %q, %v", got, err)
	}
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) { f(); return len(p), nil }

func TestHostsThatHoldMostComeFirst(t *testing.T) {
	files := FS{scripted(t, reply(0, "a", 0, 100, "b", 0, 100, "b", 100, 100, "c", 100, 100))}
	if got, err := files.Hosts(t.Context(), "in", 90, 50); err != nil || !slices.Equal(got, []string{"b", "c", "a"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

// FuzzReplies checks that no bytes from the JVM cause a panic or a hang, and
// that a file which is read without error has the size that was stated.
func FuzzReplies(f *testing.F) {
	f.Add(slices.Concat(reply(0, 5, 1), reply(0, "hello"), reply(0), reply(0, 5, 0, 128),
		reply(0, 2), reply(0, "a", 1, 0, 128, "b", 0, 1, 0), reply(0), reply(0, "node1", 0, 128)))
	f.Add(slices.Concat(reply(2, "missing"), reply(0, 1<<40, 1), []byte{0x7f, 0xff, 0xff, 0xff, 0}))
	f.Fuzz(func(t *testing.T, replies []byte) {
		files := FS{scripted(t, replies)}
		if file, err := files.Open(t.Context(), "in"); err == nil {
			size := file.(*reader).size
			if data, err := io.ReadAll(file); err == nil && int64(len(data)) != size {
				t.Errorf("read %d bytes of %d", len(data), size)
			}
			_ = file.Close()
		}
		_, _ = files.Stat(t.Context(), "in")
		if entries, _ := files.List(t.Context(), "in"); len(entries) > len(replies)/32 {
			t.Errorf("%d entries from %d bytes", len(entries), len(replies))
		}
		_, _ = files.Hosts(t.Context(), "in", 0, 1)
	})
}
