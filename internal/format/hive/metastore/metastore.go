// Package metastore reads tables' definitions from the database of a Hive
// metastore, of any release from 0.13 on. It links no driver.
package metastore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/hive/ddl"
)

// Read returns all the tables, by name, in one read-only transaction.
func Read(ctx context.Context, url string) ([]*catalog.Table, error) {
	url = strings.TrimPrefix(url, "jdbc:")
	address, err := database.Parse(url)
	if err != nil {
		return nil, err
	}
	r := reader{ctx: ctx, quote: "`", tables: map[string]*catalog.Table{}, storages: map[string]storage{},
		columns: map[string][]catalog.Column{}, badColumns: map[string]error{}, serDeProperties: map[string]map[string]string{}}
	if strings.HasPrefix(strings.ToLower(url), "postgres") {
		r.quote = `"`
	}
	err = address.ReadOnly(ctx, func(tx *sql.Tx) error {
		r.tx = tx
		r.readStorages()
		r.readTables()
		r.readPartitions()
		return r.err
	})
	if err != nil {
		return nil, fmt.Errorf("the metastore %v: %w", address, err)
	}
	return slices.SortedFunc(maps.Values(r.tables), func(a, b *catalog.Table) int { return cmp.Compare(a.FullName(), b.FullName()) }), nil
}

// reader holds what it has read by the database's own numbers.
type reader struct {
	ctx   context.Context
	tx    *sql.Tx
	quote string
	err   error

	tables          map[string]*catalog.Table
	storages        map[string]storage
	columns         map[string][]catalog.Column
	badColumns      map[string]error
	serDeProperties map[string]map[string]string
}

// storage is a row of SDS, which each table and partition has.
type storage struct{ location, inputFormat, serDe, serDeID, columnsID string }

var identifier = lazy.Regexp(`\b[A-Z][A-Z0-9_]+\b`)

// each runs a query, whose words in upper case are names, and gives NULL as empty.
func (r *reader) each(query string, row func([]string)) {
	if r.err != nil {
		return
	}
	rows, err := r.tx.QueryContext(r.ctx, identifier().ReplaceAllString(query, r.quote+"${0}"+r.quote))
	if err != nil {
		r.err = fmt.Errorf("it does not have the tables of a Hive metastore, or they may not be read: %w", err)
		return
	}
	names, err := rows.Columns()
	cells, targets, texts := make([]sql.NullString, len(names)), make([]any, len(names)), make([]string, len(names))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(targets...); err == nil {
			for i, cell := range cells {
				texts[i] = cell.String
			}
			row(texts)
		}
	}
	r.err = errors.Join(err, rows.Err(), rows.Close())
}

func (r *reader) readStorages() {
	r.each(`select s.SD_ID, s.LOCATION, s.INPUT_FORMAT, d.SLIB, s.SERDE_ID, s.CD_ID from SDS s left join SERDES d on d.SERDE_ID = s.SERDE_ID`,
		func(row []string) { r.storages[row[0]] = storage{row[1], row[2], row[3], row[4], row[5]} })
	r.each(`select SERDE_ID, PARAM_KEY, PARAM_VALUE from SERDE_PARAMS`, func(row []string) {
		if r.serDeProperties[row[0]] == nil {
			r.serDeProperties[row[0]] = map[string]string{}
		}
		r.serDeProperties[row[0]][row[1]] = row[2]
	})
	r.each(`select CD_ID, COLUMN_NAME, TYPE_NAME from COLUMNS_V2 order by CD_ID, INTEGER_IDX`, func(row []string) {
		c, err := column(row[1], row[2])
		if r.columns[row[0]] = append(r.columns[row[0]], c); err != nil {
			r.badColumns[row[0]] = err
		}
	})
}

func column(name, typeName string) (catalog.Column, error) {
	t, err := ddl.ParseType(typeName)
	if err != nil {
		err = fmt.Errorf("column %s: %w", name, err)
	}
	return catalog.Column{Name: strings.ToLower(name), Type: t}, err
}

