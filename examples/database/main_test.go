package main

import (
	"os"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/testing/dbtest"
)

func TestSample(t *testing.T) {
	script, err := os.ReadFile("sample.sql")
	if err != nil {
		t.Fatal(err)
	}
	db := dbtest.New(t, dbtest.SQLite)
	db.Run(t, string(script))
	// The second run reads the file that it writes, and replaces the first one's rows.
	for _, in := range []string{"sqlite:sample.db", db.URL} {
		var messages strings.Builder
		if status := marfil.Exec(t.Context(), "database", []string{in, db.URL}, &messages, &messages, build); status != 0 {
			t.Fatalf("exit status %d: %s", status, &messages)
		}
		db.Want(t, "SELECT city, month, cents FROM sales",
			"Lisbon|2024-01|1700;Lisbon|2024-02|700;Oslo|2024-01|800;Oslo|2024-02|2000;unknown|2024-02|3000")
	}
}
