package cli_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/cli"
	"github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/parquet"
	"github.com/marfil/marfil/storage"
)

// meddlingFS changes a file once, when a reader has got past its start.
type meddlingFS struct {
	storage.FileSystem
	meddle func()
}

type meddledFile struct {
	io.ReadSeekCloser
	meddle func()
	read   int
}

func (m meddlingFS) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	file, err := m.FileSystem.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return &meddledFile{ReadSeekCloser: file, meddle: m.meddle}, nil
}

func (f *meddledFile) Read(p []byte) (int, error) {
	if f.read > 2<<20 {
		f.meddle()
	}
	n, err := f.ReadSeekCloser.Read(p)
	f.read += n
	return n, err
}

func TestAnInputThatIsCutWhileItIsRead(t *testing.T) {
	for name, line := range map[string]string{"in.csv": "%07d,abcdefg\n", "in.jsonl": `{"n":"%07d"}` + "\n"} {
		path := filepath.Join(t.TempDir(), name)
		var text strings.Builder
		for n := range 400_000 {
			fmt.Fprintf(&text, line, n)
		}
		for _, command := range []string{"convert --output-format csv IN -", "cat --format csv IN"} {
			storagetest.Must(t, os.WriteFile(path, []byte(text.String()), 0o666))
			cut := sync.OnceFunc(func() { _ = os.Truncate(path, 16*300_000) }) // between lines
			var messages strings.Builder
			app := cli.App{FS: meddlingFS{storage.Default(), cut}, Stdout: io.Discard, Stderr: &messages}
			args := append(strings.Fields(strings.Replace(command, "IN", path, 1)), "--no-header", "--values-only", "--value-schema", "n:text")
			if status := app.Run(t.Context(), args); status != 1 || !strings.Contains(messages.String(), name) {
				t.Errorf("%s of %s: status %d, %q", command, name, status, &messages)
			}
		}
	}
}

func TestSqoopsDaysFollowTheSourceZone(t *testing.T) {
	dir := t.TempDir()
	source, stored := filepath.Join(dir, "in.jsonl"), filepath.Join(dir, "in.seq")
	storagetest.Must(t, os.WriteFile(source, []byte(`{"day":"2024-01-14T11:00:00Z","at":"1969-12-31T20:30:00Z"}`), 0o666))
	convert(t, "--values-only", "--value-schema", "day:nullable(date),at:time", source, stored)
	for _, c := range []struct{ flags, want, warning string }{
		{"--output-format csv --source-zone Pacific/Auckland", "day,at\n2024-01-15,08:30:00\n", ""},
		{"--output-format jsonl --source-zone Pacific/Pago_Pago", `{"day":"2024-01-14","at":"09:30:00"}` + "\n", ""},
		{"--output-format csv", "day,at\n2024-01-14,20:30:00\n", "--source-zone"},
	} {
		got, warning := run(t, 0, append(strings.Fields("convert --values-only "+c.flags), stored, "-")...)
		if got != c.want || (warning == "") != (c.warning == "") || !strings.Contains(warning, c.warning) {
			t.Errorf("%s gives %q and %q, want %q and %q", c.flags, got, warning, c.want, c.warning)
		}
	}
}

func TestAJobsFieldsTakePartitionFolders(t *testing.T) {
	dir := t.TempDir()
	source := filepath.Join(dir, "in.csv")
	storagetest.Must(t, os.WriteFile(source, []byte("id,unread\n7,x\n"), 0o666))
	for _, folder := range []string{"year=2023/shop=a%3Db", "year=2024/shop=__HIVE_DEFAULT_PARTITION__"} {
		convert(t, source, filepath.Join(dir, "sales", folder, "0.parquet"))
	}
	type sale struct {
		ID, Year    int32
		Shop, Later *string
	}
	runJob(t, marfil.Write(parquet.Input[sale](filepath.Join(dir, "sales")), output.Seq(filepath.Join(dir, "out"))))
	got, _ := run(t, 0, "cat", "--format", "csv", "--values-only", filepath.Join(dir, "out"))
	wantSame(t, "the job's output", got, "ID,Year,Shop,Later\n7,2023,a=b,\n7,2024,,\n")
}

func TestAColumnThatAFileLacksIsNull(t *testing.T) {
	dir := t.TempDir()
	older, newer := filepath.Join(dir, "older.parquet"), filepath.Join(dir, "newer.parquet")
	for path, c := range map[string][2]string{older: {"id:i32,gone:bool", `{"id":1,"gone":true}`}, newer: {"count:i32,id:i64", `{"count":5,"id":2}`}} {
		storagetest.Must(t, os.WriteFile(path+".jsonl", []byte(c[1]), 0o666))
		convert(t, "--no-schema", "--values-only", "--value-schema", c[0], path+".jsonl", path)
	}
	wantSame(t, "the merge", convert(t, "--output-format", "csv", older, newer, "-"), "id,gone,count\n1,true,\n2,,5\n")
	wantSame(t, "the merge backwards", convert(t, "--output-format", "csv", newer, older, "-"), "count,id,gone\n5,2,\n,1,true\n")
}
