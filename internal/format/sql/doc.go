// Package sql is the format of database tables.
package sql
