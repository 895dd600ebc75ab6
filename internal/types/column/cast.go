package column

import (
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/format/names"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// RowError is the refusal of one row of a vector, or of one record of a batch.
type RowError struct {
	Row int
	Err error
}

// Error returns the cause's message.
func (e *RowError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *RowError) Unwrap() error { return e.Err }

// Blame puts a name before an error, and keeps its row.
func Blame(name string, err error) error {
	if refusal, ok := err.(*RowError); ok { //nolint:errorlint // Only the outermost row counts.
		return &RowError{refusal.Row, fmt.Errorf("%s: %w", name, refusal.Err)}
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Cast returns a vector's values as another type, or a *RowError for one that
// the type cannot hold. The result may share memory with the vector, and lasts
// until the next call. A Cast is for one goroutine.
type Cast func(v *Vector) (*Vector, error)

// NewCast returns the Cast between two types. Fields are matched by name, and one
// that is missing is NULL. Values that are not of a kind go by way of the text that
// a CSV cell would hold. The coder is for that; if nil, it knows only built-in classes.
func NewCast(from, to *shape.Type, coder *datum.Coder) (Cast, error) {
	if coder == nil {
		coder = datum.ForType("", to).NewCoder()
	}
	cast, err := newCast(from, to, coder)
	return func(v *Vector) (*Vector, error) { return cast(v, nil) }, err
}

// caster is a Cast that is told which rows lie in a struct that is NULL.
type caster func(v *Vector, absent []bool) (*Vector, error)

func newCast(from, to *shape.Type, coder *datum.Coder) (caster, error) {
	cast, err := castValues(from, to, coder)
	if Nullable(to) {
		return cast, err
	}
	return func(v *Vector, absent []bool) (*Vector, error) {
		for row, null := range v.Nulls {
			if null && (row >= len(absent) || !absent[row]) {
				return nil, &RowError{row, fmt.Errorf("it is NULL or empty, which %s cannot be; optional(%[1]s) can", to)}
			}
		}
		return cast(v, absent)
	}, err
}

func isString(k shape.Kind) bool { return k == shape.Text || k == shape.UTF || k == shape.Bytes }

func castValues(from, to *shape.Type, coder *datum.Coder) (caster, error) {
	a, b, held, wanted := from.Logical(), to.Logical(), StorageOf(from), StorageOf(to)
	switch {
	case held == Times && wanted == Times && (a.Kind == b.Kind || a.Kind == shape.Date && b.Kind == shape.Timestamp):
		return relabel(to, checkUnit(a, b)), nil
	case a == b, a.Kind == b.Kind && held < Struct && held == wanted,
		isString(a.Kind) && (isString(b.Kind) || wanted == JSON), a.Kind == shape.F32 && b.Kind == shape.F64:
		return relabel(to, nil), nil
	case a.Kind.IsInteger() && b.Kind.IsInteger():
		return relabel(to, checkRange(a.Kind, b.Kind)), nil
	case held == Struct && wanted == Struct:
		return castStruct(a, to, coder)
	case held == wanted && held > Struct:
		return castCollection(a, to, coder)
	}
	return castByText(from, to, coder), nil
}

// relabel gives the same buffers another type, if check, which may be nil, passes them.
func relabel(to *shape.Type, check func(*Vector) error) caster {
	out, storage := new(Vector), StorageOf(to)
	return func(v *Vector, _ []bool) (*Vector, error) {
		*out = *v
		if out.Type, out.Storage = to, storage; check != nil {
			return out, check(v)
		}
		return out, nil
	}
}

func checkRange(from, to shape.Kind) func(*Vector) error {
	fromLeast, fromGreatest := from.Range()
	least, greatest := to.Range()
	if least <= fromLeast && greatest >= fromGreatest {
		return nil
	}
	return func(v *Vector) error {
		for row, n := range v.Ints {
			if negative := n < 0 && fromLeast < 0; negative && n < least {
				return &RowError{row, fmt.Errorf("%d is out of range for %s", n, to)}
			} else if !negative && uint64(n) > greatest {
				return &RowError{row, fmt.Errorf("%d is out of range for %s", uint64(n), to)}
			}
		}
		return nil
	}
}

// checkUnit refuses a time that the type's unit cannot count.
func checkUnit(from, to *shape.Type) func(*Vector) error {
	if from.Unit == to.Unit || to.Unit == shape.Sqoop || to.Unit == shape.SecondsNanos {
		return nil
	}
	coder := datum.ForType("", to).NewCoder()
	var value datum.Value
	var room []byte
	return func(v *Vector) (err error) {
		for row := range v.Ints {
			value.SetTime(v.Time(row))
			if room, err = coder.Append(room[:0], &value); err != nil {
				return &RowError{row, err}
			}
		}
		return nil
	}
}

func castStruct(from, to *shape.Type, coder *datum.Coder) (caster, error) {
	fields, index := to.Logical().Fields, names.OfFields(from.Fields)
	sources, casts := make([]int, len(fields)), make([]caster, len(fields))
	for i, f := range fields {
		var err error
		if sources[i], err = index.Find(f.Name); err == nil {
			casts[i], err = newCast(from.Fields[sources[i]].Type, f.Type, coder)
		} else if Nullable(f.Type) && names.IsMissing(err) {
			sources[i], casts[i], err = 0, allNull(f.Type), nil
		}
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	out := &Vector{Type: to, Storage: Struct, Children: make([]*Vector, len(fields))}
	return func(v *Vector, absent []bool) (_ *Vector, err error) {
		out.Nulls = EitherNull(v.Nulls, absent)
		for i, cast := range casts {
			if out.Children[i], err = cast(v.Children[sources[i]], out.Nulls); err != nil {
				return nil, Blame("field "+fields[i].Name, err)
			}
		}
		return out, nil
	}, nil
}

// EitherNull returns the rows that are NULL in a or in b. It changes neither.
func EitherNull(a, b []bool) []bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(b) > 0 {
		a = slices.Clone(a)
	}
	for row, null := range b {
		a[row] = a[row] || null
	}
	return a
}

func allNull(t *shape.Type) caster {
	out := New(t)
	return func(v *Vector, _ []bool) (*Vector, error) {
		out.Truncate(v.Len())
		for out.Len() < v.Len() {
			out.AppendNull()
		}
		return out, nil
	}
}

func castCollection(from, to *shape.Type, coder *datum.Coder) (_ caster, err error) {
	sources, targets := childTypes(from), childTypes(to.Logical())
	casts := make([]caster, len(targets))
	for i := 0; i < len(casts) && err == nil; i++ {
		casts[i], err = newCast(sources[i], targets[i], coder)
	}
	out := &Vector{Type: to, Storage: StorageOf(to), Children: make([]*Vector, len(casts))}
	return func(v *Vector, _ []bool) (_ *Vector, err error) {
		out.Nulls, out.Offsets = v.Nulls, v.Offsets
		for i, cast := range casts {
			if out.Children[i], err = cast(v.Children[i], nil); err != nil {
				refusal := err.(*RowError) //nolint:errorlint // A caster has no other.
				after, _ := slices.BinarySearch(v.Offsets, refusal.Row+1)
				return nil, &RowError{after - 1, refusal.Err}
			}
		}
		return out, nil
	}, err
}

func castByText(from, to *shape.Type, coder *datum.Coder) caster {
	out, spell, parse := New(to), NewPrinter(from, coder), NewParser(to, coder)
	var cell []byte
	return func(v *Vector, absent []bool) (_ *Vector, err error) {
		out.Truncate(0)
		for row := range v.Len() {
			if v.IsNull(row) || row < len(absent) && absent[row] {
				out.AppendNull()
				continue
			}
			if cell, err = spell(cell[:0], v, row); err == nil {
				err = parse(out, cell)
			}
			if err != nil {
				return nil, &RowError{row, err}
			}
		}
		return out, nil
	}
}
