package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	readOrdersCSV     = `read_csv(getvariable('input'), header = true, auto_detect = false, ` + orderColumns + `)`
	readOrdersJSONL   = `read_json(getvariable('input'), format = 'newline_delimited', ` + orderColumns + `)`
	readOrdersHive    = `read_csv(getvariable('input'), delim = E'\x01', ` + plainCSV + `, ` + orderColumns + `)`
	readOrdersParquet = `read_parquet(getvariable('input'))`

	joinSQL = `SELECT segment, sum(cents) FROM ` + readOrdersCSV + ` JOIN
		read_csv(getenv('SECOND'), header = true, auto_detect = false, columns = {id: 'BIGINT', segment: 'VARCHAR'}) c ON c.id = customer
		GROUP BY 1 ORDER BY 1`
	pageRankRounds = 10
)

func tableCases() []benchCase {
	cases := []benchCase{
		versusDuckDB("hive-parquet", "Hive rows in a SequenceFile to Parquet; DuckDB reads them as text", 1.25,
			converter("parquet", "hive{"+orderSchema+"}", ordersSeq), duckdbCopy("parquet", readOrdersHive, ordersHive)),
		versusDuckDB("csv-parquet", "CSV to Parquet", 1.25,
			converter("parquet", orderSchema, ordersCSV), duckdbCopy("parquet", readOrdersCSV, ordersCSV)),
		versusDuckDB("gzip-parquet", "one gzipped CSV file to Parquet", 0,
			converter("parquet", orderSchema, ordersGzip), duckdbCopy("parquet", readOrdersCSV, ordersGzip)),
		versusDuckDB("parquet-csv", "Parquet to CSV", 1.25, converter("csv", orderSchema, ordersParquet), duckdbCopy("csv", readOrdersParquet, ordersParquet)),
		groupBy("csv", readOrdersCSV, ordersCSV, 1.25),
		groupBy("jsonl", readOrdersJSONL, ordersJSONL, 1),
		groupBy("parquet", readOrdersParquet, ordersParquet, 1),
		twoWays(versusDuckDB("join", "orders joined with a quarter as many customers, then summed", 1,
			tableJob("join", ordersCSV, customersCSV), duckdb(joinSQL, ordersCSV, customersCSV)), "marfil, with Join", tableJob("graph-join", ordersCSV, customersCSV), 1.5),
		twoWays(versusDuckDB("pagerank", "ten rounds over 1.25 edges for each order", 0.6,
			tableJob("pagerank", edgesTSV).reading(readRanks), duckdbPageRank()), "marfil, with Join and Loop", tableJob("graph-pagerank", edgesTSV).reading(readRanks), 1),
	}
	for _, c := range cases {
		cases = append(cases, tableGrowth(c))
	}
	return cases
}

// tableGrowth repeats a case in little memory, with a quarter of its rows and with ten times that.
func tableGrowth(of benchCase) benchCase {
	c := benchCase{name: strings.Replace(of.name, "tables/", "table-growth/", 1), about: "the same in 256 MiB, of this input and of ten times as much", scale: 0.25}
	for _, e := range of.entrants {
		once, tenTimes := e.as(e.name+", once"), e.grown(10).as(e.name+", ten times")
		if e.peer == marfilName {
			once, tenTimes = once.as(once.name, "--memory", "256MiB"), tenTimes.as(tenTimes.name, "--memory", "256MiB")
			c.targets = append(c.targets, cpuWithin(tenTimes.name, once.name, 12), peakUnder(tenTimes.name, 320<<20))
		}
		c.entrants = append(c.entrants, once, tenTimes)
	}
	return c
}

func versusDuckDB(name, about string, times float64, ours, theirs entrant) benchCase {
	return benchCase{name: "tables/" + name, about: about, scale: 1, entrants: []entrant{ours, theirs}, targets: []target{faster(duckdbName, times)}}
}

// twoWays adds a second way to write a case's job.
func twoWays(c benchCase, name string, other entrant, times float64) benchCase {
	c.entrants, c.targets = append(c.entrants, other.as(name)), append(c.targets, speedUp(duckdbName, name, times))
	return c
}

func groupBy(format, source string, in dataset, times float64) benchCase {
	query := `SELECT status || ' ' || country AS k, concat_ws(' ', c, q, n) FROM (
		SELECT status, country, sum(cents) c, sum(qty) q, count(*) n FROM ` + source + ` GROUP BY ALL) ORDER BY k`
	return versusDuckDB("group-"+format, "sums by two columns, from "+format, times, tableJob("group-"+format, in), duckdb(query, in))
}

func tableJob(name string, inputs ...dataset) entrant {
	e := job("tables", inputs...)
	e.args = slices.Concat([]string{"env", "JOB=" + name}, e.args)
	return e
}

func converter(format, schema string, in dataset) entrant {
	args := strings.Fields("$BIN/marfil convert --no-fsync --workers 2 --values-only --output-format " + format + " --value-schema " + schema + " $IN $OUT")
	return entrant{name: marfilName, peer: marfilName, args: args, inputs: []dataset{in}, read: readOrders(format)}
}

func duckdbCopy(format, source string, in dataset) entrant {
	return duckdbScript(`COPY (FROM `+source+`) TO (getenv('OUTPUT')) (FORMAT `+format+`)`, in).reading(readOrders(format))
}

