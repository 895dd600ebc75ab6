// Package crashtest proves that no fault or crash loses or tears an output. It
// holds only tests.
//
// The sweeps fail each file system operation of a command in turn, in every way
// that package faultfs knows, and cut the power there. Other tests kill real
// processes. By default they take a sample of the places; with MARFIL_REAL set
// they take all. Run with -v to see the counts.
package crashtest
