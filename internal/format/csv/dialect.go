package csv

import (
	"errors"
	"fmt"
	"strings"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
)

// QuotesProperty says how the input quotes.
const QuotesProperty = "marfil.input.csv.quotes"

// The ways to quote.
const (
	doubledQuotes   = "double"
	backslashQuotes = "backslash"
	noQuotes        = "none"
)

const (
	separatorHelp = "`text` that parts the cells of CSV (default: found in an input, a comma in the output)"
	noHeaderHelp  = "CSV and TSV have no header row"
)

var (
	parseQuotes = option.OneOf(doubledQuotes, backslashQuotes, noQuotes)

	inputSeparator  = option.Declare(option.Option{Flag: "separator", Property: property.CSVSeparator, Help: separatorHelp})
	outputSeparator = option.Declare(option.Option{Flag: "separator", Property: property.CSVOutputSeparator, Help: separatorHelp})
	inputNoHeader   = option.Declare(option.Option{Flag: "no-header", Property: "marfil.input.csv.noheader", Switch: true, Help: noHeaderHelp})
	outputNoHeader  = option.Declare(option.Option{Flag: "no-header", Property: "marfil.output.csv.noheader", Switch: true, Help: noHeaderHelp})
	inputQuotes     = option.Declare(option.Option{
		Flag: "quotes", Property: QuotesProperty, Parse: parseQuotes,
		Help: "`style` of a quote inside a cell of CSV input: double, backslash as Spark writes, or none to take cells literally",
	})
	formulaSafe = option.Declare(option.Option{
		Flag: "formula-safe", Property: property.CSVFormulaSafe, Switch: true,
		Help: "keep a spreadsheet from running text that looks like a formula",
	})
)

// Dialect is what the user has said about a file. What is empty is worked out.
type Dialect struct {
	// Separator parts the cells.
	Separator string
	// Quotes is "double", "backslash" or "none".
	Quotes string
	// Decimal is the decimal mark: "." or ",".
	Decimal string
	// DateOrder is "dmy" or "mdy".
	DateOrder string
	// NoHeader says that the first row is a record. The columns are then called
	// column1, column2 and so on.
	NoHeader bool

	// usual is the separator that the format's name implies.
	usual string
}

// ReadDialect reads the properties of CSV input.
func ReadDialect(conf *task.Conf) (Dialect, error) {
	separator, separatorErr := readSeparator(conf, property.CSVSeparator)
	noHeader, headerErr := conf.Bool(inputNoHeader.Property, false)
	d := Dialect{
		Separator: separator,
		Quotes:    strings.ToLower(conf.String(inputQuotes.Property, "")),
		Decimal:   conf.String(property.CSVDecimal, ""),
		DateOrder: strings.ToLower(conf.String(property.CSVDateOrder, "")),
		NoHeader:  noHeader,
	}
	switch _, err := parseQuotes(d.Quotes); {
	case d.Quotes != "" && err != nil:
		return d, fmt.Errorf("property %s: %w", inputQuotes.Property, err)
	case d.Decimal != "" && d.Decimal != "." && d.Decimal != ",":
		return d, fmt.Errorf(`property %s: %q is neither "." nor ","`, property.CSVDecimal, d.Decimal)
	case d.DateOrder != "" && d.DateOrder != dayFirst && d.DateOrder != monthFirst:
		return d, fmt.Errorf("property %s: %q is neither dmy nor mdy", property.CSVDateOrder, d.DateOrder)
	}
	return d, errors.Join(separatorErr, headerErr)
}

// readSeparator also takes "tab" and \t, since a tab is hard to type.
func readSeparator(conf *task.Conf, name string) (string, error) {
	separator, ok := conf.Lookup(name)
	switch {
	case separator == `\t` || strings.EqualFold(separator, "tab"):
		return "\t", nil
	case ok && separator == "" || strings.ContainsAny(separator, "\"\r\n"):
		return "", fmt.Errorf("%s: %q cannot separate cells", option.Spelling(name), separator)
	}
	return separator, nil
}
