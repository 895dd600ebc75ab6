package database

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/types/shape"
)

// Column is a column's name and the type of its values.
type Column struct {
	Name string
	Type *shape.Type
}

// sqlTypes holds the types of new columns in SQLite, PostgreSQL and MySQL. Any
// other kind is stored as JSON, in the type of Text.
var sqlTypes = map[shape.Kind][3]string{
	shape.Bool:      {"BOOLEAN", "BOOLEAN", "BOOLEAN"},
	shape.I8:        {"INTEGER", "SMALLINT", "TINYINT"},
	shape.U8:        {"INTEGER", "SMALLINT", "SMALLINT"},
	shape.I16:       {"INTEGER", "SMALLINT", "SMALLINT"},
	shape.U16:       {"INTEGER", "INTEGER", "INT"},
	shape.I32:       {"INTEGER", "INTEGER", "INT"},
	shape.VInt:      {"INTEGER", "INTEGER", "INT"},
	shape.U32:       {"INTEGER", "BIGINT", "BIGINT"},
	shape.I64:       {"INTEGER", "BIGINT", "BIGINT"},
	shape.VLong:     {"INTEGER", "BIGINT", "BIGINT"},
	shape.U64:       {"INTEGER", "NUMERIC(20)", "BIGINT UNSIGNED"},
	shape.ULEB:      {"INTEGER", "NUMERIC(20)", "BIGINT UNSIGNED"},
	shape.F32:       {"REAL", "REAL", "FLOAT"},
	shape.F64:       {"REAL", "DOUBLE PRECISION", "DOUBLE"},
	shape.Text:      {"TEXT", "TEXT", "LONGTEXT"},
	shape.Bytes:     {"BLOB", "BYTEA", "LONGBLOB"},
	shape.Timestamp: {"TIMESTAMP", "TIMESTAMPTZ", "DATETIME(6)"},
	shape.Date:      {"DATE", "DATE", "DATE"},
	shape.Time:      {"TIME", "TIME", "TIME(6)"},
	shape.Decimal:   {"DECIMAL_TEXT", "NUMERIC", "LONGTEXT"},
}

func (d *dialect) sqlType(t *shape.Type) string {
	t = t.Logical()
	if t.Kind == shape.Decimal && t.Precision > 0 {
		name := "DECIMAL"
		if d == sqlite && t.Precision > 15 {
			// Without TEXT in its type's name, SQLite keeps 15 digits of a number.
			name = "DECIMAL_TEXT"
		}
		if d != mysql || t.Precision <= 65 && t.Scale <= 30 {
			return fmt.Sprintf("%s(%d,%d)", name, t.Precision, t.Scale)
		}
	}
	if t.Local && d == postgres {
		return d.zoneless
	}
	names, ok := sqlTypes[t.Kind]
	if !ok {
		names = sqlTypes[shape.Text]
	}
	return names[map[*dialect]int{sqlite: 0, postgres: 1, mysql: 2}[d]]
}

// serverKinds maps the type names that the drivers report. Any other type is
// read as text, and so are times of day, which in MySQL reach 838 hours.
var serverKinds = map[string]shape.Kind{
	"BOOL": shape.Bool, "BOOLEAN": shape.Bool,
	"INT2": shape.I32, "INT4": shape.I32, "INT8": shape.I64, "OID": shape.I64,
	"TINYINT": shape.I32, "SMALLINT": shape.I32, "MEDIUMINT": shape.I32, "INT": shape.I32, "YEAR": shape.I32, "BIGINT": shape.I64,
	"UNSIGNED TINYINT": shape.I32, "UNSIGNED SMALLINT": shape.I32, "UNSIGNED MEDIUMINT": shape.I32,
	"UNSIGNED INT": shape.I64, "UNSIGNED BIGINT": shape.U64,
	"FLOAT4": shape.F32, "FLOAT": shape.F32, "FLOAT8": shape.F64, "DOUBLE": shape.F64,
	"NUMERIC": shape.Decimal, "DECIMAL": shape.Decimal,
	"DATE": shape.Date, "TIMESTAMP": shape.Timestamp, "TIMESTAMPTZ": shape.Timestamp, "DATETIME": shape.Timestamp,
	"BYTEA": shape.Bytes, "BINARY": shape.Bytes, "VARBINARY": shape.Bytes, "GEOMETRY": shape.Bytes, "VECTOR": shape.Bytes,
	"TINYBLOB": shape.Bytes, "BLOB": shape.Bytes, "MEDIUMBLOB": shape.Bytes, "LONGBLOB": shape.Bytes,
}

