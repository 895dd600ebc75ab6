package ddl

import (
	"strings"

	"github.com/marfil/marfil/internal/conf/limit"
	"github.com/marfil/marfil/internal/format/hive/catalog"
)

// kinds has Hive's names of types, and Spark's.
var kinds = map[string]catalog.Kind{
	"void": catalog.Void, "boolean": catalog.Boolean, "tinyint": catalog.TinyInt, "byte": catalog.TinyInt,
	"smallint": catalog.SmallInt, "short": catalog.SmallInt, "int": catalog.Int, "integer": catalog.Int,
	"bigint": catalog.BigInt, "long": catalog.BigInt, "float": catalog.Float, "real": catalog.Float, "double": catalog.Double,
	"decimal": catalog.Decimal, "dec": catalog.Decimal, "numeric": catalog.Decimal, "string": catalog.String,
	"varchar": catalog.Varchar, "char": catalog.Char, "binary": catalog.Binary, "date": catalog.Date,
	"timestamp": catalog.Timestamp, "timestamp_ntz": catalog.Timestamp, "timestamp_ltz": catalog.Instant,
	"timestamplocaltz": catalog.Instant, "array": catalog.Array, "map": catalog.Map, "struct": catalog.Struct, "uniontype": catalog.Union,
}

// ParseType reads a type as a metastore holds it, such as map<string,array<int>>.
func ParseType(text string) (*catalog.Type, error) {
	s := scanner{text: text}
	t := s.columnType(0)
	if !s.atEnd() {
		s.expected("the type's end")
	}
	return t, s.err
}

func (s *scanner) columnType(depth int) *catalog.Type {
	s.rest()
	start := s.pos
	kind, ok := kinds[strings.ToLower(s.word())]
	t := &catalog.Type{Kind: kind}
	switch {
	case !ok:
		s.pos = start
		s.expected("one of Hive's types")
	case depth >= limit.Depth:
		s.fail("a type nests more than %d levels", limit.Depth)
	case kind == catalog.Double:
		s.accept("precision")
	case kind == catalog.Timestamp && s.accept("with local time zone"):
		if t.Kind = catalog.Instant; s.peek("(") {
			s.skipToken()
		}
	case kind == catalog.Decimal:
		if t.Size = 10; s.accept("(") {
			if t.Size = s.number(); s.accept(",") {
				t.Scale = s.number()
			}
			s.expect(")")
		}
	case kind == catalog.Char, kind == catalog.Varchar:
		s.expect("(")
		t.Size = s.number()
		s.expect(")")
	case kind.IsNested():
		s.expect("<")
		for more := true; more; more = s.accept(",") {
			t.Parts = append(t.Parts, s.part(kind, depth+1))
		}
		s.expect(">")
	}
	if s.accept("collate") {
		s.name()
	}
	if err := t.Check(); err != nil {
		s.fail("%w", err)
	}
	return t
}

func (s *scanner) part(of catalog.Kind, depth int) (c catalog.Column) {
	if of == catalog.Struct {
		c.Name = s.fieldName()
	}
	c.Type = s.columnType(depth)
	if s.accept("not null"); s.accept("comment") {
		s.literal()
	}
	return c
}

// fieldName takes a struct's field up to its type. Hive prints these names
// without quotes, whatever they hold.
func (s *scanner) fieldName() string {
	rest := s.rest()
	if n := strings.IndexAny(rest, ":,<>()`'\"\n"); n > 0 && rest[n] == ':' {
		s.pos += n + 1
		return strings.ToLower(strings.TrimSpace(rest[:n]))
	}
	name := s.name()
	s.accept(":")
	return name
}
