package property

// Properties of database input and output.
const (
	// SplitBy is the column that a table or query is cut by.
	SplitBy = "mapreduce.jdbc.input.orderby"
	// Maps is how many ranges of that column to aim for.
	Maps = "mapreduce.job.maps"
	// IfExists tells a task.Committer's Setup the value of --if-exists.
	IfExists = "marfil.output.ifexists"
	// JSONBytes is how bytes are spelled inside a table's JSON cells: "hex" or "base64".
	JSONBytes = "marfil.input.json.bytes"
	// ReplaceRows has an output table's old rows deleted.
	ReplaceRows = "marfil.output.table.replace"
)
