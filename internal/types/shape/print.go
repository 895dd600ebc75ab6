package shape

import (
	"fmt"
	"strconv"
	"strings"
)

// String returns text that Parse turns into the same type, on one line. A flat
// struct reads name:text,age:i32.
func (t *Type) String() string { return New(t).String() }

// String returns text that Parse turns into the same schema, on one line.
func (s *Schema) String() string {
	p := printer{names: map[*Type]string{}}
	var statements []string
	named := p.nameTypes(s.types())
	for _, t := range named {
		statements = append(statements, "type "+quote(p.names[t])+" = "+p.body(t))
	}
	for _, b := range s.bindings {
		classes := make([]string, len(b.Classes))
		for i, class := range b.Classes {
			classes[i] = quote(class)
		}
		statements = append(statements, "class "+strings.Join(classes, ", ")+" = "+p.typ(b.Type))
	}
	if t := s.root; t != nil && t.Kind == Struct && len(t.Fields) > 0 && t.Class == "" && p.names[t] == "" {
		statements = append(statements, p.fields(t))
	} else if t != nil && t.Codec == CodecRecord && p.names[t] == "" {
		statements = append(statements, p.members(t.Form.Wire, t.Form))
	} else if t != nil {
		statements = append(statements, p.typ(t))
	}
	return strings.Join(statements, "; ")
}

// Stored returns the form that goes into a file's header, which states the
// oldest version that can say it.
func (s *Schema) Stored() string {
	version := 1
	for _, t := range s.types() {
		if t.Contains(func(t *Type) bool { return t.Form != nil || t.Inner != "" }) {
			version = 2
		}
	}
	return fmt.Sprintf("version %d; %s", version, s)
}

func (s *Schema) types() []*Type {
	var all []*Type
	for _, b := range s.bindings {
		all = append(all, b.Type)
	}
	if s.root != nil {
		all = append(all, s.root)
	}
	return all
}

type printer struct {
	names map[*Type]string
	// inRow is set inside a Hive row, where being optional goes without saying.
	inRow bool
}

// nameTypes gives each named type a name of its own: two Go packages may share one.
func (p *printer) nameTypes(roots []*Type) []*Type {
	var named []*Type
	seen, taken := map[*Type]bool{}, map[string]bool{}
	for _, root := range roots {
		if root.Codec == CodecAvro && root.Name == "" { // its own text declares its types
			continue
		}
		root.walk(seen, func(t *Type) {
			if t.Name == "" {
				return
			}
			name := t.Name
			for n := 2; taken[name] || isReserved(name); n++ {
				name = t.Name + strconv.Itoa(n)
			}
			p.names[t], taken[name], named = name, true, append(named, t)
		})
	}
	return named
}

func quote(name string) string {
	if strings.TrimFunc(name, isWordRune) != "" || name == "was" {
		return strconv.Quote(name)
	}
	return name
}

func (p printer) typ(t *Type) string {
	if name, ok := p.names[t]; ok {
		return quote(name)
	}
	return p.body(t)
}

func (p printer) body(t *Type) string {
	if t.Class != "" {
		return strings.TrimPrefix(t.Class, IO)
	}
	var args []string
	if t.Len != Of(t.Kind).Len {
		args = append(args, t.Len.String())
	}
	name := t.Kind.String()
	switch t.Kind {
	case Struct:
		return "{" + p.fields(t) + "}"
	case Decoder:
		return p.decoder(t)
	case Optional:
		if p.inRow {
			return p.typ(t.Elem)
		}
		if t.TrueIsNull {
			name = "nullable"
		}
	case Map:
		args = append(args, p.typ(t.Key))
	}
	switch {
	case t.Elem != nil:
		args = append(args, p.typ(t.Elem))
	case t.Local:
		args = append(args, unitNames[t.Unit], "local")
	case t.Unit != Millis:
		args = append(args, unitNames[t.Unit])
	case t.Precision > 0:
		args = append(args, strconv.Itoa(t.Precision), strconv.Itoa(t.Scale))
	}
	if len(args) == 0 {
		return name
	}
	return name + "(" + strings.Join(args, ",") + ")"
}

func (p printer) decoder(t *Type) string {
	if t.Form != nil {
		return p.form(t)
	}
	switch t.Codec {
	case CodecGrid:
		return "grid(" + p.typ(t.View.Elem.Elem) + ")"
	case CodecOneOf:
		choices := &Type{}
		for _, f := range t.View.Fields {
			f.Type = f.Type.Elem
			choices.Fields = append(choices.Fields, f)
		}
		return "oneof{" + p.fields(choices) + "}"
	}
	p.inRow = true
	if t.Separator != 1 || t.Inner != "" {
		separators := fmt.Sprintf("%q", string([]byte{t.Separator}))
		for i := range len(t.Inner) {
			separators += fmt.Sprintf(", %q", t.Inner[i:i+1])
		}
		return fmt.Sprintf("hive(%s)%s", separators, p.body(t.View))
	}
	return "hive" + p.body(t.View)
}

func (p printer) fields(t *Type) string { return p.members(t, &Form{}) }

// String returns the length as the schema language writes it.
func (l Length) String() string {
	switch {
	case l.Rest:
		return "rest"
	case l.Prefix == Null:
		return strconv.Itoa(l.Fixed)
	case l.Nullable:
		return l.Prefix.String() + "?"
	}
	return l.Prefix.String()
}
