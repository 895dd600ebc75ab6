// Package parquet is the format of Parquet files.
package parquet
