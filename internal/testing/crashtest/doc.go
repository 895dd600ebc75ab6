// Package crashtest proves that no fault or crash loses or tears an output. It
// holds only tests.
//
// The sweeps fail each file system operation of a command in turn, in every way
// that package faultfs knows, and cut the power there. Other tests kill real
// processes. They take a sample of the places, a larger one with MARFIL_REAL set,
// and all with MARFIL_SLOW. Run with -v to see the counts.
package crashtest
