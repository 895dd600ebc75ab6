package report

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/marfil/marfil/internal/conf/bytesize"
)

var formats = template.FuncMap{
	"count":    humanize.Comma,
	"size":     size,
	"duration": duration,
	"visible":  visible,
	"percent":  percent[float64],
	"share":    percent[int64],
}

func size(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	return bytesize.Size(n).String()
}

func duration(seconds float64) string {
	switch {
	case seconds == 0:
		return "0"
	case seconds < 1:
		return fmt.Sprintf("%.3g ms", seconds*1000)
	case seconds < 100:
		return fmt.Sprintf("%.3g s", seconds)
	}
	return fmt.Sprintf("%.0f s", seconds)
}

func percent[N int64 | float64](part, whole N) float64 {
	if whole <= 0 {
		return 0
	}
	return math.Round(1e5*float64(part)/float64(whole)) / 1000
}

// visible shortens a long text, and quotes one that would not show as it is.
func visible(text string) string {
	const longest = 300
	more := ""
	if utf8.RuneCountInString(text) > longest {
		text, more = fmt.Sprintf("%.*s", longest, text), "…"
	}
	unprintable := func(r rune) bool { return r == utf8.RuneError || !strconv.IsPrint(r) }
	if text == "" || text != strings.TrimSpace(text) || strings.ContainsFunc(text, unprintable) {
		text = strconv.Quote(text)
	}
	return text + more
}
