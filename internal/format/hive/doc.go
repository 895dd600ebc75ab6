// Package hive is the format of Hive tables.
package hive
