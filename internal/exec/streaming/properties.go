package streaming

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/exec/yarn"
	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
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

var notInVariableNames = lazy.Regexp(`[^0-9A-Za-z]`)

// withOldNames returns properties under their old names too.
func withOldNames(properties map[string]string) map[string]string {
	all := maps.Clone(properties)
	for old, current := range renamed {
		if value, ok := properties[current]; ok {
			all[old] = value
		}
	}
	return all
}

// runID stands where Hadoop's identifiers have the cluster's and the job's number.
var runID = fmt.Sprintf("local%d_%04d", time.Now().Unix(), os.Getpid())

// An environment makes the variables of a job's commands.
type environment struct {
	fsys       storage.FileSystem
	properties map[string]string
	user       []string // from -cmdenv
}

func newEnvironment(ctx context.Context, o *options, env *task.Env, reducers int) *environment {
	e := &environment{fsys: env.FS, user: o.env}
	var inputs []string
	for _, path := range o.inputs {
		inputs = append(inputs, e.qualified(ctx, path))
	}
	e.properties = map[string]string{
		jobNameProperty:   env.Conf.String(jobNameProperty, "streamjob"),
		property.Reducers: strconv.Itoa(reducers),
		"mapreduce.input.fileinputformat.inputdir":    strings.Join(inputs, ","),
		"mapreduce.output.fileoutputformat.outputdir": e.qualified(ctx, o.output),
	}
	maps.Copy(e.properties, env.Conf.All())
	return e
}

// ofTask spells the properties as NAME=VALUE. A value may refer to the task's own.
func (e *environment) ofTask(t *marfil.Task, mapping bool) []string {
	properties, kind := maps.Clone(e.properties), "r"
	properties["mapreduce.task.ismap"], properties["mapreduce.task.partition"] = strconv.FormatBool(mapping), strconv.Itoa(t.Number())
	if split := t.Split(); mapping {
		kind = "m"
		properties["mapreduce.map.input.file"] = e.qualified(t.Context(), split.Path)
		properties["mapreduce.map.input.start"] = strconv.FormatInt(split.Start, 10)
		properties["mapreduce.map.input.length"] = strconv.FormatInt(split.Length, 10)
	}
	job, attempt := runID, "0"
	if id := strings.Split(yarn.AttemptID(), "_"); len(id) == 6 {
		job, attempt = id[1]+"_"+id[2], id[5]
	}
	id := fmt.Sprintf("%s_%s_%06d", job, kind, t.Number())
	properties["mapreduce.job.id"], properties["mapreduce.task.id"], properties["mapreduce.task.attempt.id"] = "job_"+job, "task_"+id, "attempt_"+id+"_"+attempt

	properties = withOldNames(properties)
	env := os.Environ()
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		env = append(env, notInVariableNames().ReplaceAllString(name, "_")+"="+property.Expand(properties[name], properties))
	}
	for _, setting := range e.user {
		env = append(env, property.Expand(setting, properties))
	}
	return env
}

// qualified spells a path as Hadoop gives it to a script: a local one as file:/a/b.
func (e *environment) qualified(ctx context.Context, path string) string {
	if fsext.Scheme(path) != "" {
		return path
	}
	if cluster, ok := e.fsys.(fsext.Qualifier); ok {
		uri, _ := cluster.Qualify(ctx, path) // reading it reports a path that is wrong
		return cmp.Or(uri, path)
	}
	absolute, _ := filepath.Abs(path)
	return "file:" + filepath.ToSlash(cmp.Or(absolute, path))
}
