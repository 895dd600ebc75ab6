package scaled

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestDecimalsAgreeWithBigNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		precision := 1 + random.IntN(80)
		scale, n := random.IntN(precision+1), new(big.Int)
		for range random.IntN(precision + 2) {
			n.Mul(n, big.NewInt(10)).Add(n, big.NewInt(min(random.Int64N(14), 9)))
		}
		fits := len(n.String()) <= precision
		if random.IntN(2) == 0 {
			n.Neg(n)
		}
		want := new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
		stored := make([]byte, DecimalSize(precision))
		err := PutDecimal(stored, []byte(want), precision, scale)
		if got := string(AppendWideDecimal(nil, stored, scale)); (err == nil) != fits || fits && got != want {
			t.Fatalf("%s as decimal(%d,%d): %s, %v", want, precision, scale, got, err)
		}
	}
}
