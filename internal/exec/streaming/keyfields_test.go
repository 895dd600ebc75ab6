package streaming

import (
	"fmt"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSpans(t *testing.T) {
	for _, c := range []struct{ options, separator, key, want string }{
		{"-k2,2", ".", "11.12.1.2", "12"},
		{"-k2", ".", "11.12.1.2", "12.1.2"},
		{"-k 1,2", ".", "11.12.1.2", "11.12"},
		{"-k1.2,2.1", ".", "11.12.1.2", "1.1"},
		{"-k1,1.5", ".", "11.12.1.2", "11.12"},
		{"-k3,9", ".", "11.12.1.2", "1.2"},
		{"-k3,1", ".", "11.12.1.2", ""},
		{"-k2,2", ".", "a..b", ""},
		{"-k2,2", "::", "a::b::c", "b"},
		{"-k2,2", ".", "a.", "missing"},
		{"-k5", ".", "a.b", "missing"},
	} {
		specs, err := parseKeySpecs(c.options)
		if err != nil {
			t.Fatal(err)
		}
		got, ok := keyFields{c.separator, specs}.span(c.key, specs[0])
		if !ok {
			got = "missing"
		}
		if got != c.want {
			t.Errorf("%s of %q is %q, want %q", c.options, c.key, got, c.want)
		}
	}
}

func TestBadKeySpecsAreRefused(t *testing.T) {
	for _, options := range []string{"-k", "-k0", "-k1.0", "-kx", "-k1,", "-k1,2f", "k1", "-t,", "-k99999999999999999999"} {
		if _, err := parseKeySpecs(options); err == nil {
			t.Errorf("%q was accepted", options)
		}
	}
}

func TestGlobalOrderAppliesToKeysWithoutTheirOwn(t *testing.T) {
	specs, err := parseKeySpecs("-nr -k1,1 -k2,2r")
	if err != nil {
		t.Fatal(err)
	}
	keys := []string{"9 10", "10 1", "9", "9 9"}
	slices.SortFunc(keys, keyFields{" ", specs}.compare)
	if want := []string{"10 1", "9 9", "9 10", "9"}; !slices.Equal(keys, want) {
		t.Errorf("got %q, want %q", keys, want)
	}
}

func TestNumbersCompareByValue(t *testing.T) {
	number := rapid.StringMatching(`-?[0129]{1,25}(\.[0129]{1,3})?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := number.Draw(t, "a"), number.Draw(t, "b")
		var x, y big.Rat
		if _, err := fmt.Sscan(a+" "+b, &x, &y); err != nil {
			t.Fatal(err)
		}
		if got := parseDecimal(a + " kg").compare(parseDecimal(b)); got != x.Cmp(&y) {
			t.Errorf("%s against %s is %d", a, b, got)
		}
	})
}
