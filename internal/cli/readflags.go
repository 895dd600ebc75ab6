package cli

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/conf/schemaflags"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/format"
	_ "github.com/marfil/marfil/internal/format/all" // fills the registry
	"github.com/marfil/marfil/internal/format/detect"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/format/where"
	"github.com/marfil/marfil/task"
)

// readFlags are the flags that set properties. They all come from options.
type readFlags struct {
	set        *pflag.FlagSet
	properties map[string]string
	defines    []string
	// general are the options that apply whatever the formats.
	general []*option.Option
}

// formatOption returns the option whose values are the formats that suit.
func formatOption(flag, name, help string, suits func(*format.Format) bool) *option.Option {
	var names []string
	for _, f := range format.All() {
		if f.Claims == nil && suits(f) {
			names = append(names, f.Name)
		}
	}
	return &option.Option{Flag: flag, Property: name, Parse: option.OneOf(names...), Help: help + ": " + strings.Join(names, ", "), Choices: names}
}

// define adds flags that apply whatever the formats.
func (r *readFlags) define(cmd *cobra.Command, options ...*option.Option) {
	if r.set == nil {
		r.set, r.properties = cmd.Flags(), map[string]string{}
		r.set.SortFlags = false
	}
	r.general = append(r.general, options...)
	option.Define(r.set, r.properties, options...)
	for _, o := range options {
		if o.Choices != nil {
			_ = cmd.RegisterFlagCompletionFunc(o.Flag, cobra.FixedCompletions(o.Choices, cobra.ShellCompDirectiveNoFileComp)) // the flag is there
		}
	}
}

// register adds the flags of a command that reads every format.
func (r *readFlags) register(cmd *cobra.Command, more ...*option.Option) {
	inputFormat := formatOption("input-format", property.InputFormat, "`format` of the inputs, whatever they look like", func(*format.Format) bool { return true })
	r.define(cmd, slices.Concat([]*option.Option{inputFormat}, more, schemaflags.Options, format.LimitOptions, []*option.Option{format.IgnoreTableLog})...)
	for _, f := range format.All() {
		option.Define(r.set, r.properties, f.Reading...)
	}
	r.set.StringArrayVarP(&r.defines, "define", "D", nil, "set `PROPERTY=VALUE`, such as "+property.CSVDateOrder+"=dmy")
}

// all returns the properties of the flags and, winning over those, of -D.
func (r *readFlags) all() (map[string]string, error) {
	all, err := parsePairs("-D", r.defines)
	for name, value := range r.properties {
		if _, defined := all[name]; !defined && err == nil {
			all[name] = value
		}
	}
	return all, err
}

func parsePairs(flag string, pairs []string) (map[string]string, error) {
	parsed := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, exit.Usagef("%s takes NAME=VALUE, not %q", flag, pair)
		}
		parsed[name] = value
	}
	return parsed, nil
}

// warnOfIdle warns of each flag that none of the formats in use honours.
func (r *readFlags) warnOfIdle(env *task.Env, inputs []*format.Format, output *format.Format) {
	honoured, owners := map[string]bool{}, map[string][]string{}
	for _, o := range r.general {
		honoured[o.Flag] = true
	}
	for _, f := range format.All() {
		for use, options := range map[string][]*option.Option{"reading": f.Reading, "writing": f.Writing} {
			for _, o := range options {
				honoured[o.Flag] = honoured[o.Flag] || use == "reading" && slices.Contains(inputs, f) || use == "writing" && f == output
				owners[o.Flag] = append(owners[o.Flag], f.Title)
			}
		}
	}
	r.set.Visit(func(flag *pflag.Flag) {
		if titles := owners[flag.Name]; titles != nil && !honoured[flag.Name] {
			env.Warnf("--%s has no effect here; it is for: %s", flag.Name, strings.Join(slices.Compact(titles), ", "))
		}
	})
}

// withEnv runs a command that reads files but is no job, in the surroundings that a job has.
func (a *App) withEnv(ctx context.Context, flags *readFlags, run func(context.Context, *task.Env) error) error {
	properties, err := flags.all()
	if err != nil {
		return err
	}
	var mu sync.Mutex
	var releases []func()
	warned := map[string]bool{}
	env := &task.Env{
		FS: a.FS, Conf: task.NewConf(properties), Counters: new(task.Counters), Workers: runtime.GOMAXPROCS(0),
		OnWarning: func(message string) {
			mu.Lock()
			defer mu.Unlock()
			if !warned[message] {
				warned[message] = true
				a.warnf("%s", message)
			}
		},
		OnEnd: func(release func()) {
			mu.Lock()
			defer mu.Unlock()
			releases = append(releases, release)
		},
	}
	ctx = taskext.WithMemo(ctx, new(engine.Memo))
	if _, err = schemaflags.Given(ctx, env); err == nil {
		err = run(ctx, env)
	}
	for _, release := range slices.Backward(releases) {
		release()
	}
	return err
}

// list returns the files behind PATH arguments, in order.
func (a *App) list(ctx context.Context, env *task.Env, args []string) ([]detect.File, error) {
	return detect.List(ctx, env, args, a.Stdin)
}

// selectFlags choose columns and rows.
type selectFlags struct {
	columns []string
	where   string
}

func (s *selectFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&s.columns, "columns", nil, "keep only these `columns`, such as id,address.city")
	cmd.Flags().StringVar(&s.where, "where", "", "keep only the records for which a `condition` holds, such as \"status == 'paid' and qty > 2\"")
}

func (s *selectFlags) request() (records.Request, error) {
	request := records.Request{Columns: s.columns}
	if s.columns != nil && len(s.columns) == 0 {
		return request, exit.Usagef("--columns names no column")
	}
	if s.where == "" {
		return request, nil
	}
	condition, err := where.Parse(s.where)
	if err != nil {
		return request, exit.Usagef("--where: %w", err)
	}
	request.Where = condition
	return request, nil
}
