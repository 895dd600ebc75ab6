// Package property names the job properties that flags set and formats read.
package property

// Properties that a job flag stands for.
const (
	// Compress turns output compression on.
	Compress = "mapreduce.output.fileoutputformat.compress"
	// CompressType is NONE, RECORD or BLOCK, in any letter case (--compression).
	CompressType = "mapreduce.output.fileoutputformat.compress.type"
	// CompressCodec is a codec's short name or Java class (--codec).
	CompressCodec = "mapreduce.output.fileoutputformat.compress.codec"
	// Encoding is the character set of text input (--encoding).
	Encoding = "marfil.input.encoding"
	// InputFormat is the name given to --input-format.
	InputFormat = "marfil.input.format"
	// OutputFormat is the name given to --output-format.
	OutputFormat = "marfil.output.format"
	// KeySchema describes a SequenceFile's key class (--key-schema).
	KeySchema = "marfil.input.key.schema"
	// ValueSchema describes a SequenceFile's value class (--value-schema).
	ValueSchema = "marfil.input.value.schema"
	// MaxRecordSize is the largest record or line, in bytes (--max-record-size).
	MaxRecordSize = "marfil.input.record.maxsize"
	// Reducers is the default number of reducers (--reducers).
	Reducers = "mapreduce.job.reduces"
	// BaseName replaces "part" in the names of output files.
	BaseName = "mapreduce.output.basename"
)

// KeepsNanoseconds tells a source that its records go where a timestamp keeps nine digits.
const KeepsNanoseconds = "marfil.hive.nanoseconds"
