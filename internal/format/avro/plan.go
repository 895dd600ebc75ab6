package avro

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// op is what a step does.
type op uint8

const (
	opNull op = iota
	opBoolean
	opInt
	opLong
	opNumberAsFloat
	opFloat
	opDouble
	opBytes
	opEnum
	opDecimal
	opBigDecimal
	opUUID
	opDuration
	opTime
	opRecord
	opArray
	opMap
	// opBranch reads which branch the writer took, and opChoice fills one choice of the reader's union.
	opBranch
	opChoice
	// opDefault reads a default in the place of the input.
	opDefault
	// opRefuse stands for a branch that the reader's schema cannot take.
	opRefuse
)

// step reads a value of the writer's type as one of the reader's. A plan of steps
// does not change, so pieces share it.
type step struct {
	op      op
	written *node
	shape   *shape.Type
	// weight is how many slots the value fills, at most.
	weight int
	// parts are the branches, or else the one step for an element, a choice or a default.
	parts  []*step
	fields []fieldStep
	// choice is the tag of a union, or -1 where it has one type besides null.
	choice int
	// symbols are what an enum's numbers stand for. One that the reader lacks is nil.
	symbols  [][]byte
	constant []byte
	// meaning is the type that states a decimal's scale or a time's unit.
	meaning *node
	timing  timing
	err     error
}

// fieldStep reads a field into a child of the record's vector or, with no step, skips it.
type fieldStep struct {
	*step
	name    string
	skipped *node
	child   int
}

type planKey struct {
	writer, reader *node
	shape          *shape.Type
}

// planner resolves a writer's schema with a reader's, by Avro's rules.
type planner struct {
	known map[planKey]*step
	// zoned says that a step turns an instant into a wall-clock reading.
	zoned bool
}

func newPlanner() *planner { return &planner{known: map[planKey]*step{}} }

func (p *planner) plan(w, r *node, t *shape.Type) (*step, error) {
	key := planKey{w, r, t}
	if s := p.known[key]; s != nil {
		return s, s.err
	} else if len(p.known) > 4*mostTypes {
		return nil, errors.New("the two schemas are too large to resolve")
	}
	s := &step{written: w, shape: t, weight: max(r.weight, 1)}
	p.known[key] = s
	switch {
	case w.kind == kindUnion:
		p.planBranches(s, r)
	case r.kind == kindUnion:
		s.err = p.planChoice(s, r)
	case !promotes(w, r):
		s.err = mismatch(w, r)
	case w.kind >= kindRecord:
		s.err = p.planNested(s, r)
	default:
		s.err = p.planPlain(s, r)
	}
	if s.err != nil {
		s.op = opRefuse
	}
	return s, s.err
}

func mismatch(w, r *node) error {
	return fmt.Errorf("the file's %v cannot be read as the schema's %v", w, r)
}

// planBranches refuses a branch only when a value takes it, as Java does.
func (p *planner) planBranches(s *step, r *node) {
	s.op = opBranch
	for _, branch := range s.written.parts {
		part, err := p.plan(branch, r, s.shape)
		if err != nil {
			part = &step{op: opRefuse, err: err}
		}
		s.parts = append(s.parts, part)
	}
}

func (p *planner) planChoice(s *step, r *node) error {
	w := s.written
	var branch *node
	for _, matches := range []func(r *node) bool{
		func(r *node) bool {
			return r.kind == w.kind && (!w.isNamed() || fullName(r.Name, r.Namespace) == fullName(w.Name, w.Namespace))
		},
		func(r *node) bool { return r.kind == w.kind && isCalled(r, w.Name) },
		func(r *node) bool { return promotes(w, r) },
	} {
		if i := slices.IndexFunc(r.parts, matches); i >= 0 && branch == nil {
			branch = r.parts[i]
		}
	}
	if branch == nil {
		return mismatch(w, r)
	} else if branch.kind == kindNull {
		return nil
	}
	choices, t := r.choices(), s.shape
	if s.op, s.choice = opChoice, slices.Index(choices, branch); len(choices) > 1 {
		t = t.Logical().Fields[1+s.choice].Type
	} else {
		s.choice = -1
	}
	part, err := p.plan(w, branch, t)
	s.parts = []*step{part}
	return err
}

func isCalled(n *node, name string) bool {
	return lastName(n.Name) == lastName(name) || slices.ContainsFunc(n.Aliases, func(alias string) bool { return lastName(alias) == lastName(name) })
}

// promotes does not ask that names agree, as Hive makes up the names of its records.
func promotes(w, r *node) bool {
	switch w.kind {
	case kindInt, kindLong, kindFloat:
		return w.kind <= r.kind && r.kind <= kindDouble
	case kindBytes, kindString:
		return r.kind == kindBytes || r.kind == kindString
	case kindFixed:
		return r.kind == kindFixed && r.Size == w.Size
	}
	return w.kind == r.kind
}

