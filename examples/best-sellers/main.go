// Best-sellers joins sales to products, and finds each category's top three.
package main

import (
	"cmp"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/output"
)

// Params are the program's own flags.
type Params struct {
	Products string `required:"true" help:"CSV file of code, name and category"`
}

// Sale is a row of the input.
type Sale struct {
	Product string
	Cents   int64
}

// Product is a row of the file of products.
type Product struct{ Code, Name, Category string }

// Revenue is what one product has brought in.
type Revenue struct {
	Name  string
	Cents int64
}

func main() { marfil.Main("best-sellers", build) }

func build(args marfil.Args, params Params) (marfil.Job, error) {
	sales := marfil.MapEach(input.CSV[Sale](args.In...), func(_ int64, s Sale) (string, int64) { return s.Product, s.Cents })
	products := marfil.MapEach(input.CSV[Product](params.Products), func(_ int64, p Product) (string, Product) { return p.Code, p })
	revenues := marfil.LeftJoin(marfil.Fold(sales, marfil.Sum), products, func(code string, cents int64, p *Product, out *marfil.Emitter[string, Revenue]) error {
		if p == nil {
			p = &Product{Name: code, Category: "unknown"}
		}
		out.Emit(p.Category, Revenue{p.Name, cents})
		return nil
	})
	best := marfil.Top(revenues, 3, func(a, b Revenue) int { return cmp.Compare(a.Cents, b.Cents) })
	return marfil.Write(best, output.Text(args.Out)), nil
}
