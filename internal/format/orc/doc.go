// Package orc is the format of ORC files.
package orc
