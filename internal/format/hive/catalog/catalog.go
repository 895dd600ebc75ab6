// Package catalog describes Hive's tables as plain data, whether they were learnt
// from DDL or from a metastore.
package catalog

import (
	"fmt"
	"strings"
)

// Table is a table's definition.
type Table struct {
	// Database and Name are in lower case.
	Database, Name string
	// Layout is how new files are written. It has no columns if only the files know them.
	Layout
	// Keys are the partition columns.
	Keys []Column
	// Location is the table's folder on its cluster, or empty for the default one.
	Location string
	// Properties are the TBLPROPERTIES.
	Properties map[string]string

	// Partitions are those that were declared. If AllPartitions, there are no others.
	Partitions    []Partition
	AllPartitions bool
	// Layouts are those that partitions have of their own.
	Layouts []Layout

	// Refusal, if set, says why the table cannot be read.
	Refusal string
}

// FullName returns DB.TABLE.
func (t *Table) FullName() string { return t.Database + "." + t.Name }

// Refuse keeps the first reason why the table cannot be read.
func (t *Table) Refuse(format string, args ...any) {
	if t.Refusal == "" {
		t.Refusal = fmt.Sprintf(format, args...)
	}
}

// Layout is how rows lie in files.
type Layout struct {
	Columns []Column
	// InputFormat and SerDe are Java classes.
	InputFormat, SerDe string
	SerDeProperties    map[string]string
}

// Partition is a declared partition.
type Partition struct {
	// Values has one for each of the table's Keys, as the partition's name spells it, without escapes.
	Values []string
	// Location is empty for the default folder.
	Location string `json:",omitempty"`
	// Layout counts from 1 in the table's Layouts, or is 0 for the table's own.
	Layout int `json:",omitempty"`
}

// Column is a column of a table, or a field of a struct. Its name is in lower case.
type Column struct {
	Name string
	Type *Type
}

// DefaultPartition is the value of the partition that takes NULL.
const DefaultPartition = "__HIVE_DEFAULT_PARTITION__"

// StorageHandler is the property that names the class behind STORED BY.
const StorageHandler = "storage_handler"

// The classes of the SerDes that are known.
const (
	LazySimple         = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
	LazyBinary         = "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe"
	Columnar           = "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe"
	LazyBinaryColumnar = "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe"
	OpenCSV            = "org.apache.hadoop.hive.serde2.OpenCSVSerde"
	Regex              = "org.apache.hadoop.hive.serde2.RegexSerDe"
	ContribRegex       = "org.apache.hadoop.hive.contrib.serde2.RegexSerDe"
	MultiDelimit       = "org.apache.hadoop.hive.serde2.MultiDelimitSerDe"
	ContribMultiple    = "org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe"
	JSON               = "org.apache.hadoop.hive.serde2.JsonSerDe"
	HCatalogJSON       = "org.apache.hive.hcatalog.data.JsonSerDe"
	ORC                = "org.apache.hadoop.hive.ql.io.orc.OrcSerde"
	Parquet            = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"
	OldParquet         = "parquet.hive.serde.ParquetHiveSerDe"
	Avro               = "org.apache.hadoop.hive.serde2.avro.AvroSerDe"
)

// The classes of the input formats that are known.
const (
	TextInput     = "org.apache.hadoop.mapred.TextInputFormat"
	SequenceInput = "org.apache.hadoop.mapred.SequenceFileInputFormat"
	RCFileInput   = "org.apache.hadoop.hive.ql.io.RCFileInputFormat"
	ORCInput      = "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat"
	ParquetInput  = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat"
	AvroInput     = "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat"
)

// StoredAs returns the classes that a word after STORED AS stands for. The SerDe
// is empty where it is ROW FORMAT's to say.
func StoredAs(word string) (inputFormat, serDe string, ok bool) {
	switch strings.ToLower(word) {
	case "textfile":
		return TextInput, "", true
	case "sequencefile":
		return SequenceInput, "", true
	case "rcfile":
		return RCFileInput, "", true
	case "jsonfile":
		return TextInput, JSON, true
	case "orc", "orcfile":
		return ORCInput, ORC, true
	case "parquet", "parquetfile":
		return ParquetInput, Parquet, true
	case "avro", "avrofile":
		return AvroInput, Avro, true
	}
	return "", "", false
}

// UseProvider makes t a table of one of Spark's data sources, as USING does.
func (t *Table) UseProvider(name string) {
	switch name = strings.ToLower(name); name {
	case "hive":
	case "parquet", "orc", "avro":
		t.InputFormat, t.SerDe, _ = StoredAs(name)
	default:
		t.Refuse("it belongs to Spark's data source %s, which Hive does not read", name)
	}
}
