// Package streaming runs Hadoop Streaming jobs: mappers, combiners and reducers
// that are programs, which read and write lines.
package streaming

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/conf/property"
)

// options are a Streaming command line.
type options struct {
	inputs                    []string
	output                    string
	mapper, combiner, reducer string
	// inputFormat, outputFormat and partitioner are Java class names.
	inputFormat, outputFormat, partitioner string
	// files are what to put in each task's folder, as PATH or PATH#NAME.
	files []string
	// env holds NAME=VALUE settings.
	env []string
	// properties are what -D set, under their current names.
	properties map[string]string

	// reducers is -numReduceTasks, which wins over -D wherever it stands.
	reducers string
	expand   func(string) string
}

// unsupported are Streaming's options, and Hadoop's generic ones, that we lack.
var unsupported = []string{
	"-additionalconfspec", "-archives", "-background", "-cacheArchive", "-conf", "-dfs", "-fs", "-inputreader",
	"-jt", "-lazyOutput", "-libjars", "-mapdebug", "-reducedebug", "-tokenCacheFile", "-debug", "-verbose",
}

// parseOptions reads Streaming's options. For any other that starts with two
// dashes it calls other, with the arguments from there on; that returns how
// many of them it used. Unless expand is nil, the values that Hadoop keeps in
// properties are replaced in args by what it returns.
func parseOptions(args []string, expand func(string) string, other func(args []string) (int, error)) (*options, error) {
	o := &options{properties: map[string]string{}, expand: expand}
	for len(args) > 0 {
		used, err := o.parseOne(args, other)
		if err != nil {
			return nil, err
		}
		args = args[used:]
	}
	if o.reducer == "NONE" {
		o.reducers = "0"
	}
	if o.reducers != "" {
		o.properties[property.Reducers] = o.reducers
	}
	if len(o.inputs) == 0 || o.output == "" {
		return nil, errors.New("both -input and -output are required")
	}
	if o.output == "-" || slices.Contains(o.inputs, "-") {
		return nil, errors.New("a job reads files and writes a folder, not standard input or output; write ./- for a path of that name")
	}
	return o, nil
}

func (o *options) parseOne(args []string, other func([]string) (int, error)) (used int, err error) {
	name := args[0]
	if strings.HasPrefix(name, "--") {
		name = name[1:] // Streaming takes either.
	}
	set := o.setter(name)
	switch {
	case name == "-help" || name == "-info" || name == "-h":
		return 0, pflag.ErrHelp
	case slices.Contains(unsupported, name):
		return 0, fmt.Errorf("option %s is not supported", name)
	case set != nil && len(args) < 2:
		return 0, fmt.Errorf("option %s needs a value", name)
	case set != nil:
		takesMany := name == "-input" || name == "-file" || name == "-cacheFile"
		for used = 1; err == nil && (used == 1 || takesMany && used < len(args) && !strings.HasPrefix(args[used], "-")); used++ {
			err = set(o.expanded(name, &args[used]))
		}
		return used, err
	case strings.HasPrefix(args[0], "--"):
		return other(args)
	case strings.HasPrefix(name, "-D"):
		return 1, o.setProperty(o.expanded("-D", &args[0])[2:])
	case strings.HasPrefix(name, "-"):
		return 0, fmt.Errorf("unknown option %s", name)
	}
	return 0, fmt.Errorf("unexpected argument %q; quote a command that has arguments", name)
}

func (o *options) expanded(option string, value *string) string {
	if o.expand != nil && slices.Contains([]string{"-D", "-jobconf", "-cmdenv", "-input", "-output"}, option) {
		*value = o.expand(*value)
	}
	return *value
}

// setter returns what takes the value of an option, or nil for any other name.
func (o *options) setter(name string) func(value string) error {
	single := map[string]*string{
		"-output": &o.output, "-mapper": &o.mapper, "-combiner": &o.combiner, "-reducer": &o.reducer,
		"-inputformat": &o.inputFormat, "-outputformat": &o.outputFormat, "-partitioner": &o.partitioner,
		"-numReduceTasks": &o.reducers,
	}
	if field := single[name]; field != nil {
		return func(value string) error {
			if *field != "" || strings.TrimSpace(value) == "" {
				return fmt.Errorf("option %s is empty or given twice", name)
			}
			*field = value
			return nil
		}
	}
	appendTo := func(list *[]string) func(string) error {
		return func(value string) error {
			*list = append(*list, splitPaths(value)...)
			return nil
		}
	}
	switch name {
	case "-input":
		return appendTo(&o.inputs)
	case "-file", "-files", "-cacheFile":
		return appendTo(&o.files)
	case "-D", "-jobconf":
		return o.setProperty
	case "-cmdenv":
		return o.setEnv
	case "-io":
		return func(value string) error { return requireText("-io", value) }
	}
	return nil
}

func (o *options) setProperty(setting string) error {
	name, value, ok := strings.Cut(setting, "=")
	if !ok || name == "" {
		return fmt.Errorf("-D %s is not of the form NAME=VALUE", setting)
	}
	if current, ok := renamed[name]; ok {
		name = current
	}
	o.properties[name] = value
	return nil
}

func (o *options) setEnv(setting string) error {
	if strings.Index(setting, "=") < 1 {
		return fmt.Errorf("-cmdenv %s is not of the form NAME=VALUE", setting)
	}
	o.env = append(o.env, setting)
	return nil
}

func requireText(setting, protocol string) error {
	if !strings.EqualFold(protocol, "text") {
		return fmt.Errorf("%s %s is not supported; only text is", setting, protocol)
	}
	return nil
}

// splitPaths cuts a list at the commas that are outside a glob's braces.
func splitPaths(list string) []string {
	var paths []string
	depth, start := 0, 0
	for i, c := range list {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			paths, start = append(paths, list[start:i]), i+1
		}
	}
	return append(paths, list[start:])
}

// splitCommand cuts a command into arguments as Streaming does. There is no
// shell and no escape: a space ends an argument, and so does either end of a
// quotation.
func splitCommand(command string) []string {
	var args []string
	for _, match := range commandWord().FindAllStringSubmatch(command, -1) {
		if arg := match[1] + match[2] + match[3]; arg != "" {
			args = append(args, arg)
		}
	}
	return args
}

var commandWord = lazy.Regexp(`"([^"]*)"?|'([^']*)'?|([^ "']+)`)