// Columns describes a source in the layout of a Sqoop record, in which every
// column may be NULL.
func (s *Source) Columns(ctx context.Context) ([]Column, error) {
	v, err := s.begin(ctx, "")
	if err != nil {
		return nil, s.wrap(err)
	}
	defer v.end()
	described, err := s.describe(ctx, v)
	if err != nil {
		return nil, s.wrap(err)
	}
	var held []int64
	if s.dialect == sqlite {
		if held, err = s.storageClasses(ctx, v, columnNames(described)); err != nil {
			return nil, s.wrap(err)
		}
	}
	columns := make([]Column, len(described))
	for i, c := range described {
		var t *shape.Type
		if s.dialect == sqlite {
			t = sqliteType(strings.ToUpper(c.DatabaseTypeName()), held[i])
		} else {
			t = s.dialect.serverType(c)
		}
		if t.Kind == shape.Timestamp {
			// MySQL's TIMESTAMP is an instant, and so is all of SQLite's time, by convention.
			t.Unit, t.Local = shape.Sqoop, s.dialect.zoneless == c.DatabaseTypeName() && s.dialect != sqlite
		}
		columns[i] = Column{c.Name(), &shape.Type{Kind: shape.Optional, TrueIsNull: true, Elem: t}}
	}
	return columns, nil
}

func (d *dialect) serverType(c *sql.ColumnType) *shape.Type {
	kind, known := serverKinds[c.DatabaseTypeName()]
	switch {
	case d == mysql && c.DatabaseTypeName() == "BIT":
		kind = shape.Bytes
	case !known:
		kind = shape.Text
	}
	if precision, scale, ok := c.DecimalSize(); ok && kind == shape.Decimal {
		return decimalType(int(precision), int(scale))
	}
	return shape.Of(kind)
}

func decimalType(precision, scale int) *shape.Type {
	t := shape.Of(shape.Decimal)
	if 0 <= scale && scale <= precision && precision <= 1000 {
		t.Precision, t.Scale = precision, scale
	}
	return t
}

// What a SQLite column holds, which its declared type does not bind.
const (
	holdsIntegers = 1 << iota
	holdsReals
	holdsText
	holdsBlobs
	holdsLongIntegers // too long for a float
	holdsNonBooleans
)

func (s *Source) storageClasses(ctx context.Context, q querier, names []string) ([]int64, error) {
	from, _ := s.from()
	held, targets, tests := make([]int64, len(names)), make([]any, len(names)), make([]string, len(names))
	for i, name := range names {
		// The sum of distinct bits is their union.
		tests[i] = fmt.Sprintf(`coalesce(sum(DISTINCT CASE typeof(%[1]s) WHEN 'null' THEN 0 WHEN 'real' THEN %d WHEN 'text' THEN %d WHEN 'blob' THEN %d
			ELSE CASE WHEN %[1]s IN (0, 1) THEN %[5]d WHEN %[1]s BETWEEN -(1 << 53) AND 1 << 53 THEN %[6]d ELSE %[7]d END END), 0)`,
			s.column(name), holdsReals, holdsText, holdsBlobs, holdsIntegers, holdsNonBooleans, holdsLongIntegers)
		targets[i] = &held[i]
	}
	return held, q.QueryRowContext(ctx, "SELECT "+strings.Join(tests, ", ")+from, s.Args...).Scan(targets...)
}

var declaredDecimal = lazy.Regexp(`^(?:DECIMAL|NUMERIC)(?:_TEXT)?\s*(?:\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?$`)

// sqliteType picks a type that holds all of a column's values, and the
// declared one where it does.
func sqliteType(declared string, held int64) *shape.Type {
	const integers = holdsIntegers | holdsNonBooleans | holdsLongIntegers
	only := func(classes int64) bool { return held&^classes == 0 }
	has := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(declared) }
	size := declaredDecimal().FindStringSubmatch(declared)
	switch {
	case held&holdsBlobs != 0, held == 0 && has("BLOB"):
		return shape.Of(shape.Bytes)
	case has("^BOOL") && only(holdsIntegers):
		return shape.Of(shape.Bool)
	case declared == "DATE" && only(holdsText):
		return shape.Of(shape.Date)
	case has("^(DATETIME|TIMESTAMP)") && only(holdsText):
		return shape.Of(shape.Timestamp)
	case size != nil && (has("_TEXT") || size[1] != "" && held&holdsText == 0):
		precision, _ := strconv.Atoi(size[1])
		scale, _ := strconv.Atoi(size[2])
		return decimalType(precision, scale)
	case held == 0 && has("INT"), held != 0 && only(integers):
		return shape.Of(shape.I64)
	case held == 0 && has("REAL|FLOA|DOUB|NUM"), held != 0 && only(holdsReals|holdsIntegers|holdsNonBooleans): //nolint:misspell // SQLite looks for these stems.
		return shape.Of(shape.F64)
	}
	return shape.Of(shape.Text)
}
