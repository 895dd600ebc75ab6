package report

import (
	_ "embed" // For the page's template.
	"encoding/json"
	"html/template"
	"io"
	"path"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
)

//go:embed page.html
var pageSource string

// Write writes the report as JSON if the file's name ends in .json, and
// otherwise as one HTML page that needs no script and no other file.
func (r *Report) Write(w io.Writer, name string) error {
	if strings.EqualFold(path.Ext(name), ".json") {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", " ")
		return encoder.Encode(r)
	}
	page, err := template.New("page").Funcs(formats).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, newPage(r))
}

var jsonStart = lazy.Regexp(`^\{\n "job": ".*",\n "started": ".*",\n "seconds": .*,\n "workers": \d+,\n "memory_budget": `)

// Recognise tells whether a file starts as one that Write wrote.
func Recognise(file io.Reader) bool {
	start, _ := io.ReadAll(io.LimitReader(file, 1<<10)) // What cannot be read is not recognised.
	page, _, _ := strings.Cut(pageSource, "{{")
	return strings.HasPrefix(string(start), page) && strings.Contains(string(start), ": marfil report</title>") || jsonStart().Match(start)
}
