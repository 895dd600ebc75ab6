package property

// Hadoop's properties for listing and splitting files.
const (
	// Recursive reads the folders inside an input folder too.
	Recursive = "mapreduce.input.fileinputformat.input.dir.recursive"
	// IgnoreSubdirs passes over the folders inside an input folder.
	IgnoreSubdirs = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"
	// MinSplitSize is the smallest split, in bytes.
	MinSplitSize = "mapreduce.input.fileinputformat.split.minsize"
	// MaxSplitSize is the largest split, in bytes.
	MaxSplitSize = "mapreduce.input.fileinputformat.split.maxsize"
)

// Hadoop's properties for text and fixed-length files.
const (
	// RecordDelimiter replaces the line endings of text input.
	RecordDelimiter = "textinputformat.record.delimiter"
	// MaxLineLength skips lines of at least this many bytes, ending included.
	MaxLineLength = "mapreduce.input.linerecordreader.line.maxlength"
	// KeyValueSeparator parts the key from the value in text input.
	KeyValueSeparator = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
	// LinesPerSplit is the N of N-line input.
	LinesPerSplit = "mapreduce.input.lineinputformat.linespermap"
	// RecordLength is the size of a fixed-length record, in bytes.
	RecordLength = "fixedlengthinputformat.record.length"
	// BufferSize is how much text is read at a time, in bytes.
	BufferSize = "io.file.buffer.size"
	// OutputSeparator parts the key from the value in text output.
	OutputSeparator = "mapreduce.output.textoutputformat.separator"
)

// Properties for CSV.
const (
	// CSVSeparator is the input's separator, if it is not to be detected.
	CSVSeparator = "marfil.input.csv.separator"
	// CSVDecimal is the input's decimal mark: "." or ",".
	CSVDecimal = "marfil.input.csv.decimal"
	// CSVDateOrder says how to read 01/02/2024: "dmy" or "mdy".
	CSVDateOrder = "marfil.input.csv.dateorder"
	// CSVOutputSeparator is the output's separator.
	CSVOutputSeparator = "marfil.output.csv.separator"
	// CSVFormulaSafe keeps a spreadsheet from running the output's text as formulas.
	CSVFormulaSafe = "marfil.output.csv.formulasafe"
)

// IgnoreTableLog reads every file of a Delta, Hudi or Iceberg table (--ignore-table-log).
const IgnoreTableLog = "marfil.input.tablelog.ignore"
