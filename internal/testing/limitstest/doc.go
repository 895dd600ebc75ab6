// Package limitstest runs the real marfil binary against the limits of its
// surroundings: signals, a full disk, and caps on memory and open files.
package limitstest
