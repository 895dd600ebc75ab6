package orc_test

import (
	"context"
	"fmt"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/marfiltest"
	"github.com/marfil/marfil/orc"
)

func ExampleInput() {
	type Order struct {
		Shop  string
		Cents *int64 // nil for NULL
	}
	orders := orc.Input[Order]("testdata/orders.orc")
	takings := marfil.Map(orders, func(_ int64, o Order, out *marfil.Emitter[string, int64]) error {
		if o.Cents != nil {
			out.Emit(o.Shop, *o.Cents)
		}
		return nil
	})

	result, err := marfiltest.Run(context.Background(), marfil.Fold(takings, marfil.Sum), marfil.Options{})
	fmt.Println(result.Records, err)
	// Output: [{north 1250} {south 300}] <nil>
}
