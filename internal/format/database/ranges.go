package database

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/gob"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/format/names"
)

const (
	// MaxRanges is the most ranges that a source is cut into, NULL's aside.
	MaxRanges = 256
	// By default there is a range per rowsPerRange rows, up to defaultRanges. The
	// count ignores the workers, so that they do not change a job's result.
	rowsPerRange  = 50_000
	defaultRanges = 16
)

// Range is a part of a source. It holds no password, so it can travel.
type Range struct {
	// Columns are read, in the order of OrderBy.
	Columns, OrderBy []string
	// SplitBy is the column that the bounds apply to, or empty for all rows.
	SplitBy string
	// Null selects the rows that have no value in it.
	Null bool
	// A row belongs to the first range whose bound it is Below, so it must be
	// AtLeast every earlier one. The ranges then hold each row once even if the
	// database compares in another order than it sorts, as with MySQL's ENUM.
	AtLeast []any
	Below   any
	// Snapshot names the PostgreSQL snapshot that all ranges share.
	Snapshot string
	// Rows estimates the range's size.
	Rows int64
}

// Encode serialises the range.
func (r *Range) Encode() ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(r)
	return b.Bytes(), err
}

// DecodeRange reverses Encode.
func DecodeRange(data []byte) (*Range, error) {
	r := new(Range)
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(r); err != nil {
		return nil, fmt.Errorf("the split is not one of a database: %w", err)
	}
	return r, nil
}

// String describes the rows of the range, and is empty if it holds all.
func (r *Range) String() string {
	show := func(v any) string {
		if b, ok := v.([]byte); ok {
			v = string(b)
		}
		if s, ok := v.(string); ok {
			return fmt.Sprintf("%.40q", s)
		}
		return fmt.Sprint(v)
	}
	switch {
	case r.SplitBy == "":
		return ""
	case r.Null:
		return r.SplitBy + " is NULL"
	case len(r.AtLeast) == 0 && r.Below == nil:
		return r.SplitBy + " is not NULL"
	case len(r.AtLeast) == 0:
		return r.SplitBy + " < " + show(r.Below)
	case r.Below == nil:
		return r.SplitBy + " >= " + show(r.AtLeast[len(r.AtLeast)-1])
	}
	return show(r.AtLeast[len(r.AtLeast)-1]) + " <= " + r.SplitBy + " < " + show(r.Below)
}

func (s *Source) selectRange(r *Range) (string, []any, error) {
	from, err := s.from()
	var columns, conditions, order []string
	for _, name := range r.Columns {
		columns = append(columns, fmt.Sprintf(s.dialect.raw, s.column(name)))
	}
	args := slices.Clone(s.Args)
	compare := func(operator string, bound any) {
		args = append(args, bound)
		conditions = append(conditions, s.column(r.SplitBy)+operator+s.dialect.placeholder(len(args)))
	}
	// The tightest bound comes first, for the planner to pick.
	for _, bound := range slices.Backward(r.AtLeast) {
		compare(" >= ", bound)
	}
	if r.Below != nil {
		compare(" < ", r.Below)
	}
	if r.Null {
		conditions = []string{s.column(r.SplitBy) + s.dialect.isNull}
	} else if r.SplitBy != "" && conditions == nil {
		conditions = []string{s.notNull(r.SplitBy)}
	}
	query := "SELECT " + strings.Join(columns, ", ") + from
	if conditions != nil {
		query += " WHERE " + strings.Join(conditions, " AND ")
	}
	for _, name := range r.OrderBy {
		order = append(order, s.column(name))
	}
	if order != nil {
		query += " ORDER BY " + strings.Join(order, ", ")
	}
	return query, args, err
}

func (s *Source) notNull(name string) string {
	return "NOT (" + s.column(name) + s.dialect.isNull + ")"
}

// Cut says how to read a source.
type Cut struct {
	// Columns are the ones to read, or nil for all. Letter case and underscores need not match.
	Columns []string
	// SplitBy is the column to cut by. It defaults to the first of a table's
	// primary key; without one there is a single range.
	SplitBy string
	// Ranges is how many to aim for; 0 goes by the number of rows.
	Ranges int
	// OnEnd takes a function to call once all ranges are read. It lets them
	// share a snapshot, where the database can. It may be nil.
	OnEnd func(release func())
}

// Plan cuts the source into ranges that together hold each row once.
func (s *Source) Plan(ctx context.Context, cut Cut) ([]*Range, error) {
	if cut.Ranges < 0 || cut.Ranges > MaxRanges {
		return nil, s.wrap(fmt.Errorf("cannot make %d splits; the limit is %d", cut.Ranges, MaxRanges))
	}
	// The snapshot must outlive ctx, which may be the planning step's alone.
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	v, err := s.begin(lifetime, "")
	if err != nil {
		cancel()
		return nil, s.wrap(err)
	}
	v.cancel = cancel
	ranges, err := s.plan(ctx, v, cut)
	if err != nil || len(ranges) == 1 || s.dialect != postgres || cut.OnEnd == nil {
		v.end()
		return ranges, s.wrap(err)
	}
	var snapshot, timeout string
	const export = `SELECT pg_export_snapshot(), set_config('idle_in_transaction_session_timeout', '0', true)`
	if err := v.QueryRowContext(ctx, export).Scan(&snapshot, &timeout); err != nil {
		v.end()
		return nil, s.wrap(err)
	}
	for _, r := range ranges {
		r.Snapshot = snapshot
	}
	cut.OnEnd(v.end)
	return ranges, nil
}

