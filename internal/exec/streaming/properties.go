package streaming

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
)

const (
	keySeparatorProperty       = "mapreduce.map.output.key.field.separator"
	partitionerOptionsProperty = "mapreduce.partition.keypartitioner.options"
	partitionFieldsProperty    = "num.key.fields.for.partition"
	comparatorProperty         = "mapreduce.job.output.key.comparator.class"
	comparatorOptionsProperty  = "mapreduce.partition.keycomparator.options"
	jobNameProperty            = "mapreduce.job.name"
)

// renamed maps Hadoop 1's property names, which many Streaming jobs still use,
// to the current ones. A script finds both in its environment.
var renamed = map[string]string{
	"key.value.separator.in.input.line":    "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
	"map.input.file":                       "mapreduce.map.input.file",
	"map.input.length":                     "mapreduce.map.input.length",
	"map.input.start":                      "mapreduce.map.input.start",
	"map.output.key.field.separator":       keySeparatorProperty,
	"mapred.input.dir":                     "mapreduce.input.fileinputformat.inputdir",
	"mapred.input.dir.recursive":           "mapreduce.input.fileinputformat.input.dir.recursive",
	"mapred.job.id":                        "mapreduce.job.id",
	"mapred.job.name":                      jobNameProperty,
	"mapred.line.input.format.linespermap": "mapreduce.input.lineinputformat.linespermap",
	"mapred.max.split.size":                "mapreduce.input.fileinputformat.split.maxsize",
	"mapred.min.split.size":                "mapreduce.input.fileinputformat.split.minsize",
	"mapred.output.compress":               property.Compress,
	"mapred.output.compression.codec":      property.CompressCodec,
	"mapred.output.compression.type":       property.CompressType,
	"mapred.output.dir":                    "mapreduce.output.fileoutputformat.outputdir",
	"mapred.output.key.comparator.class":   comparatorProperty,
	"mapred.reduce.tasks":                  property.Reducers,
	"mapred.task.id":                       "mapreduce.task.attempt.id",
	"mapred.task.is.map":                   "mapreduce.task.ismap",
	"mapred.task.partition":                "mapreduce.task.partition",
	"mapred.text.key.comparator.options":   comparatorOptionsProperty,
	"mapred.text.key.partitioner.options":  partitionerOptionsProperty,
	"mapred.textoutputformat.separator":    "mapreduce.output.textoutputformat.separator",
	"mapred.tip.id":                        "mapreduce.task.id",
}

var notInVariableNames = regexp.MustCompile(`[^0-9A-Za-z]`)

// environment spells properties as NAME=VALUE, under their old names too.
func environment(properties map[string]string) []string {
	all := maps.Clone(properties)
	for old, current := range renamed {
		if value, ok := properties[current]; ok {
			all[old] = value
		}
	}
	var env []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		env = append(env, notInVariableNames.ReplaceAllString(name, "_")+"="+all[name])
	}
	return env
}

// runID stands where Hadoop's identifiers have the cluster's and the job's number.
var runID = fmt.Sprintf("local%d_%04d", time.Now().Unix(), os.Getpid())

func jobEnvironment(o *options, conf *task.Conf, reducers int) []string {
	var inputs []string
	for _, path := range o.inputs {
		inputs = append(inputs, qualified(path))
	}
	properties := map[string]string{
		jobNameProperty:    conf.String(jobNameProperty, "streamjob"),
		"mapreduce.job.id": "job_" + runID,
		property.Reducers:  strconv.Itoa(reducers),
		"mapreduce.input.fileinputformat.inputdir":    strings.Join(inputs, ","),
		"mapreduce.output.fileoutputformat.outputdir": qualified(o.output),
	}
	maps.Copy(properties, conf.All())
	return append(os.Environ(), environment(properties)...)
}

func taskEnvironment(t *marfil.Task, mapping bool) []string {
	properties := map[string]string{"mapreduce.task.ismap": strconv.FormatBool(mapping), "mapreduce.task.partition": strconv.Itoa(t.Number())}
	id := fmt.Sprintf("%s_r_%06d", runID, t.Number())
	if split := t.Split(); mapping {
		id = fmt.Sprintf("%s_m_%06d", runID, t.Number())
		properties["mapreduce.map.input.file"] = qualified(split.Path)
		properties["mapreduce.map.input.start"] = strconv.FormatInt(split.Start, 10)
		properties["mapreduce.map.input.length"] = strconv.FormatInt(split.Length, 10)
	}
	properties["mapreduce.task.id"], properties["mapreduce.task.attempt.id"] = "task_"+id, "attempt_"+id+"_0"
	return environment(properties)
}

var uriScheme = regexp.MustCompile(`^[a-z][a-z0-9]+:/`)

// qualified spells a path as Hadoop gives it to a script: a local one as file:/a/b.
func qualified(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil || uriScheme.MatchString(path) {
		return path
	}
	return "file:" + filepath.ToSlash(absolute)
}
