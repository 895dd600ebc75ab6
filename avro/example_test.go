package avro_test

import (
	"context"
	"fmt"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/avro"
	"github.com/marfil/marfil/marfiltest"
)

func ExampleInput() {
	type Visit struct {
		Page    string
		Seconds int64 // an int in the older file
	}
	visits := avro.Input[Visit]("testdata/visits")
	seconds := marfil.Map(visits, func(_ int64, v Visit, out *marfil.Emitter[string, int64]) error {
		out.Emit(v.Page, v.Seconds)
		return nil
	})

	result, err := marfiltest.Run(context.Background(), marfil.Fold(seconds, marfil.Sum), marfil.Options{})
	fmt.Println(result.Records, err)
	// Output: [{/cart 40} {/home 19}] <nil>
}