func duckdbPageRank() entrant {
	script := `CREATE TABLE edges AS FROM read_csv(getvariable('input'), delim = '\t', ` + plainCSV + `, columns = {a: 'INTEGER', b: 'INTEGER'});
		CREATE TABLE ranks AS SELECT a AS id, count(*) AS links, 1::DOUBLE AS rank FROM edges GROUP BY a;` +
		strings.Repeat(`CREATE OR REPLACE TABLE ranks AS SELECT id, links, 0.15 + coalesce(share, 0) AS rank FROM ranks LEFT JOIN
			(SELECT b, sum(0.85::DOUBLE * rank / links) AS share FROM edges JOIN ranks ON a = id GROUP BY b) ON b = id;`, pageRankRounds)
	return duckdbScript(script+copyText(`SELECT id, printf('%.3f', rank) FROM ranks ORDER BY id`), edgesTSV).reading(readRanks)
}

// partsOf returns the glob of an output's files, be it one file or a tree.
func partsOf(out, pattern string) string {
	if info, err := os.Stat(out); err == nil && info.IsDir() {
		return filepath.Join(out, "**", pattern)
	}
	return out
}

// readOrders has DuckDB digest every cell of a table of orders.
func readOrders(format string) func(outcome) (digest, error) {
	source := map[string]string{"csv": readOrdersCSV, "parquet": readOrdersParquet}[format]
	return func(o outcome) (digest, error) { return digestOrders(source, partsOf(o.out, "*."+format)) }
}

func digestOrders(source, path string) (digest, error) {
	return digestQuery(`SELECT count(*), bit_xor(hash(id, customer, epoch_us("at"), status, country, cents, qty, weight, note)) FROM `+source, path)
}

// readRanks gives a weighted sum that is too coarse to show a last digit, which depends on the order of adding.
func readRanks(o outcome) (digest, error) {
	return digestQuery(`SELECT count(*), (sum(rank * (id % 97 + 1)) // 20)::UBIGINT FROM
		read_csv(getvariable('input'), delim = '\t', `+plainCSV+`, columns = {id: 'INTEGER', rank: 'DECIMAL(18,3)'})`, partsOf(o.out, "part-*"))
}

func digestQuery(query, path string) (d digest, err error) {
	printed, err := askDuckDB(`SET VARIABLE input = getenv('INPUT'); `+query, "INPUT="+path)
	if err == nil {
		_, err = fmt.Sscanf(printed, "%d|%d", &d.Records, &d.Sum)
	}
	return d, err
}

// estateCases hold Hive's formats, migrate and Python against a Spark that has warmed up.
func estateCases() (cases []benchCase) {
	sparkConvert := func(storage string) entrant {
		return spark(hiveTable(storage), "convert", storage, "$IN", "$OUT").reading(readOrders("parquet"))
	}
	for _, storage := range []string{"orc", "avro", "rcfile", "textfile", "sequencefile"} {
		ours := hiveCommand(storage, "convert --values-only --table orders --output-format parquet $IN/orders $OUT")
		cases = append(cases, benchCase{
			name: "hive/" + storage, about: "a Hive table of the orders to Parquet", scale: 1,
			entrants: []entrant{ours, sparkConvert(storage)}, targets: []target{faster(sparkName, map[string]float64{"orc": 1.5}[storage])},
		})
	}
	many := entrant{
		peer: marfilName, args: strings.Fields("$BIN/marfil migrate --json --quiet --no-fsync --workers 2 $IN $OUT"),
		inputs: []dataset{smallFiles}, read: readMigratedRows, expect: countFiles,
	}
	loader := counter(marfilName, recordsSeq, "MARFIL_BINARY=$BIN/marfil", "PYTHONPATH=python/src", "GOMAXPROCS=2", "$PYTHON", "-c",
		"import marfil, sys; print(marfil.read(sys.argv[1]).read_all().num_rows, 'records')")
	loader.needs = sparkName
	return append(cases, benchCase{
		name: "migrate/table", about: "the SequenceFile table to Parquet: with a proof, and Spark with none", scale: 1,
		entrants: []entrant{hiveCommand("sequencefile", "migrate $IN $OUT"), sparkConvert("sequencefile")}, targets: []target{faster(sparkName, 4)},
	}, benchCase{
		name: "migrate/files", about: "10,000 small files in 100 partitions, and ten times as many of both", scale: 1,
		entrants: []entrant{many.as("once"), many.grown(10).as("ten times")}, targets: []target{within("ten times", "once", 12), peakUnder("ten times", 500<<20)},
	}, benchCase{
		name: "python", about: "a SequenceFile into an Arrow table; marfil's time includes starting Python", scale: 1,
		entrants: []entrant{loader, spark(recordsSeq, "load", "$IN").reading(readCount).expecting(countRecords)}, targets: []target{faster(sparkName, 15)},
	})
}

func hiveCommand(storage, command string) entrant {
	args := strings.Fields("$BIN/marfil " + command + " --quiet --no-fsync --workers 2 --source-zone UTC --ddl $IN/_ddl.sql")
	return entrant{name: marfilName, peer: marfilName, needs: sparkName, args: args, inputs: []dataset{hiveTable(storage)}, read: readOrders("parquet")}
}

func readMigratedRows(o outcome) (digest, error) {
	printed, err := os.ReadFile(o.stdout)
	match := regexp.MustCompile(`"rows": ?(\d+)`).FindSubmatch(printed)
	if err != nil || match == nil {
		return digest{}, err
	}
	rows, err := strconv.ParseInt(string(match[1]), 10, 64)
	return digest{Records: rows}, err
}

func countFiles(dir string) (digest, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*", "*", "*"))
	return digest{Records: int64(len(files))}, err
}
