// Package csvfile reads CSV as people and spreadsheets save it, and writes it.
//
// The reader finds the separator and the header, and passes over title rows and
// empty rows. Where a number or a date could mean two things, it goes by the
// column's first rows, and otherwise stops with a message.
package csvfile

import (
	"fmt"
	"strings"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
)

// Dialect is what the user has said about a file. What is empty is worked out.
type Dialect struct {
	// Separator parts the cells.
	Separator string
	// Decimal is the decimal mark: "." or ",".
	Decimal string
	// DateOrder is "dmy" or "mdy".
	DateOrder string
	// NoHeader says that the first row is a record. The columns are then called
	// column1, column2 and so on.
	NoHeader bool
}

// Cell is one field of a row.
type Cell struct {
	Text string
	// Quoted tells the empty text "" from a cell that holds nothing.
	Quoted bool
}

// ReadDialect reads the properties of CSV input.
func ReadDialect(conf *task.Conf) (Dialect, error) {
	separator, err := readSeparator(conf, property.CSVSeparator, "")
	d := Dialect{
		Separator: separator,
		Decimal:   conf.String(property.CSVDecimal, ""),
		DateOrder: strings.ToLower(conf.String(property.CSVDateOrder, "")),
	}
	switch {
	case d.Decimal != "" && d.Decimal != "." && d.Decimal != ",":
		return d, fmt.Errorf(`property %s: %q is neither "." nor ","`, property.CSVDecimal, d.Decimal)
	case d.DateOrder != "" && d.DateOrder != dayFirst && d.DateOrder != monthFirst:
		return d, fmt.Errorf("property %s: %q is neither dmy nor mdy", property.CSVDateOrder, d.DateOrder)
	}
	return d, err
}

// readSeparator also takes "tab" and \t, since a tab is hard to type.
func readSeparator(conf *task.Conf, name, fallback string) (string, error) {
	separator, ok := conf.Lookup(name)
	switch {
	case !ok:
		return fallback, nil
	case separator == `\t` || strings.EqualFold(separator, "tab"):
		return "\t", nil
	case separator == "" || strings.ContainsAny(separator, "\"\r\n"):
		return "", fmt.Errorf("property %s: %q cannot separate cells", name, separator)
	}
	return separator, nil
}
