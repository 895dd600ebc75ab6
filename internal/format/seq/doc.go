// Package seq is the format of SequenceFiles.
package seq
