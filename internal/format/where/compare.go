package where

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// The functions that operators are rewritten to.
const (
	compareName = "$compare"
	truthName   = "$truth"
)

// truth is "or" if its first argument is true, and otherwise "and". Nil is unknown.
func truth(arguments ...any) (any, error) {
	decisive := arguments[0].(bool)
	var result any = !decisive
	for _, operand := range arguments[1:] {
		if holds, ok := operand.(bool); operand == nil {
			result = nil
		} else if !ok {
			return nil, fmt.Errorf("%v is neither true nor false", operand)
		} else if holds == decisive {
			return decisive, nil
		}
	}
	return result, nil
}

// compareCall applies an operator to two values. It is nil if one of them is.
func compareCall(arguments ...any) (any, error) {
	operator, a, b := arguments[0].(string), arguments[1], arguments[2]
	if a == nil || b == nil {
		return nil, nil
	}
	if operator == "in" {
		return contains(b, a)
	}
	order, comparable, err := compare(a, b)
	switch operator {
	case "==":
		return comparable && order == 0, err
	case "!=":
		return !comparable || order != 0, err
	case "<":
		return comparable && order < 0, err
	case "<=":
		return comparable && order <= 0, err
	case ">":
		return comparable && order > 0, err
	}
	return comparable && order >= 0, err
}

func contains(collection, item any) (any, error) {
	if members, ok := collection.(map[string]any); ok {
		_, found := members[fmt.Sprint(item)]
		return found, nil
	}
	list := reflect.ValueOf(collection)
	if list.Kind() != reflect.Slice {
		return nil, fmt.Errorf("%v is not a list", collection)
	}
	for i := range list.Len() {
		if equal, err := compareCall("==", item, list.Index(i).Interface()); equal == true || err != nil {
			return equal, err
		}
	}
	return false, nil
}

// compare orders two values. Text is read as a number or a time where the other is
// one, as the columns of CSV and of folders are text.
func compare(a, b any) (order int, comparable bool, err error) {
	textA, aIsText := a.(string)
	textB, bIsText := b.(string)
	switch {
	case aIsText && bIsText:
		return strings.Compare(textA, textB), true, nil
	case aIsText:
		a, err = readLike(textA, b)
	case bIsText:
		b, err = readLike(textB, a)
	}
	if err != nil || a == nil || b == nil {
		return 0, false, err
	}
	if reflect.TypeOf(a) == reflect.TypeOf(b) {
		switch a := a.(type) {
		case int:
			return cmp.Compare(a, b.(int)), true, nil
		case float64:
			return cmp.Compare(a, b.(float64)), !math.IsNaN(a) && !math.IsNaN(b.(float64)), nil
		case time.Time:
			return a.Compare(b.(time.Time)), true, nil
		case time.Duration:
			return cmp.Compare(a, b.(time.Duration)), true, nil
		case bool, []any, map[string]any:
			return 0, reflect.DeepEqual(a, b), nil
		}
	}
	x, y := numberOf(a), numberOf(b)
	if isNaN(a) || isNaN(b) {
		return 0, false, nil
	} else if x == nil || y == nil {
		return 0, false, fmt.Errorf("cannot compare %v with %v", a, b)
	}
	return x.Cmp(y), true, nil
}

func isNaN(v any) bool { f, ok := v.(float64); return ok && math.IsNaN(f) }

// exactBits holds any decimal of 76 digits.
const exactBits = 300

// numberOf returns a number by its shortest digits, or nil.
func numberOf(v any) *big.Float {
	switch v := v.(type) {
	case *big.Float:
		return v
	case int, int64, uint64, float64:
		n, _, _ := big.ParseFloat(fmt.Sprint(v), 10, exactBits, big.ToNearestEven)
		return n
	}
	return nil
}

// decimalOf returns a float64 where that keeps all digits, so that arithmetic works.
func decimalOf(digits string) any {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	const safeLength = 16
	if f, err := strconv.ParseFloat(digits, 64); err == nil && len(strings.TrimRight(digits, "0")) <= safeLength {
		return f
	}
	if n, _, err := big.ParseFloat(digits, 10, exactBits, big.ToNearestEven); err == nil {
		return n
	}
	return nil
}

// readLike reads text as a value of the other's kind. Blank text is nil.
func readLike(text string, other any) (any, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	switch other := other.(type) {
	case bool:
		return strconv.ParseBool(strings.ToLower(text))
	case time.Time:
		t, value := shape.Of(shape.Timestamp), new(datum.Value)
		if other.Truncate(24*time.Hour).Unix() == 0 && !strings.ContainsAny(text, "-/") {
			t = shape.Of(shape.Time)
		}
		err := datum.ForType("", t).NewCoder().ParseCell(t, []byte(text), value)
		return value.Time(), err
	}
	if n := decimalOf(text); n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("cannot compare the text %.60q with %v", text, other)
}
