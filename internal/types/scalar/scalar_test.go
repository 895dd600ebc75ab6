package scalar

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

// forms returns text with no room after it, and with digits there.
func forms(text string) [][]byte {
	return [][]byte{[]byte(text)[:len(text):len(text)], []byte(text + "7.7777777")[:len(text)]}
}

func damage(random *rand.Rand, text string) string {
	at := random.IntN(len(text))
	return text[:at] + string("0123456789-+.:e_ TZ/\xb0"[random.IntN(21)]) + text[at+random.IntN(2):]
}

func TestNumbersAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		n := int64(random.Uint64()) >> random.IntN(64)
		whole := strconv.FormatInt(n, 10)
		if got := string(AppendInt(nil, n)); got != whole {
			t.Fatalf("%d is written %s", n, got)
		}
		f := float64(n) / math.Pow10(random.IntN(12))
		for _, size := range []int{32, 64} {
			want := strconv.FormatFloat(f, 'f', -1, size)
			if !strings.Contains(want, ".") {
				want += ".0"
			}
			if got := string(AppendFloat(nil, f, size)); got != want && !strings.Contains(got, "e") {
				t.Fatalf("%s is written %s", want, got)
			}
			checkNumber(t, want, size, true)
			checkNumber(t, damage(random, want), size, false)
		}
		checkNumber(t, whole, 64, true)
		checkNumber(t, damage(random, whole), 64, false)
	}
}

func checkNumber(t *testing.T, text string, size int, plain bool) {
	t.Helper()
	n, intErr := strconv.ParseInt(text, 10, 64)
	f, floatErr := strconv.ParseFloat(text, size)
	for _, form := range forms(text) {
		if got, ok := ParseInt(form); ok && (intErr != nil || got != n) || !ok && plain && intErr == nil {
			t.Fatalf("%q as a whole number: %d, %v", text, got, ok)
		}
		if got, ok := ParseFloat(form, size); ok && (floatErr != nil || math.Float64bits(got) != math.Float64bits(f)) || !ok && plain {
			t.Fatalf("%q as a float: %v, %v", text, got, ok)
		}
	}
}

func TestTimesAgreeWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50_000 {
		nanos := random.Int64N(1e9)
		at := time.Unix(random.Int64N(315_000_000_000)-62_100_000_000, nanos-nanos%int64(powersOfTen[random.IntN(10)])).UTC()
		text := string(AppendClock(append(AppendDate(nil, at.Unix()), 'T'), at.Unix(), int32(at.Nanosecond()))) + "Z"
		if text != at.Format(time.RFC3339Nano) {
			t.Fatalf("%v is written %s", at, text)
		}
		text = at.In(time.FixedZone("", 1800*(random.IntN(9)-4))).Format(time.RFC3339Nano)
		if seconds, nanos, ok := ParseTime([]byte(text)); !ok || !time.Unix(seconds, int64(nanos)).Equal(at) {
			t.Fatalf("%s is read as %d, %d, %v", text, seconds, nanos, ok)
		}
		text = strings.Replace(damage(random, text), " ", "T", 1)
		seconds, fraction, ok := ParseTime([]byte(text))
		for _, zone := range []string{"Z07:00", "Z07", ""} {
			want, err := time.Parse("2006-01-02T15:04:05"+zone, text)
			ok = ok && (err != nil || !want.Equal(time.Unix(seconds, int64(fraction))))
		}
		if ok {
			t.Fatalf("%s is read as %d, %d", text, seconds, fraction)
		}
	}
}

func TestIsDecimal(t *testing.T) {
	for text, want := range map[string]bool{
		"0": true, "-12.50": true, "0.001": true, "123456789012.5": true,
		"": false, "-0.0": false, "012": false, ".5": false, "5.": false, "1e3": false, "+1": false, "1.2.3": false,
	} {
		for _, form := range forms(text) {
			if IsDecimal(form) != want {
				t.Errorf("%q: not %v", text, want)
			}
		}
	}
}
