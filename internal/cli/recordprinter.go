package cli

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/format/csvfile"
	"github.com/marfil/marfil/internal/types/datum"
)

// printFormat is the value of --format.
type printFormat string

const (
	printText  printFormat = "text"
	printJSONL printFormat = "jsonl"
	printCSV   printFormat = "csv"
	printHex   printFormat = "hex"
)

func (f *printFormat) String() string { return string(*f) }
func (f *printFormat) Type() string   { return "text|jsonl|csv|hex" }

func (f *printFormat) Set(name string) error {
	*f = printFormat(strings.ToLower(name))
	if !slices.Contains([]printFormat{printText, printJSONL, printCSV, printHex}, *f) {
		return errors.New("the formats are text, jsonl, csv and hex")
	}
	return nil
}

// recordSides names the two parts of a record, in the order that arrays hold them.
var recordSides = [2]string{"key", "value"}

var commaSeparated = csvfile.Style{Separator: ","}

// recordPrinter turns serialised records into lines. It is for one goroutine.
type recordPrinter struct {
	format printFormat
	coders [2]*datum.Coder
	// unknown is the first fault of a value that holds a class with no schema,
	// and so was printed as hex.
	unknown error

	columns [2][]datum.Column
	row     csvfile.Record
}

func newRecordPrinter(format printFormat, classes [2]*datum.Class, bytesAsText bool) *recordPrinter {
	p := &recordPrinter{format: format}
	if format == printHex {
		return p
	}
	for side, class := range classes {
		p.coders[side] = class.NewCoder()
		p.coders[side].BytesAsText = bytesAsText
		p.columns[side] = datum.Columns(recordSides[side], class.Type)
	}
	return p
}

// header returns the line that goes above the records, if the format has one.
func (p *recordPrinter) header() string {
	if p.format != printCSV {
		return ""
	}
	var cells []csvfile.Cell
	for _, column := range slices.Concat(p.columns[:]...) {
		cells = append(cells, csvfile.Cell{Text: column.Name})
	}
	return string(commaSeparated.AppendRow(nil, cells))
}

// appendRecord appends a whole line, or nothing.
func (p *recordPrinter) appendRecord(dst, key, value []byte) ([]byte, error) {
	if p.format == printCSV {
		return p.appendRow(dst, [2][]byte{key, value})
	}
	before, between, after := "", "\t", "\n"
	if p.format == printJSONL {
		before, between, after = `{"key":`, `,"value":`, "}\n"
	}
	out, err := p.appendSide(append(dst, before...), 0, key)
	if err != nil {
		return dst, err
	}
	if out, err = p.appendSide(append(out, between...), 1, value); err != nil {
		return dst, err
	}
	return append(out, after...), nil
}

func (p *recordPrinter) appendSide(dst []byte, side int, data []byte) (out []byte, err error) {
	switch p.format {
	case printHex:
		return hex.AppendEncode(dst, data), nil
	case printJSONL:
		out, err = p.coders[side].AppendJSON(dst, data)
	default:
		out, err = p.coders[side].AppendText(dst, data)
	}
	switch {
	case err == nil:
		return out, nil
	case p.holdsUnknownClass(err):
		return datum.AppendHexPairs(dst, data), nil
	}
	return dst, fmt.Errorf("%s: %w", recordSides[side], err)
}

func (p *recordPrinter) holdsUnknownClass(err error) bool {
	holds := errors.Is(err, datum.ErrUnknownClass)
	if holds && p.unknown == nil {
		p.unknown = errors.Unwrap(err)
	}
	return holds
}

func (p *recordPrinter) appendRow(dst []byte, record [2][]byte) ([]byte, error) {
	p.row.Cells = p.row.Cells[:0]
	for side, data := range record {
		if err := p.row.Add(p.coders[side], p.columns[side], data); err != nil {
			return dst, fmt.Errorf("%s: %w", recordSides[side], err)
		}
	}
	p.holdsUnknownClass(p.row.Unknown)
	return commaSeparated.AppendRow(dst, p.row.Cells), nil
}

// recordPlace says where a record is. Number counts from 1.
type recordPlace struct {
	path           string
	number, offset int64
}

func (p recordPlace) String() string {
	return fmt.Sprintf("%s: record %d at offset %d", displayName(p.path), p.number, p.offset)
}

// schemaHint tells how to see more than hex, once for a whole command.
type schemaHint struct{ given bool }

func (h *schemaHint) forClasses(a *App, path string, classes [2]*datum.Class) {
	var names, flags []string
	for side, class := range classes {
		if class != nil && !class.Known() {
			names, flags = append(names, class.Name), append(flags, "--"+recordSides[side]+"-schema")
		}
	}
	if names != nil && !h.given {
		h.given = true
		a.warnf("no schema for class %s, so it shows as hex; give %s, or try 'marfil guess %s'",
			strings.Join(slices.Compact(names), " and "), strings.Join(flags, " and "), path)
	}
}

func (h *schemaHint) forValue(a *App, unknown error) {
	if unknown != nil && !h.given {
		h.given = true
		a.warnf("%v, so values that hold it show as hex; declare it in a file for --schema", unknown)
	}
}
