// Package arrow is the format of Arrow IPC.
package arrow
