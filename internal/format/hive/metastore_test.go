package hive

import (
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/testing/dbtest"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// aging is the life of some tables. DIR is where Hive runs, and a tilde is a backquote.
const aging = `create database shop
use shop
create table orders (id int, price float, tags map<string,int>) partitioned by (day date, store string) row format delimited fields terminated by ','
alter table orders add partition (day='2024-01-01', store='a/b') partition (day='2024-01-02', store='x') location 'DIR/archive/old'
alter table orders change id id bigint
alter table orders change price price string
alter table orders add columns (note varchar(3))
alter table orders set serdeproperties ('field.delim'='|')
alter table orders add partition (day='2024-01-03', store='x') partition (day='2024-01-04', store='x') location 'DIR/warehouse/shop.db/orders/late'
alter table orders partition (day='2024-01-04', store='x') set serde 'org.apache.hive.hcatalog.data.JsonSerDe'
alter table orders set fileformat orc
create view recent as select * from orders
create table ledger (id int) clustered by (id) into 2 buckets stored as orc tblproperties ('transactional'='true')
select day, store, id, price, tags, note from orders
create external table odd (id int comment "it's; (a) \\", ~a b~ struct<~x_y~:array<char(2)>,z:uniontype<int,date>> comment 'x\ny') comment "the 'odd' one" ` +
	`partitioned by (p decimal(4,1) comment ')') clustered by (id) sorted by (id desc) into 4 buckets skewed by (id) on (1, 2) stored as directories ` +
	`row format delimited fields terminated by '\001' escaped by '\\' collection items terminated by ';' map keys terminated by "'" ` +
	`lines terminated by '\n' null defined as '\\N' stored as rcfile tblproperties ('note'="a'b\"c")
show create table odd`

// definition returns what decides how a table is read.
func definition(t *testing.T, properties map[string]string, name string) string {
	w, err := Load(t.Context(), &task.Env{FS: storage.Default(), Conf: task.NewConf(properties)})
	check(t, err)
	table, err := w.Find(name)
	check(t, err)
	delimiters := maps.Clone(table.SerDeProperties)
	delete(delimiters, "serialization.format")
	return fmt.Sprintf("%v %v %s %s %s %q %q %s", table.Columns, table.Keys, table.Location, table.InputFormat, table.SerDe, delimiters, table.Properties["note"], table.Refusal)
}

func jdbcProperties(t *testing.T, db *dbtest.DB) []string {
	address, err := url.Parse(db.URL)
	check(t, err)
	scheme, driver := "postgresql", "org.postgresql.Driver"
	if db.Kind == dbtest.MariaDB {
		scheme, driver = "mysql", "org.mariadb.jdbc.Driver"
		address.Path += "?useMysqlMetadata=true"         // DataNucleus knows only that name
		db.Run(t, "alter database character set latin1") // as Hive's own schema is
	}
	const prefix = "javax.jdo.option.Connection"
	return []string{fmt.Sprintf("%sURL=jdbc:%s://%s%s", prefix, scheme, address.Host, address.Path), prefix + "DriverName=" + driver,
		prefix + "UserName=" + address.User.Username(), prefix + "Password=" + dbtest.Password}
}

func TestRealMetastore(t *testing.T) {
	testenv.Real(t, "Hive, PostgreSQL and MariaDB")
	for _, kind := range []string{dbtest.Postgres, dbtest.MariaDB} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			db, dir := dbtest.New(t, kind), t.TempDir()
			const orders = "warehouse/shop.db/orders/"
			writeFiles(t, dir, map[string]string{
				"statements": strings.NewReplacer("DIR", dir, "~", "`").Replace(aging),
				orders + "day=2024-01-01/store=a%2Fb/000000_0": "1,1.50,k\x037\n3000000000,2,\\N\n",
				"archive/old/part":                         "2,1e3,\n",
				orders + "day=2024-01-02/store=x/000000_0": "left behind\n",
				orders + "day=2024-01-03/store=x/000000_0": "3000000000|1.50||note\n",
				orders + "day=2024-01-05/store=x/000000_0": "never added\n",
				orders + "late/part":                       `{"id": 4, "note": "n"}` + "\n",
			})
			hive := runHive(t, "2.3", "Statements.java", append([]string{filepath.Join(dir, "statements"), dir}, jdbcProperties(t, db)...)...)
			hive, printed, _ := strings.Cut(hive, "CREATE ")
			writeFiles(t, dir, map[string]string{"_odd.sql": "CREATE " + printed})
			fromDDL := definition(t, map[string]string{DDL.Property: filepath.Join(dir, "_odd.sql")}, "odd")
			if want := definition(t, map[string]string{Metastore.Property: db.URL}, "odd"); fromDDL != want || !strings.Contains(want, "`x_y`") {
				t.Errorf("CREATE %s gives\n%s, and the metastore\n%s", printed, fromDDL, want)
			}
			sameRows(t, "Hive", strings.Split(strings.TrimSpace(strings.ReplaceAll(hive, "\t", " ")), "\n"), []string{
				`2024-01-01 a/b 1 1.5 {"k":7} NULL`, "2024-01-01 a/b NULL 2.0 NULL NULL", "2024-01-02 x 2 1000.0 {} NULL",
				"2024-01-03 x 3000000000 1.50 {} not", "2024-01-04 x 4 NULL NULL n"})
			want := []string{`1 "1.5" ["k":7] null 2024-01-01 "a/b"`, `2 "1000.0" [] null 2024-01-02 "x"`, `3000000000 "1.50" [] "not" 2024-01-03 "x"`,
				`4 null null "n" 2024-01-04 "x"`, `null "2.0" null null 2024-01-01 "a/b"`}

			r := run{properties: map[string]string{Metastore.Property: db.URL, format.Table.Property: "shop.orders"}}
			check(t, r.read(dir))
			if sameRows(t, "the metastore", sorted(r.rows), want); !strings.Contains(fmt.Sprint(r.warnings), "3 file(s) are not read") {
				t.Errorf("the warnings are %q", r.warnings)
			}
			for table, refusal := range map[string]string{"ledger": "transactional", "recent": "has no table recent"} {
				r = run{properties: map[string]string{Metastore.Property: db.URL, format.Table.Property: table}}
				if err := r.read(dir); !strings.Contains(fmt.Sprint(err), refusal) {
					t.Errorf("%s gives %v", table, err)
				}
			}
		})
	}
}
