package marfil

import (
	"context"

	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/task"
)

// Args is a job's command line, apart from the program's own flags.
type Args struct {
	// In is every path but the last.
	In []string
	// Out is the last path.
	Out string
	// Conf holds the properties given with -D, and those that job flags stand for.
	Conf *task.Conf

	run func(Job) (Result, error) // nil unless Main or Exec made the Args
}

// Run runs a job at once, with the program's flags, progress display and
// clean-up. It is for the rounds of a loop that come before the job which build
// returns. On a cluster every task calls build again, and there Run only returns
// what it returned the first time, so build should change no files itself.
func (a Args) Run(job Job) (Result, error) {
	if a.run == nil {
		return Run(context.Background(), job, Options{Properties: a.Conf.All()})
	}
	return a.run(job)
}

// InputFormat returns the name given to --input-format, or fallback.
func (a Args) InputFormat(fallback string) string {
	return a.Conf.String(property.InputFormat, fallback)
}

// OutputFormat returns the name given to --output-format, or fallback.
func (a Args) OutputFormat(fallback string) string {
	return a.Conf.String(property.OutputFormat, fallback)
}

// Lines reads In as lines of text, or the values of the format that --input-format names.
func (a Args) Lines() task.Input[int64, string] { return input.Lines(a.InputFormat("text"), a.In...) }

// Pairs reads In as key-value text, or as the format that --input-format names.
func (a Args) Pairs() task.Input[string, string] { return input.Pairs(a.InputFormat("kv"), a.In...) }

// Output writes Out as text, or in the format that --output-format names.
func (a Args) Output() task.Output { return output.ByName(a.OutputFormat("text"), a.Out) }
