package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/marfil/marfil/seqfile"
)

// bytesPerOrder makes the default --size four million orders.
const bytesPerOrder = 250

const (
	ordersSQL = `SELECT i id, (hash(i, 1) % ($ROWS // 4))::bigint customer,
		timestamp '2019-01-01' + to_seconds((hash(i, 2) % 150000000)::bigint) "at",
		['open', 'paid', 'shipped', 'returned'][1 + (hash(i, 3) % 4)::int] status, 'c' || hash(i, 4) % 60 country,
		(hash(i, 5) % 500000)::bigint cents, (1 + hash(i, 6) % 40)::int qty, (hash(i, 7) % 100000) / 100 weight,
		'ref ' || md5(i::text)[:8 + (hash(i, 8) % 24)::int] || CASE WHEN i % 9 = 0 THEN ', fragile' ELSE '' END note
		FROM range($ROWS) t(i)`
	customersSQL = `SELECT i id, 'segment' || hash(i) % 25 segment FROM range($ROWS // 4) t(i)`
	edgesSQL     = `SELECT i % ($ROWS // 8), (($ROWS // 8) * pow((hash(i) % 1000000) / 1000000, 2))::int % ($ROWS // 8) FROM range($ROWS * 5 // 4) t(i)`

	orderColumns = `columns = {id: 'BIGINT', customer: 'BIGINT', "at": 'TIMESTAMP', status: 'VARCHAR', country: 'VARCHAR',
		cents: 'BIGINT', qty: 'INTEGER', weight: 'DOUBLE', note: 'VARCHAR'}`
	orderSchema = "id:i64,customer:i64,at:timestamp(us,local),status:text,country:text,cents:i64,qty:i32,weight:f64,note:text"
)

var (
	ordersCSV     = queried("table-orders.csv", ordersSQL, "FORMAT csv")
	ordersGzip    = queried("table-orders.csv.gz", ordersSQL, "FORMAT csv, COMPRESSION gzip")
	ordersJSONL   = queried("table-orders.jsonl", ordersSQL, "FORMAT json")
	ordersParquet = queried("table-orders.parquet", ordersSQL, "FORMAT parquet")
	ordersHive    = queried("table-orders.hive", ordersSQL, `FORMAT csv, HEADER false, DELIMITER E'\x01', QUOTE ''`)
	customersCSV  = queried("table-customers.csv", customersSQL, "FORMAT csv")
	edgesTSV      = queried("table-edges.tsv", edgesSQL, `FORMAT csv, HEADER false, DELIMITER '\t'`)
	ordersSeq     = derived("table-orders.seq", ordersHive, storeHiveRows)
	smallFiles    = dataset{"partitions.d", storePartitions}
)

// askDuckDB runs a script, and returns what it prints. Text from outside is in the variables.
func askDuckDB(script string, variables ...string) (string, error) {
	cmd := exec.Command("duckdb", "-init", os.DevNull, "-bail", "-noheader", "-list", "-c", script)
	cmd.Env, cmd.Stderr = append(os.Environ(), variables...), os.Stderr
	out, err := cmd.Output()
	return string(out), err
}

// queried is the result of a query, in a file that DuckDB writes.
func queried(file, query, options string) dataset {
	return dataset{file, func(path string, size int64) error {
		query := strings.ReplaceAll(query, "$ROWS", fmt.Sprint(max(size/bytesPerOrder, 8)))
		_, err := askDuckDB("COPY ("+query+") TO (getenv('OUTPUT')) ("+options+")", "OUTPUT="+path)
		return err
	}}
}

// derived is made from another dataset of the same size.
func derived(file string, from dataset, store func(path, source string) error) dataset {
	return dataset{file, func(path string, size int64) error {
		source, err := from.ensure(filepath.Dir(path), size)
		if err != nil {
			return err
		}
		return store(path, source)
	}}
}

// hiveTable is a folder with the table orders, as Spark stores it, and _ddl.sql.
func hiveTable(storage string) dataset {
	return derived("table-"+storage+".d", ordersParquet, func(path, source string) error {
		return command(context.Background(), *python, sparkScript, "make", storage, source, path)
	})
}

func storeHiveRows(path, source string) error {
	return writeFile(path, func(file *bufio.Writer) error {
		w, err := seqfile.NewWriter[[]byte, string](file, seqfile.WriterOptions{})
		if err != nil {
			return err
		}
		readErr := eachRecord(source, func(line, _ []byte) { err = errors.Join(err, w.Write(nil, string(line))) })
		return errors.Join(readErr, err, w.Close())
	})
}

// storePartitions writes a file of one record for each 100 KB of size, a hundred to a partition.
func storePartitions(dir string, size int64) error {
	for n := range max(size/100_000, 1) {
		folder := filepath.Join(dir, "events", fmt.Sprint("day=", n/100))
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		var content strings.Builder
		w, err := seqfile.NewWriter[int64, string](&content, seqfile.WriterOptions{})
		if err == nil {
			err = errors.Join(w.Write(n, "event"), w.Close(), os.WriteFile(filepath.Join(folder, fmt.Sprint("part-", n)), []byte(content.String()), 0o666))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
