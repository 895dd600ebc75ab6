// Package csv is the format of CSV and TSV.
package csv
