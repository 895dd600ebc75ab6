// Package marfil runs typed MapReduce jobs, with Hadoop's answers and no JVM.
//
// A job is a graph of steps. Map turns each input record into any number of
// key-value pairs. Reduce, Fold or Sort then brings the pairs of each key
// together, in order of key, and Write sends the result to an output:
//
//	words := marfil.Map(input.Text(args.In...), splitWords)
//	counts := marfil.Fold(words, marfil.Sum)
//	return marfil.Write(counts, output.Text(args.Out)), nil
//
// A dataset may feed several steps, and is computed once. Join, SideOf and Loop
// bring datasets together, and All makes one job of several outputs.
//
// These calls only describe the job. Main runs it as a program with the standard
// flags, on this machine or on YARN, and Run does so inside a larger program.
//
// Keys and values are plain Go types; package writable gives their bytes, order
// and hash. Whatever a function receives is safe to keep, and whatever it emits
// is copied at once. Plain functions are called from several goroutines at the
// same time, and their output is put back in input order. MapSplits and
// ReducePartitions are for functions that keep state.
//
// On a cluster each task starts the program again and calls the same function to
// build the job, so the job must follow from the arguments alone.
package marfil
