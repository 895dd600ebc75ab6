// Package jsonl is the format of JSON Lines.
package jsonl
