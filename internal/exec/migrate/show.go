package migrate

import (
	"cmp"
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// size spells a number of bytes for people.
func size(bytes int64) string {
	n, unit := float64(bytes), -1
	for ; n >= 1024; n /= 1024 {
		unit++
	}
	if unit < 0 {
		return fmt.Sprint(bytes, " B")
	}
	return fmt.Sprintf("%.1f %ciB", n, "KMGTPE"[unit])
}

// printable keeps a name or a message from driving the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

// Classes returns the short names of the key's class and the value's, if the files name them.
func (t *TableReport) Classes() string {
	if t.ValueClass == "" {
		return ""
	}
	short := func(class string) string { return strings.TrimPrefix(class, "org.apache.hadoop.io.") }
	return short(t.KeyClass) + ", " + short(t.ValueClass)
}

// Summary says in a line what has happened.
func (r *Report) Summary() string {
	c := r.Total
	var outcome string
	switch r.Mode {
	case "dry-run":
		outcome = fmt.Sprintf("%d to move, %d moved already, %d passed over, %d cannot be read", c.Pending, c.Files-c.Pending-c.Failed, c.PassedOver, c.Failed)
	case "check":
		if outcome = plural(int64(len(r.Problems)), "problem"); r.OK {
			outcome = "the copy agrees with the source"
		}
	default:
		outcome = fmt.Sprintf("%d moved, %d moved already, %d passed over, %d failed", c.MovedNow, c.Files-c.MovedNow-c.Failed, c.PassedOver, c.Failed)
	}
	return fmt.Sprintf("%s, %s: %s", plural(int64(len(r.Tables)), "table"), plural(c.Files+c.PassedOver, "file"), outcome)
}

// WriteTables prints a line for each table, and the summary.
func (r *Report) WriteTables(dst io.Writer) error {
	w := tabwriter.NewWriter(dst, 0, 0, 2, ' ', 0)
	row := func(survey, outcome []any) {
		cells := outcome
		if r.Mode == "dry-run" {
			cells = survey
		}
		for _, cell := range cells[:len(cells)-1] {
			fmt.Fprint(w, printable(fmt.Sprint(cell)), "\t")
		}
		fmt.Fprintln(w, cells[len(cells)-1])
	}
	row([]any{"TABLE", "FORMAT", "CLASSES", "FILES", "SIZE", "STATE"}, []any{"TABLE", "FILES", "ROWS", "STATE"})
	for _, t := range r.Tables {
		row([]any{t.Name, cmp.Or(t.Format, "-"), cmp.Or(t.Classes(), "-"), t.Files, size(t.Bytes), t.State}, []any{t.Name, t.Files, t.Rows, t.State})
	}
	fmt.Fprintln(w, r.Summary())
	return w.Flush()
}

// WriteMessages prints the first warnings, and then the first problems.
func (r *Report) WriteMessages(dst io.Writer) {
	const mostWarnings, mostProblems = 3, 50
	for _, warning := range r.Warnings {
		fmt.Fprintln(dst, "marfil: warning:", printable(warning))
	}
	for _, t := range r.Tables {
		for _, warning := range t.Warnings[:min(len(t.Warnings), mostWarnings)] {
			fmt.Fprintln(dst, "marfil: warning:", printable(t.Name+": "+warning))
		}
		if more := len(t.Warnings) - mostWarnings; more > 0 {
			fmt.Fprintf(dst, "marfil: warning: %s: and %d more, which --json and %s list\n", printable(t.Name), more, pageName)
		}
	}
	for _, p := range r.Problems[:min(len(r.Problems), mostProblems)] {
		fmt.Fprintln(dst, "marfil migrate:", printable(p.Path+": "+p.Why))
	}
	if more := len(r.Problems) - mostProblems; more > 0 {
		fmt.Fprintf(dst, "marfil migrate: and %d more, which --json lists\n", more)
	}
}

//go:embed page.html
var pageText string

func (r *Report) writePage(dst io.Writer) error {
	page, err := template.New("").Funcs(template.FuncMap{
		"size": size, "now": func() string { return time.Now().UTC().Format("2006-01-02 15:04 UTC") },
	}).Parse(pageText)
	if err != nil {
		return err
	}
	var text strings.Builder
	if err := page.Execute(&text, r); err != nil {
		return err
	}
	_, err = io.WriteString(dst, text.String())
	return err
}
