package jobs

import (
	"errors"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// SortParams are the flags of Sort.
type SortParams struct {
	TotalOrder bool `help:"make each part a range of keys, so that the parts are in order one after another"`
}

// Sort sorts records by key. SequenceFiles keep their classes and are written as
// SequenceFiles; text is written as text.
func Sort(args marfil.Args, params SortParams) (marfil.Job, error) {
	format := args.InputFormat("seq")
	switch {
	case format == "jsonl" && args.OutputFormat("text") == "jsonl":
		// The lines are JSON already, and must not be quoted as strings.
		return sortJob(marfil.Map(args.Lines(), lineAsKey), params, output.Text(args.Out)), nil
	case format == "csv" && args.OutputFormat("text") == "csv":
		return marfil.Job{}, errors.New("sorting CSV into CSV would merge its columns and lose their names: " +
			"marfil convert it to a SequenceFile with a --key-schema, sort that, and convert it back")
	}
	switch format {
	case "seq":
		return sortJob(input.SeqRaw(args.In...), params, output.ByName(args.OutputFormat("seq"), args.Out)), nil
	case "seq-binary":
		return sortJob(input.SeqBinary(args.In...), params, output.ByName(args.OutputFormat("seq"), args.Out)), nil
	case "text", "nline", "jsonl":
		return sortJob(marfil.Map(args.Lines(), lineAsKey), params, args.Output()), nil
	}
	return sortJob(args.Pairs(), params, args.Output()), nil
}

func sortJob[K, V any](src task.Source[K, V], params SortParams, out task.Output) marfil.Job {
	records := marfil.Read(src)
	if params.TotalOrder {
		records = records.TotalOrder()
	}
	return marfil.Write(marfil.Sort(records), out)
}

func lineAsKey(_ int64, line string, out *marfil.Emitter[string, writable.Null]) error {
	out.Emit(line, writable.Null{})
	return nil
}
