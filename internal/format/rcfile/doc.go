// Package rcfile is the format of RCFiles.
package rcfile