func (r *reader) layout(t *catalog.Table, s storage) catalog.Layout {
	columns := r.columns[s.columnsID]
	if err := r.badColumns[s.columnsID]; err != nil && s.serDe == catalog.Avro {
		columns = nil // Hive leaves a long type to the schema
	} else if err != nil {
		t.Refuse("%v", err)
	}
	return catalog.Layout{Columns: columns, InputFormat: s.inputFormat, SerDe: s.serDe, SerDeProperties: r.serDeProperties[s.serDeID]}
}

func (r *reader) readTables() {
	r.each(`select t.TBL_ID, d.NAME, t.TBL_NAME, t.TBL_TYPE, t.SD_ID from TBLS t join DBS d on d.DB_ID = t.DB_ID`, func(row []string) {
		if s := r.storages[row[4]]; row[3] != "VIRTUAL_VIEW" {
			t := &catalog.Table{Database: strings.ToLower(row[1]), Name: strings.ToLower(row[2]), Location: s.location,
				Properties: map[string]string{}, AllPartitions: true}
			t.Layout, r.tables[row[0]] = r.layout(t, s), t
		}
	})
	r.eachOfTable(`select TBL_ID, PARAM_KEY, PARAM_VALUE from TABLE_PARAMS`, func(t *catalog.Table, row []string) { t.Properties[row[1]] = row[2] })
	r.eachOfTable(`select TBL_ID, PKEY_NAME, PKEY_TYPE from PARTITION_KEYS order by TBL_ID, INTEGER_IDX`, func(t *catalog.Table, row []string) {
		c, err := column(row[1], row[2])
		if t.Keys = append(t.Keys, c); err != nil {
			t.Refuse("%v", err)
		}
	})
	for _, t := range r.tables {
		followSpark(t)
	}
}

// eachOfTable is each for a query that starts with TBL_ID.
func (r *reader) eachOfTable(query string, row func(*catalog.Table, []string)) {
	r.each(query, func(cells []string) {
		if t := r.tables[cells[0]]; t != nil {
			row(t, cells)
		}
	})
}

// followSpark corrects the entry of a table that Spark could not, or did not,
// describe in Hive's terms: it has a made-up column and location.
func followSpark(t *catalog.Table) {
	provider := t.Properties["spark.sql.sources.provider"]
	if provider == "" {
		return
	}
	if t.InputFormat == catalog.SequenceInput && len(t.Columns) == 1 && t.Columns[0].Name == "col" {
		t.Columns = nil
	}
	t.UseProvider(provider)
	t.Location = cmp.Or(t.SerDeProperties["path"], t.Location)
	t.AllPartitions = t.Properties["spark.sql.partitionProvider"] == "catalog"
}

func (r *reader) readPartitions() {
	// Partitions have rows of their own for layouts that are mostly the same.
	known := map[string]int{}
	r.eachOfTable(`select TBL_ID, PART_NAME, SD_ID from PARTITIONS order by TBL_ID, PART_ID`, func(t *catalog.Table, row []string) {
		s := r.storages[row[2]]
		partition := catalog.Partition{Location: s.location}
		for folder := range strings.SplitSeq(row[1], "/") {
			value, _ := format.ParsePartition(folder)
			partition.Values = append(partition.Values, value.Text)
		}
		if len(partition.Values) != len(t.Keys) {
			t.Refuse("its partition %s does not suit its partition columns", row[1])
		}
		if t.Properties["spark.sql.sources.provider"] == "" {
			key, _ := json.Marshal([]any{row[0], s.inputFormat, s.serDe, s.columnsID, r.serDeProperties[s.serDeID]})
			if known[string(key)] == 0 {
				t.Layouts = append(t.Layouts, r.layout(t, s))
				known[string(key)] = len(t.Layouts)
			}
			partition.Layout = known[string(key)]
		}
		t.Partitions = append(t.Partitions, partition)
	})
}
