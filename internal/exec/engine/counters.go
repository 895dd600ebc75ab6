package engine

// The built-in counters. All but the last two have Hadoop's names.
const (
	MapInputRecords      = "MAP_INPUT_RECORDS"
	MapOutputRecords     = "MAP_OUTPUT_RECORDS"
	MapOutputBytes       = "MAP_OUTPUT_BYTES"
	CombineInputRecords  = "COMBINE_INPUT_RECORDS"
	CombineOutputRecords = "COMBINE_OUTPUT_RECORDS"
	SpilledRecords       = "SPILLED_RECORDS"
	ReduceInputGroups    = "REDUCE_INPUT_GROUPS"
	ReduceInputRecords   = "REDUCE_INPUT_RECORDS"
	ReduceOutputRecords  = "REDUCE_OUTPUT_RECORDS"
	InputSplits          = "INPUT_SPLITS"
	SkippedRecords       = "SKIPPED_RECORDS"
)

// The counters that a job has only if they apply.
const (
	// SkippedPanics, with the place in the source after it, counts skipped records that made a function panic.
	SkippedPanics = "SKIPPED_PANICS at "
	// DamagedSplits counts the splits that could not be read to their end.
	DamagedSplits = "DAMAGED_SPLITS"
)

// BuiltInCounters lists the counters that every job has, in the order of the data's flow.
var BuiltInCounters = []string{
	InputSplits, MapInputRecords, SkippedRecords, MapOutputRecords, MapOutputBytes,
	CombineInputRecords, CombineOutputRecords, SpilledRecords,
	ReduceInputGroups, ReduceInputRecords, ReduceOutputRecords,
}
