package bytesize

import "testing"

func TestSet(t *testing.T) {
	for text, want := range map[string]Size{
		"4096": 4096, "64k": 64 << 10, "256MiB": 256 << 20, " 1.5 gib": 3 << 29, "2MB": 2e6, "7B": 7,
		"": 0, "0": 0, "-1k": 0, "1,5G": 0, "MiB": 0, "3kk": 0, "NaN": 0, "1e30": 0,
	} {
		var got Size
		if err := got.Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestString(t *testing.T) {
	for size, want := range map[Size]string{10: "10", 1536: "1.5KiB", 256 << 20: "256MiB"} {
		if got := size.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
