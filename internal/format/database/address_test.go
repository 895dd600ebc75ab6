package database_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/testing/dbtest"
	"github.com/marfil/marfil/output"
)

func TestAddressesPrintNoPassword(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://ann:hunter2@db:5432/shop?sslmode=require": "postgres://ann@db:5432/shop",
		"jdbc:postgresql://db/shop?user=ann&password=hunter2": "postgres://db/shop",
		"MariaDB://ann:hun@ter2@db/shop":                      "mysql://ann@db/shop",
		"sqlite:///var/shop.db?_auth_pass=hunter2":            "sqlite:/var/shop.db",
		"postgres://ann:hunter2/x@db/shop":                    "not of the form",
		"postgres://ann:22/hunter2@db/shop":                   "not of the form",
		"mysql://ann:22?hunter2@db/shop":                      "not of the form",
		"mysql://ann:22#hunter2@db/shop":                      "not of the form",
		"mysql://ann:hunter2%@db/shop":                        "not of the form",
		"mysql:ann:hunter2@tcp(db)/shop":                      "not of the form",
		"host=db password=hunter2":                            "starts with sqlite:",
		"sqlite::memory:":                                     "names a file",
	} {
		address, err := database.Parse(url)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%v %+[1]v %#[1]v", address)
		}
		if database.IsURL(url) {
			got += database.Redact(url)
		}
		if !strings.Contains(got, want) || strings.Contains(got, "ter2") {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}

func testPassword(t *testing.T, db *dbtest.DB) {
	if db.Kind == dbtest.SQLite {
		return
	}
	db.Run(t, "CREATE TABLE private (id INTEGER PRIMARY KEY)", "INSERT INTO private VALUES (1), (2)")
	splits, err := input.With(input.Table[id](db.URL, "private"), input.Ranges(2)).Splits(t.Context(), jobEnv(t))
	must(t, err)
	seen := []string{fmt.Sprintf("%s %s", splits[0].Path, splits[0].Data)}
	for _, url := range []string{
		strings.Replace(db.URL, "s3cr", "s3cr-wrong", 1), db.URL + "-absent",
		db.URL + "?password=s3cr-wrong", db.URL + "?password=s3cr&sslmode=odd&timeout=odd",
	} {
		_, err := input.Table[id](url, "private").Splits(t.Context(), jobEnv(t))
		wantError(t, err, "tester@127.0.0.1")
		seen = append(seen, fmt.Sprint(err), fmt.Sprint(writeAll(t, output.Table(url, "private"), id{})))
	}
	for _, text := range seen {
		if strings.Contains(text, "s3cr") {
			t.Errorf("the password shows in %q", text)
		}
	}
}

func TestSQLiteFileIsMadeOnlyByACommit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "100% new#.db")
	_, err := input.Table[id]("sqlite:"+path, "t").Splits(t.Context(), jobEnv(t))
	wantError(t, err, "100% new#.db")
	j, err := setUp[id](t, output.Table("sqlite:"+path, "t"))
	must(t, err)
	must(t, j.write("a", id{1}))
	if _, err := os.Stat(path); err == nil {
		t.Error("the file exists before the commit")
	}
	must(t, j.commit("a"))
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || entries[0].Name() != "100% new#.db" {
		t.Errorf("the folder holds %v", entries)
	}
}
