package csvfile

import (
	"errors"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
)

// Style says how rows are written.
type Style struct {
	// Separator parts the cells. It must not be empty.
	Separator string
	// FormulaSafe puts an apostrophe before text that a spreadsheet would run.
	FormulaSafe bool
}

// ReadStyle reads the properties of CSV output.
func ReadStyle(conf *task.Conf) (Style, error) {
	separator, separatorErr := readSeparator(conf, property.CSVOutputSeparator, ",")
	safe, safeErr := conf.Bool(property.CSVFormulaSafe, false)
	return Style{separator, safe}, errors.Join(separatorErr, safeErr)
}

// AppendRow appends a row and an LF. It quotes the cells that are Quoted, and
// those that a Reader would otherwise read differently.
func (s Style) AppendRow(dst []byte, cells []Cell) []byte {
	if holdsNothing(cells) {
		dst = append(dst, `""`...) // or the row would be passed over
	}
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, s.Separator...)
		}
		dst = s.appendCell(dst, cell)
	}
	return append(dst, '\n')
}

func (s Style) appendCell(dst []byte, cell Cell) []byte {
	text := cell.Text
	if s.FormulaSafe && isFormula(text) {
		text, cell.Quoted = "'"+text, true
	}
	if !cell.Quoted && !s.needsQuotes(text) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	dst = append(dst, strings.ReplaceAll(text, `"`, `""`)...)
	return append(dst, '"')
}

func (s Style) needsQuotes(text string) bool {
	for i := range len(text) {
		// A spreadsheet that expects another separator would start a cell, and
		// perhaps a formula, after that one.
		switch c := text[i]; {
		case c == '"' || c == '\n' || c == '\r' || c == s.Separator[0]:
			return true
		case s.FormulaSafe && (c == ',' || c == ';' || c == '\t'):
			return true
		case (c == ' ' || c == '\t') && (i == 0 || i == len(text)-1):
			return true
		}
	}
	return false
}

func isFormula(text string) bool {
	start := strings.TrimLeft(text, " ")
	if start == "" || !strings.Contains("=+-@\t\r\n", start[:1]) {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	return err != nil
}
