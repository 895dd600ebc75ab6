package parquet_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/marfiltest"
	"github.com/marfil/marfil/parquet"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // Only a temporary folder.

	type Order struct {
		City  string
		Cents int64
		Note  *string
	}
	type row = marfiltest.Record[int64, Order]
	orders := marfiltest.Records(
		row{Key: 1, Value: Order{City: "Oslo", Cents: 2800}},
		row{Key: 2, Value: Order{City: "Lisbon", Cents: 900, Note: new("fragile")}},
		row{Key: 3, Value: Order{City: "Lisbon", Cents: 1500}},
	)
	folder := filepath.Join(dir, "orders")
	if _, err := marfil.Run(context.Background(), marfil.Write(orders, parquet.Output(folder)), marfil.Options{}); err != nil {
		log.Fatal(err)
	}

	type Sale struct {
		City  string
		Cents int64
	}
	sales := marfil.Map(parquet.Input[Sale](folder), func(_ int64, s Sale, out *marfil.Emitter[string, int64]) error {
		out.Emit(s.City, s.Cents)
		return nil
	})
	totals, err := marfiltest.Run(context.Background(), marfil.Fold(sales, marfil.Sum), marfil.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(totals.Records)
	// Output: [{Lisbon 2400} {Oslo 2800}]
}
