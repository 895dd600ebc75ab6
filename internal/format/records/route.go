package records

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/names"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Request says what a client wants of the records. The zero value wants them as they are.
type Request struct {
	// Partition adds the columns of the files' folders.
	Partition bool
	// Flat makes a table of the key's fields and the value's, whatever the format would make.
	Flat bool
	// Columns makes a table of just these, each a name or a path such as a.b.
	Columns []string
	// Where, if set, says which records to keep.
	Where Filter
	// Verbatim says that the sink keeps serialised records as they are. Check then
	// has them decoded all the same.
	Verbatim, Check bool
}

// Filter is a condition on columns.
type Filter interface {
	// Names returns the columns that it reads.
	Names() []string
	// NewTest returns, for one goroutine, what tests a row of those columns.
	NewTest() func(columns []*column.Vector, row int) (bool, error)
}

// Route is the way from the records of a Union to a sink. It may be shared.
type Route struct {
	Sink format.Sink
	// To describes what the sink is given.
	To format.Schema

	from    *Union
	request Request
	days    *dayRule
	// table, unless nil, makes the records of To out of columns; tested are the filter's.
	table, tested []pick
}

// pick is a column of the records or of their folders.
type pick struct {
	format.Column
	// path leads on into nested structs.
	path []int
}

// folderSide is the Side of a column that a folder holds. Its Field is the index in Union.Partition.
const folderSide = 2

// NewRoute makes the sink of the union's format To, and plans the way there.
func NewRoute(ctx context.Context, env *task.Env, from *Union, request Request) (_ *Route, err error) {
	r := &Route{To: from.Schema, from: from, request: request}
	if r.days, err = newDayRule(env, &from.Schema); err != nil {
		return nil, err
	}
	scope := newScope(from)
	if request.Where != nil {
		if r.tested, err = scope.findAll("--where", request.Where.Names()); err != nil {
			return nil, err
		}
	}
	if r.table, err = r.chooseTable(ctx, env, scope); err != nil {
		return nil, err
	}
	if r.table != nil {
		if err := r.describeTable(ctx, env); err != nil {
			return nil, err
		}
	}
	r.Sink, err = from.To.NewSink(ctx, env, &r.To)
	return r, err
}

// chooseTable returns nil where the records keep their classes.
func (r *Route) chooseTable(ctx context.Context, env *task.Env, scope *scope) (table []pick, _ error) {
	var own []format.Column
	switch {
	case r.request.Columns != nil:
		return scope.findAll("--columns", r.request.Columns)
	case r.request.Flat && r.from.HasKeys():
		own = distinctColumns(&r.from.Schema)
	case !r.request.Partition || len(scope.folders) == 0:
		return nil, nil
	default:
		sink, err := r.from.To.NewSink(ctx, env, &r.from.Schema)
		if err != nil {
			return nil, err
		}
		if own = sink.Columns(); own == nil {
			own = r.from.Nested()
		}
	}
	for _, c := range own {
		table = append(table, pick{Column: c})
	}
	if r.request.Partition {
		table = append(table, scope.folders...)
	}
	return table, nil
}

// distinctColumns is Schema.Flat, but says key.x and value.x if two columns would share a name.
func distinctColumns(s *format.Schema) []format.Column {
	columns, seen, clash := s.Flat(), map[string]bool{}, false
	for _, c := range columns {
		clash, seen[c.Name] = clash || seen[c.Name], true
	}
	for i, c := range columns {
		if clash && c.Field >= 0 {
			columns[i].Name = format.SideNames[c.Side] + "." + c.Name
		}
	}
	return columns
}

func (r *Route) describeTable(ctx context.Context, env *task.Env) error {
	row, seen := shape.Of(shape.Struct), map[string]bool{}
	for _, p := range r.table {
		if seen[p.Name] {
			return exit.Usagef("two columns would be called %q", p.Name)
		}
		seen[p.Name], row.Fields = true, append(row.Fields, shape.Field{Name: p.Name, Type: bounded(p.Type, 0)})
	}
	flags, err := classes.Read(ctx, env)
	if err != nil {
		return err
	}
	value, err := flags.ForType(format.Value, "", row)
	r.To.Classes, r.To.Keyless = [2]*datum.Class{classes.Null(), value}, true
	return err
}

