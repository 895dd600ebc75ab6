package database

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// grain is how fine a column's values can be. A server rounds a finer value to
// it and reports nothing, even in MySQL's strict mode.
type grain struct {
	kind grainKind
	// places is how many digits follow the point, in a number or in the seconds.
	places   int
	typeName string
}

type grainKind int

const (
	anyValue grainKind = iota
	numbers
	days
	seconds
)

// serverPlaces is all that a server keeps of a second; see formatTime.
const serverPlaces = 6

// grains describes the columns of a staging table, which has the target's types.
func (d *dialect) grains(ctx context.Context, q querier, stage string, columns []*sql.ColumnType) (_ []grain, err error) {
	grains := make([]grain, len(columns))
	var modifiers []int // pgx does not tell a time's precision
	switch d {
	case sqlite:
		return grains, nil
	case postgres:
		const query = `SELECT atttypmod FROM pg_attribute WHERE attrelid = to_regclass($1) AND attname ~ '^c[0-9]+$' ORDER BY attnum`
		if modifiers, err = list[int](ctx, q, query, stage); err != nil {
			return nil, err
		}
	}
	for i, column := range columns {
		name := column.DatabaseTypeName()
		_, scale, _ := column.DecimalSize()
		g := grain{places: int(scale), typeName: name}
		switch {
		case name == "DATE":
			g.kind = days
		case strings.Contains(name, "TIME") && !strings.HasPrefix(name, "_"):
			if g.kind = seconds; d == postgres {
				g.places = modifiers[i]
			}
		case name == "NUMERIC", name == "DECIMAL", name == "YEAR", strings.HasSuffix(strings.TrimRight(name, "248"), "INT") && name != "POINT" && name[0] != '_':
			g.kind = numbers
		}
		if g.kind != seconds || 0 <= g.places && g.places < serverPlaces {
			grains[i] = g
		}
	}
	return grains, nil
}

// check refuses a value that the column would round.
func (g grain) check(value any) error {
	if g.kind == anyValue || value == nil || g.holds(value) {
		return nil
	}
	if g.places == 0 {
		return fmt.Errorf("its type, %s, would round %.60s", g.typeName, AsText(value))
	}
	return fmt.Errorf("its type, %s with a scale of %d, would round %.60s", g.typeName, g.places, AsText(value))
}

func (g grain) holds(value any) bool {
	switch v := value.(type) {
	case int64, uint64, bool:
		return true
	case float64:
		// The digits after the fifteenth are noise, as in 0.1 + 0.2.
		return g.holds(strconv.FormatFloat(v, 'e', 14, 64))
	case float32:
		return g.holds(strconv.FormatFloat(float64(v), 'e', -1, 32))
	case time.Time:
		if v = v.Truncate(time.Microsecond); g.kind == days {
			return v.Equal(v.Truncate(24 * time.Hour))
		}
		return g.kind == numbers || decimalPlaces(v.Format(".999999")) <= g.places
	}
	text := strings.TrimSpace(AsText(value))
	if g.kind == numbers {
		return decimalPlaces(text) <= g.places
	}
	_, clock, _ := strings.Cut(strings.Replace(text, "T", " ", 1), " ")
	if g.kind == days {
		return !strings.Contains(clock, ":") || strings.Trim(leading(clock, "0123456789:."), "0:.") == ""
	}
	_, fraction, _ := strings.Cut(text[strings.IndexByte(text, ':')+1:], ".")
	return !strings.Contains(text, ":") || decimalPlaces("."+leading(fraction, "0123456789")) <= g.places
}

// leading returns the start of text that is made of the given characters.
func leading(text, characters string) string {
	return text[:len(text)-len(strings.TrimLeft(text, characters))]
}

// decimalPlaces returns how many digits a number needs after its point. Text that
// is no number is left for the server to refuse.
func decimalPlaces(number string) int {
	mantissa, exponentText, _ := strings.Cut(strings.ToLower(strings.TrimLeft(number, "+-")), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	if digits == "" || leading(digits, "0123456789") != digits {
		return 0
	}
	exponent, _ := strconv.ParseInt(exponentText, 10, 24) // the nearest limit, if out of range
	return len(digits) - len(whole) - int(exponent)
}