func (p *planner) planNested(s *step, r *node) error {
	t := s.shape.Logical()
	if r.kind == kindRecord {
		return p.planRecord(s, r, allFields(t))
	}
	if s.op = opArray; r.kind == kindMap {
		s.op = opMap
	}
	part, err := p.plan(s.written.parts[0], r.parts[0], t.Elem)
	s.parts = []*step{part}
	return err
}

// target is a field of the reader's record, and the type that it is to have.
type target struct {
	field int
	shape *shape.Type
}

func allFields(t *shape.Type) (targets []target) {
	for i, f := range t.Fields {
		targets = append(targets, target{i, f.Type})
	}
	return targets
}

func (p *planner) planRecord(s *step, r *node, targets []target) error {
	w := s.written
	s.op, s.fields = opRecord, make([]fieldStep, len(w.parts))
	for i, part := range w.parts {
		s.fields[i] = fieldStep{name: w.Fields[i].Name, skipped: part}
	}
	sources := matchFields(w.Fields, r.Fields)
	for child, t := range targets {
		var part *step
		var err error
		name, source := r.Fields[t.field].Name, sources[t.field]
		if source >= 0 {
			part, err = p.plan(w.parts[source], r.parts[t.field], t.shape)
			s.fields[source] = fieldStep{step: part, name: name, child: child}
		} else {
			part, err = p.planDefault(&r.Fields[t.field], r.parts[t.field], t.shape)
			s.fields = append(s.fields, fieldStep{step: part, name: name, child: child})
		}
		if err != nil {
			return inField(name, err)
		}
	}
	return nil
}

// matchFields returns the writer's field for each of the reader's, or -1. It goes by
// name, then by alias, and then by name in any letter case, since Hive lowers it.
func matchFields(written, read []avro.SchemaField) []int {
	sources, taken := slices.Repeat([]int{-1}, len(read)), make([]bool, len(written))
	match := func(spell func(string) string, names func(f *avro.SchemaField) []string) {
		places := map[string]int{}
		for i := range written {
			if !taken[i] {
				places[spell(written[i].Name)] = i
			}
		}
		for i := range read {
			for _, name := range names(&read[i]) {
				if place, ok := places[spell(name)]; ok && sources[i] < 0 && !taken[place] {
					sources[i], taken[place] = place, true
				}
			}
		}
	}
	same, name := func(name string) string { return name }, func(f *avro.SchemaField) []string { return []string{f.Name} }
	match(same, name)
	match(same, func(f *avro.SchemaField) []string { return f.Aliases })
	match(strings.ToLower, name)
	return sources
}

func (p *planner) planDefault(f *avro.SchemaField, r *node, t *shape.Type) (*step, error) {
	if !f.HasDefault {
		return nil, errors.New("the file lacks it, and the schema gives it no default")
	}
	s := &step{op: opDefault, shape: t, weight: max(r.weight, 1)}
	schema, err := f.Type.Schema(avro.WithLaxNames(nil))
	if err == nil {
		s.constant, err = schema.AppendEncode(nil, f.Default)
	}
	if err != nil {
		return nil, fmt.Errorf("its default: %w", err)
	}
	part, err := p.plan(r, r, t)
	s.parts = []*step{part}
	return s, err
}

var plainOps = [...]op{opNull, opBoolean, opInt, opLong, opFloat, opDouble, opBytes, opBytes, opBytes, opEnum}

var logicalOps = map[string]op{decimalType: opDecimal, bigDecimalType: opBigDecimal, uuidType: opUUID, durationType: opDuration}

func (p *planner) planPlain(s *step, r *node) error {
	w, t := s.written, s.shape.Logical()
	// The writer knows best what its numbers count.
	if s.meaning = r; w.logical != "" && r.logical != "" {
		if s.meaning = w; shapeOf(w, false).Kind != t.Kind {
			return mismatch(w, r)
		}
	}
	switch s.op = plainOps[w.kind]; {
	case r.logical != "":
		if s.op = cmp.Or(logicalOps[s.meaning.logical], opTime); s.op == opTime {
			s.timing = newTiming(timeTypes[s.meaning.logical].Type, t)
			p.zoned = p.zoned || s.timing.toWall
		}
	case w.kind < kindFloat && column.StorageOf(t) == column.Floats:
		s.op = opNumberAsFloat
	case w.kind == kindEnum:
		s.symbols = matchSymbols(w, r)
	}
	return nil
}

func matchSymbols(w, r *node) [][]byte {
	known, symbols := map[string]bool{}, make([][]byte, len(w.Symbols))
	for _, symbol := range r.Symbols {
		known[symbol] = true
	}
	for i, symbol := range w.Symbols {
		if known[symbol] {
			symbols[i] = []byte(symbol)
		} else if r.HasEnumDefault {
			symbols[i] = []byte(r.EnumDefault)
		}
	}
	return symbols
}
