// Package orcavro compares marfil's reading of ORC and Avro with what their Java libraries write.
package orcavro