func (s *Source) plan(ctx context.Context, q querier, cut Cut) ([]*Range, error) {
	described, err := s.describe(ctx, q)
	if err != nil {
		return nil, err
	}
	columns := columnNames(described)
	if cut.Columns == nil {
		cut.Columns = columns
	}
	var whole Range
	if whole.Columns, err = findColumns(columns, cut.Columns); err != nil {
		return nil, err
	}
	if s.Table != "" {
		table, _ := s.dialect.parseTableName(s.Table)
		if whole.OrderBy, err = list[string](ctx, q, s.dialect.primaryKey, s.dialect.locate(table)...); err != nil {
			return nil, err
		}
	}
	if cut.SplitBy == "" {
		if len(whole.OrderBy) == 0 || cut.Ranges == 1 {
			return []*Range{&whole}, nil
		}
		cut.SplitBy = whole.OrderBy[0]
	}
	i, err := names.Find(columns, cut.SplitBy)
	if err != nil {
		return nil, fmt.Errorf("cannot split: %w", err)
	}
	whole.SplitBy = columns[i]
	whole.OrderBy = slices.Insert(slices.DeleteFunc(whole.OrderBy, func(name string) bool { return name == columns[i] }), 0, columns[i])
	bounds, values, nulls, err := s.findBounds(ctx, q, described[i], cut.Ranges)
	if err != nil {
		return nil, fmt.Errorf("cannot split by %s: %w", whole.SplitBy, err)
	}
	var ranges []*Range
	for i, below := range append(slices.Clone(bounds), nil) {
		r := whole
		r.AtLeast, r.Below, r.Rows = bounds[:i], below, values/int64(len(bounds)+1)
		ranges = append(ranges, &r)
	}
	if nulls > 0 {
		whole.Null, whole.Rows = true, nulls
		ranges = append(ranges, &whole)
	}
	return ranges, nil
}

func findColumns(columns, wanted []string) ([]string, error) {
	var found []string
	for _, name := range wanted {
		i, err := names.Find(columns, name)
		if err != nil {
			return nil, err
		}
		if j := slices.Index(found, columns[i]); j >= 0 {
			return nil, fmt.Errorf("%q and %q both stand for column %q", wanted[j], name, columns[i])
		}
		found = append(found, columns[i])
	}
	return found, nil
}

// findBounds returns the values at which the column's rows divide evenly, and
// how many rows have a value and how many have none.
func (s *Source) findBounds(ctx context.Context, q querier, by *sql.ColumnType, ranges int) (bounds []any, values, nulls int64, err error) {
	from, _ := s.from()
	column, bound := s.column(by.Name()), s.dialect.bound
	if s.dialect == mysql && by.DatabaseTypeName() == "BIT" {
		// It arrives as bytes, which an index and a scan compare with it in different ways.
		bound = "CAST(%s AS UNSIGNED)"
	}
	if err := q.QueryRowContext(ctx, "SELECT count("+column+"), count(*) - count("+column+")"+from, s.Args...).Scan(&values, &nulls); err != nil {
		return nil, 0, 0, err
	}
	n := int64(ranges)
	if n == 0 {
		n = min(defaultRanges, values/rowsPerRange+1)
	}
	if n = min(n, values); n <= 1 {
		return nil, values, nulls, nil
	}
	step := (values + n - 1) / n
	selected := func(column string) string { return "SELECT " + fmt.Sprintf(bound, column) }
	present := from + " WHERE " + s.notNull(by.Name())

	// A serial number with few gaps needs no sorting.
	var ends [2]any
	for i, direction := range []string{" ASC", " DESC"} {
		query := selected(column) + present + " ORDER BY " + column + direction + " LIMIT 1"
		if err := q.QueryRowContext(ctx, query, s.Args...).Scan(&ends[i]); err != nil {
			return nil, 0, 0, err
		}
	}
	if bounds := serialBounds(ends[0], ends[1], values, n); bounds != nil {
		return bounds, values, nulls, nil
	}

	numbered := "SELECT " + column + " AS v, row_number() OVER (ORDER BY " + column + ") AS n" + present
	query := selected("v") + " FROM (" + numbered + ") AS numbered WHERE (n - 1) % " + strconv.FormatInt(step, 10) + " = 0 ORDER BY n"
	if bounds, err = list[any](ctx, q, query, s.Args...); err != nil || len(bounds) == 0 {
		return nil, values, nulls, err
	}
	// The first is the least value, which nothing is below.
	bounds = slices.CompactFunc(bounds, reflect.DeepEqual)[1:]
	return slices.DeleteFunc(bounds, bindsAsNull), values, nulls, nil
}

// bindsAsNull is true of empty bytes, which travel as nil.
func bindsAsNull(bound any) bool {
	b, isBytes := bound.([]byte)
	return isBytes && len(b) == 0
}

// serialBounds divides the integers from least to greatest into n ranges, if
// the count of rows suggests that half or more of them occur, once each.
func serialBounds(least, greatest any, rows, n int64) []any {
	low, isLow := least.(int64)
	high, isHigh := greatest.(int64)
	lowText, isText := least.(string)
	if isText {
		low, isLow = parseDigits(lowText)
		high, isHigh = parseDigits(fmt.Sprint(greatest))
	}
	span := high - low + 1
	if !isLow || !isHigh || high < low || span < rows || span/2 > rows {
		return nil
	}
	var bounds []any
	for i := int64(1); i < n; i++ {
		if bound := low + span*i/n; isText {
			bounds = append(bounds, strconv.FormatInt(bound, 10))
		} else {
			bounds = append(bounds, bound)
		}
	}
	return bounds
}

func parseDigits(s string) (int64, bool) {
	n, err := strconv.ParseInt(s, 10, 64)
	return n, err == nil
}
