package hive

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/hive/ddl"
	"github.com/marfil/marfil/internal/testing/hadooptest"
)

var (
	fetching    sync.Mutex
	stackFrames = regexp.MustCompile(`((?:\n\tat .*){3})(?:\n\tat .*)*`)
)

// fetchHive returns the folder of a release's jars, which Maven fetches once.
func fetchHive(t *testing.T, release string) string {
	fetching.Lock()
	defer fetching.Unlock()
	var items string
	for line := range strings.Lines(readFile(t, "testdata", "jars.txt")) {
		if artifact, ok := strings.CutPrefix(strings.TrimSpace(line), release+" "); ok {
			parts := strings.Split(artifact, ":")
			items += fmt.Sprintf("<artifactItem><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></artifactItem>", parts[0], parts[1], parts[2])
		}
	}
	cache, err := os.UserCacheDir()
	check(t, err)
	jars := filepath.Join(cache, "marfil", fmt.Sprintf("hive-%.6x", sha256.Sum256([]byte(items))))
	if _, err := os.Stat(jars); err == nil {
		return jars
	}
	check(t, os.MkdirAll(filepath.Dir(jars), 0o777))
	fresh, err := os.MkdirTemp(filepath.Dir(jars), "new-")
	check(t, err)
	defer func() { check(t, os.RemoveAll(fresh)) }()
	writeFiles(t, fresh, map[string]string{"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>marfil</groupId><artifactId>hive</artifactId>
		<version>0</version><build><plugins><plugin><artifactId>maven-dependency-plugin</artifactId><version>3.6.1</version><configuration>
		<outputDirectory>.</outputDirectory><artifactItems>` + items + `</artifactItems></configuration></plugin></plugins></build></project>`})
	if output, err := exec.Command("mvn", "--batch-mode", "--quiet", "--file", filepath.Join(fresh, "pom.xml"), "dependency:copy").CombinedOutput(); err != nil {
		t.Fatalf("fetching Hive %s: %v\n%s", release, err, output)
	}
	if err := os.Rename(fresh, jars); !os.IsExist(err) { // Another test may have been quicker.
		check(t, err)
	}
	return jars
}

// runHive runs a Java source file of testdata with a release of Hive, and returns its output.
func runHive(t *testing.T, release, program string, args ...string) string {
	hadoop := strings.TrimSpace(string(hadooptest.New(t).Run(t, "classpath")))
	source, err := filepath.Abs(filepath.Join("testdata", program))
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "java", slices.Concat([]string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8",
		"--add-opens=java.base/java.net=ALL-UNNAMED", "-cp", hadoop + ":" + fetchHive(t, release) + "/*", source}, args)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = t.TempDir(), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, stackFrames.ReplaceAll(stderr.Bytes(), []byte("$1")))
	}
	return string(output)
}

// sample is a table for SerDes.java.
type sample struct {
	serDe, container string
	properties       map[string]string
	columns          []catalog.Column
	// rows are for Hive to write, and raw is a file for it to read.
	rows, raw []string
}

func (s sample) files(name string) (ddl string, files map[string]string) {
	var names, types, columns, clauses []string
	for _, c := range s.columns {
		plain := strings.ReplaceAll(c.Type.String(), "`", "")
		names, types, columns = append(names, c.Name), append(types, plain), append(columns, c.Name+" "+c.Type.String())
	}
	settings := fmt.Sprintf("serde=%s\ncontainer=%s\ncolumns=%s\ncolumns.types=%s\ncolumns.comments=%s\n",
		s.serDe, s.container, strings.Join(names, ","), strings.Join(types, ":"), strings.Repeat(`x\u0000`, len(names)-1)+"x")
	for _, property := range slices.Sorted(maps.Keys(s.properties)) {
		value := strings.ReplaceAll(s.properties[property], `\`, `\\`)
		settings, clauses = settings+property+"="+value+"\n", append(clauses, fmt.Sprintf("'%s'='%s'", property, strings.ReplaceAll(value, "'", `\'`)))
	}
	files = map[string]string{name + ".properties": settings, name + ".rows": strings.Join(s.rows, "\n") + "\n"}
	if s.raw != nil {
		delete(files, name+".rows")
		files[name+"/data"] = strings.Join(s.raw, "\n") + "\n"
	}
	return fmt.Sprintf("create table %s (%s) row format serde '%s' with serdeproperties (%s) stored as %s;\n",
		name, strings.Join(columns, ", "), s.serDe, strings.Join(clauses, ", "), s.container), files
}

func kindsBut(left ...catalog.Kind) (kinds []catalog.Kind) {
	for kind := catalog.Boolean; kind <= catalog.Union; kind++ {
		if kind != catalog.Instant && !slices.Contains(left, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// writtenSamples are random tables in each SerDe that writes.
func writtenSamples(random *rand.Rand, release string) (samples []sample) {
	m := maker{random, kindsBut(), 38}
	for range 4 {
		delimiters := func() map[string]string {
			item := map[bool]string{true: "colelction.delim", false: "collection.delim"}[release == "2.3"]
			return pick(m, map[string]string{}, map[string]string{"field.delim": ",", item: "|", "mapkey.delim": "~", "escape.delim": `\`, "serialization.null.format": "nil"})
		}
		json := map[bool]string{true: catalog.HCatalogJSON, false: catalog.JSON}[release == "2.3"]
		for _, s := range []sample{
			{serDe: catalog.LazySimple, container: pick(m, "textfile", "sequencefile"), properties: delimiters()},
			{serDe: catalog.Columnar, container: "rcfile", properties: delimiters()},
			{serDe: catalog.LazyBinary, container: "sequencefile", properties: map[string]string{}},
			{serDe: catalog.LazyBinaryColumnar, container: "rcfile", properties: pick(m, map[string]string{}, map[string]string{"old": "header"})},
			{serDe: json, container: "textfile", properties: map[string]string{}},
			{serDe: catalog.OpenCSV, container: "textfile", properties: pick(m, map[string]string{}, map[string]string{"separatorChar": "|", "quoteChar": "'", "escapeChar": `\`})},
		} {
			m := m
			switch s.serDe {
			case json:
				if m.kinds = kindsBut(catalog.Union, catalog.Binary); release == "4" {
					m.precision = 15 // it reads decimals as doubles, and we keep their digits
				}
			case catalog.OpenCSV:
				m.kinds = []catalog.Kind{catalog.String}
			}
			s.columns, s.properties["codec"] = m.columns(1+m.IntN(20), 3), pick(m, "none", "default", "gzip")
			for range 100 {
				s.rows = append(s.rows, m.value(&catalog.Type{Kind: catalog.Struct, Parts: s.columns}, 0))
			}
			samples = append(samples, s)
		}
	}
	return samples
}

func columnsOf(t *testing.T, list string) []catalog.Column {
	columns, err := ddl.ParseType("struct<" + list + ">")
	check(t, err)
	return columns.Parts
}

// oddSamples are files that no SerDe wrote.
func oddSamples(t *testing.T, random *rand.Rand) (samples []sample) {
	m := maker{Rand: random}
	for _, kind := range strings.Fields("boolean tinyint smallint int bigint float double decimal(7,2) decimal(38,0) varchar(3) char(3) string date timestamp binary") {
		columns := columnsOf(t, "written:string,read:"+kind)
		var twice []string
		for _, cell := range oddCells {
			twice = append(twice, cell+"\x01"+cell)
		}
		samples = append(samples, sample{serDe: catalog.LazySimple, columns: columns, raw: twice})
		if kind != "binary" {
			samples = append(samples, sample{serDe: catalog.Regex, columns: columns, raw: twice, properties: map[string]string{"input.regex": `([^\x01]*)\01(\S.*|\s.*|)`}})
		}
	}
	nested := sample{serDe: catalog.LazySimple, columns: columnsOf(t, "a:map<int,array<string>>,b:struct<x:string,y:int>,c:array<int>,d:string"),
		properties: map[string]string{"escape.delim": `\`, "serialization.last.column.takes.rest": "true"}}
	csv := sample{serDe: catalog.OpenCSV, columns: columnsOf(t, "a:string,b:string,c:string")}
	for range 1000 {
		nested.raw = append(nested.raw, m.soup("\x01", "\x02", "\x02", "\x03", "\x04", "1", "2", "n", `\N`, `\`))
		csv.raw = append(csv.raw, m.soup(",", ",", `"`, `"`, `\`, " ", "a", "é"))
	}
	formats := sample{serDe: catalog.LazySimple, columns: columnsOf(t, "at:timestamp"),
		properties: map[string]string{"timestamp.formats": "yyyy-MM-dd'T'HH:mm:ss.SSSZ,dd/MMM/yyyy:HH:mm:ss,yyyyMMdd HHmm,MM/dd/yyyy,millis"},
		raw:        []string{"2021-02-03T04:05:06.789+0100", "03/Feb/2021:04:05:06", "20210203 0405", "02/03/2021", "1612325106789", "2021-02-03 04:05:06", "nonsense"}}
	latin := sample{serDe: catalog.LazySimple, columns: columnsOf(t, "a:string,b:int"), properties: map[string]string{"serialization.encoding": "ISO-8859-1"}, raw: []string{"Z\xfcrich\x017"}}
	plain := sample{serDe: catalog.LazySimple, columns: nested.columns, raw: nested.raw}
	samples = append(samples, nested, plain, csv, formats, latin)
	for i := range samples {
		samples[i].container = "textfile"
	}
	return samples
}

func TestRealSerDes(t *testing.T) {
	seed, _ := strconv.ParseUint(cmp.Or(os.Getenv("MARFIL_SEED"), "1"), 10, 64)
	for i, release := range []string{"2.3", "3.1", "4"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			random, dir, ddl := rand.New(rand.NewPCG(seed, uint64(i))), t.TempDir(), ""
			samples := append(writtenSamples(random, release), oddSamples(t, random)...)
			for i, s := range samples {
				statement, files := s.files("t" + strconv.Itoa(i))
				writeFiles(t, dir, files)
				ddl += statement
			}
			writeFiles(t, dir, map[string]string{"ddl.sql": ddl})
			zone := []string{"America/New_York", "Asia/Kolkata", "Australia/Sydney"}[(seed-1)%3]
			runHive(t, release, "SerDes.java", dir, zone)
			for i, s := range samples {
				name := "t" + strconv.Itoa(i)
				r := run{splitSize: 500 + random.Int64N(20000), properties: map[string]string{DDL.Property: filepath.Join(dir, "ddl.sql"),
					era.SourceZone.Property: zone, era.HiveVersion.Property: release, Nanoseconds: "true"}}
				if err := r.read(filepath.Join(dir, name)); err != nil || r.bad != nil {
					t.Errorf("%s, of %s: %v %.3q", name, s.serDe, err, r.bad)
					continue
				}
				sameRows(t, fmt.Sprintf("%s, of %s %.30v", name, s.serDe, s.columns[len(s.columns)-1].Type), r.rows, r.expected(t, readFile(t, dir, name+".jsonl")))
			}
		})
	}
}
