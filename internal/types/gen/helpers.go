package gen

import (
	_ "embed"
	"strings"
)

// helper is a function or type that generated code carries if it uses it.
type helper struct{ name, source string }

var (
	//go:embed helpers.go.txt
	goHelperText string
	//go:embed helpers.java.txt
	javaHelperText string

	goHelpers, javaHelpers = parseHelpers(goHelperText), parseHelpers(javaHelperText)
)

// parseHelpers cuts text at the lines that read "#### name".
func parseHelpers(text string) (helpers []helper) {
	for _, section := range strings.Split(text, "#### ")[1:] {
		name, source, _ := strings.Cut(section, "\n")
		helpers = append(helpers, helper{strings.TrimSpace(name), source})
	}
	return helpers
}
