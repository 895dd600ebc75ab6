package hive_test

import (
	"context"
	"fmt"
	"time"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/hive"
	"github.com/marfil/marfil/marfiltest"
)

func Example() {
	type Order struct {
		Store  string
		Amount *float64
		Day    time.Time
	}
	orders := hive.Input[Order](hive.Table{DDL: "testdata/shop.sql"}, "testdata/shop.db/orders")
	takings := marfil.Map(orders, func(_ int64, o Order, out *marfil.Emitter[string, float64]) error {
		if o.Amount != nil {
			out.Emit(o.Store+o.Day.Format(" Jan 2"), *o.Amount)
		}
		return nil
	})

	result, err := marfiltest.Run(context.Background(), marfil.Fold(takings, marfil.Sum), marfil.Options{})
	fmt.Println(result.Records, err)
	// Output: [{north Jan 30 2.5} {north Jan 31 4}] <nil>
}

func ExampleInput() {
	type Order struct {
		Placed time.Time
		Tags   []string
	}
	orders := hive.Input[Order](hive.Table{Name: "orders"}, "testdata/shop.db/orders/day=2024-01-30")
	tagged := marfil.Map(orders, func(_ int64, o Order, out *marfil.Emitter[string, int]) error {
		out.Emit(o.Placed.Format("15:04:05.999999999"), len(o.Tags))
		return nil
	})

	// The property is what --ddl sets.
	options := marfil.Options{Properties: map[string]string{"marfil.hive.ddl": "testdata/shop.sql"}}
	result, err := marfiltest.Run(context.Background(), tagged, options)
	fmt.Println(result.Records, err)
	// Output: [{09:00:00.123456789 2} {10:00:00 0}] <nil>
}

func ExampleRCFile() {
	type Move struct{ Col1 string }
	cells := marfil.Map(hive.RCFile[Move]("testdata/moves.rc"), func(_ int64, m Move, out *marfil.Emitter[string, int]) error {
		out.Emit(m.Col1, 1)
		return nil
	})

	result, err := marfiltest.Run(context.Background(), marfil.Fold(cells, marfil.Sum), marfil.Options{})
	fmt.Println(result.Records, err)
	// Output: [{\N 21} {false 58} {true 52}] <nil>
}