// bounded gives a length to what takes the rest of a value, so that more may follow it.
func bounded(t *shape.Type, depth int) *shape.Type {
	changed := *t
	changed.Name, changed.Class = "", ""
	switch last := len(t.Fields) - 1; {
	case t.Len.Rest:
		changed.Len = shape.Length{Prefix: shape.I32}
		return &changed
	case depth > 8:
	case t.Kind == shape.Optional:
		if changed.Elem = bounded(t.Elem, depth+1); changed.Elem != t.Elem {
			return &changed
		}
	case last >= 0:
		changed.Fields = slices.Clone(t.Fields)
		if changed.Fields[last].Type = bounded(t.Fields[last].Type, depth+1); changed.Fields[last].Type != t.Fields[last].Type {
			return &changed
		}
	}
	return t
}

// scope has the names that a request may use.
type scope struct {
	picks, folders []pick
	index          *names.Index
}

// newScope names the value's fields, then the key's, then the folders' columns and
// the two sides, each unless an earlier one has the name.
func newScope(u *Union) *scope {
	s, taken := new(scope), map[string]bool{}
	var all []string
	add := func(c datum.Column, side int) bool {
		if taken[strings.ToLower(c.Name)] && (side != format.Value || c.Field < 0) {
			return false
		}
		taken[strings.ToLower(c.Name)], all = true, append(all, c.Name)
		s.picks = append(s.picks, pick{Column: format.Column{Column: c, Side: side}})
		return true
	}
	sides := []int{format.Value, format.Key}
	if !u.HasKeys() {
		sides = sides[:1]
	}
	for _, side := range sides {
		for _, c := range fieldsOf(u.Classes[side]) {
			add(c, side)
		}
	}
	for _, side := range sides {
		if !u.Keyless || fieldsOf(u.Classes[side]) == nil {
			add(datum.Column{Name: format.SideNames[side], Type: u.Classes[side].Type, Field: -1}, side)
		}
	}
	for i, f := range u.Partition {
		if add(datum.Column{Name: f.Name, Type: f.Type, Field: i}, folderSide) {
			s.folders = append(s.folders, s.picks[len(s.picks)-1])
		}
	}
	s.index = names.Of(all)
	return s
}

func (s *scope) findAll(flag string, wanted []string) (picks []pick, _ error) {
	for _, name := range wanted {
		p, err := s.find(strings.TrimSpace(name))
		if err != nil {
			return nil, exit.Usagef("%s: %w", flag, err)
		}
		picks = append(picks, p)
	}
	return picks, nil
}

// find takes a name as it is or, failing that, as a path into a struct.
func (s *scope) find(name string) (pick, error) {
	at, err := s.index.Find(name)
	if err == nil {
		return s.picks[at], nil
	}
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || !names.IsMissing(err) {
		return pick{}, err
	}
	p, err := s.find(name[:dot])
	if err != nil {
		return p, err
	}
	fields := p.Type.Logical().Fields
	splits := p.Field < 0 && datum.Columns("", p.Type)[0].Field >= 0
	if !splits && column.StorageOf(p.Type) != column.Struct {
		return p, fmt.Errorf("%s has no fields to choose from", p.Name)
	}
	if at, err = names.OfFields(fields).Find(name[dot+1:]); err != nil {
		return p, fmt.Errorf("in %s: %w", p.Name, err)
	}
	t := fields[at].Type
	if splits {
		p.Field = at
	} else if p.path = append(slices.Clone(p.path), at); p.Type.Nullable() {
		t = nullable(t)
	}
	p.Name, p.Type = p.Name+"."+fields[at].Name, t
	return p, nil
}
