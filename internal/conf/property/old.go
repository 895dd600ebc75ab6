package property

// oldNames are Hadoop 1's spellings, which Hadoop still accepts.
var oldNames = map[string]string{
	"mapred.reduce.tasks":                  Reducers,
	"mapred.output.compress":               Compress,
	"mapred.output.compression.type":       CompressType,
	"mapred.output.compression.codec":      CompressCodec,
	"mapred.input.dir.recursive":           Recursive,
	"mapred.min.split.size":                MinSplitSize,
	"mapred.max.split.size":                MaxSplitSize,
	"mapred.linerecordreader.maxlength":    MaxLineLength,
	"key.value.separator.in.input.line":    KeyValueSeparator,
	"mapred.line.input.format.linespermap": LinesPerSplit,
	"mapred.textoutputformat.separator":    OutputSeparator,
}

// Current returns today's name of a property.
func Current(name string) string {
	if current, ok := oldNames[name]; ok {
		return current
	}
	return name
}
