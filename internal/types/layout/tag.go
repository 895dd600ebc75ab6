package layout

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// tag is a parsed `marfil:"name,was=old,utf,vint"`.
type tag struct {
	name      string
	former    []string
	utf, vint bool
}

func parseTag(field reflect.StructField) (tag, error) {
	t := tag{name: field.Name}
	parts := strings.Split(field.Tag.Get("marfil"), ",")
	for i, part := range parts {
		part = strings.TrimSpace(part)
		// An option may stand first; "utf," is the way to name a field utf.
		isName := i == 0 && len(parts) > 1 && parts[1] == ""
		former, isFormer := strings.CutPrefix(part, "was=")
		switch {
		case part == "":
		case part == "utf" && !isName:
			t.utf = true
		case part == "vint" && !isName:
			t.vint = true
		case isFormer && former != "":
			t.former = append(t.former, former)
		case i == 0 && !isFormer:
			t.name = part
		default:
			return t, fmt.Errorf("unknown option %q in the marfil tag: the options are was=NAME, utf and vint", part)
		}
	}
	if t.utf && !reaches(field.Type, reflect.String) {
		return t, errors.New("the utf option is for strings")
	}
	if t.vint && !reaches(field.Type, reflect.Int32) && !reaches(field.Type, reflect.Int64) && !reaches(field.Type, reflect.Int) {
		return t, errors.New("the vint option is for int32, int64 and int")
	}
	return t, nil
}

// reaches reports whether t is of the kind, or holds it outside any struct.
func reaches(t reflect.Type, kind reflect.Kind) bool {
	for seen := map[reflect.Type]bool{}; !seen[t]; t = t.Elem() {
		seen[t] = true
		switch t.Kind() {
		case reflect.Map:
			if t.Key().Kind() == kind {
				return true
			}
		case reflect.Pointer, reflect.Slice, reflect.Array:
		default:
			return t.Kind() == kind
		}
	}
	return false
}
