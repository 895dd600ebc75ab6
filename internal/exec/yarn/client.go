// Package yarn runs a job as Hadoop MapReduce applications, one for each stage.
//
// Hadoop schedules, retries, shuffles and picks each task's winning attempt. A
// thin Java shim (shim/) starts the job's own binary for each attempt, and lends
// it Hadoop's file systems (link/). The engine plans in the submitting process
// (executor.go), and maps, sorts, merges and reduces in the tasks (task.go), whose
// sorted runs Hadoop carries as opaque pieces (pieces.go).
package yarn

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/exec/yarn/link"
	"github.com/marfil/marfil/internal/fs/scratch"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// The properties that concern cluster mode itself.
const (
	shimProperty   = "marfil.yarn.shim"
	binaryProperty = "marfil.yarn.binary"
	archProperty   = "marfil.yarn.arch"
)

// Settings are what a command line says about a run on a cluster.
type Settings struct {
	Command Command
	// Conf holds the -D properties, which Hadoop gets too.
	Conf *task.Conf
	// Memory and Workers are the engine's budget and cores in each task, or 0.
	Memory  int64
	Workers int
	// TempDir is for the submitting process's own files.
	TempDir string
	// Note tells the user of each application.
	Note func(message string)
}

// Client submits one job's stages.
type Client struct {
	Settings
	// Rounds is passed on to the tasks of the next job.
	Rounds []byte

	scratch *scratch.Dir
	jvm     *jvm

	maps, reduces container
	properties    map[string]string // that every stage's application gets
	dynamic       bool              // the binary needs a C library
}

// Connect starts Hadoop's client, and checks all that can be checked without the
// job. The caller must Close the result.
func Connect(ctx context.Context, settings Settings) (*Client, error) {
	hadoop, err := findHadoop()
	if err != nil {
		return nil, err
	}
	c := &Client{Settings: settings}
	if c.scratch, err = scratch.New(c.TempDir); err != nil {
		return nil, err
	}
	jar, err := shimJar(ctx, c.Conf.String(shimProperty, ""), c.scratch.Path())
	if err == nil {
		c.jvm, err = startJVM(hadoop, jar, c.scratch.Path())
	}
	for _, step := range []func(context.Context) error{c.configure, c.sizeContainers, c.copyBinary} {
		if err == nil {
			err = c.jvm.explain(step(ctx))
		}
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends Hadoop's client.
func (c *Client) Close() {
	if c.jvm != nil {
		c.jvm.stop()
	}
	_ = c.scratch.Remove() // the next run sweeps what stays
}

// FS returns Hadoop's file systems.
func (c *Client) FS() storage.FileSystem { return link.FS{Link: c.jvm.Link} }

func (c *Client) configure(ctx context.Context) error {
	properties := map[string]string{
		"mapreduce.job.name": c.Command.Name,
		// Of a task's attempts, version 1 shows all the files of exactly one.
		"mapreduce.fileoutputcommitter.algorithm.version": "1",
		// The default refuses a job of more than about 100,000 splits.
		"mapreduce.job.split.metainfo.maxsize": "-1",
	}
	maps.Copy(properties, c.Conf.All())
	for name, value := range properties {
		// Anyone may be able to read a job's configuration. Tasks get these among the arguments.
		if strings.HasPrefix(name, "marfil.") || strings.Contains(name, ".jdbc.") {
			continue
		}
		if err := c.jvm.Do(ctx, link.Set, name, value); err != nil {
			return err
		}
	}
	framework, err := c.jvm.get(ctx, "mapreduce.framework.name")
	if err == nil && framework != "yarn" {
		return fmt.Errorf("the hadoop command is not set up for YARN: mapreduce.framework.name is %q; point HADOOP_CONF_DIR at the cluster's configuration", framework)
	}
	return err
}

func (c *Client) sizeContainers(ctx context.Context) (err error) {
	c.properties = map[string]string{
		"mapreduce.fileoutputcommitter.marksuccessfuljobs": "false", // the last commit is ours
		"mapreduce.job.ubertask.enable":                    "false", // the application master has no room for Go
	}
	if c.maps, err = c.sizeContainer(ctx, "map"); err != nil {
		return err
	}
	if _, set := c.Conf.Lookup("mapreduce.task.io.sort.mb"); !set {
		c.properties["mapreduce.task.io.sort.mb"] = strconv.FormatInt(min(c.maps.Heap/3, 2047), 10)
	}
	c.reduces, err = c.sizeContainer(ctx, "reduce")
	return err
}

func (c *Client) sizeContainer(ctx context.Context, kind string) (container, error) {
	memory, cores, java := "mapreduce."+kind+".memory.mb", "mapreduce."+kind+".cpu.vcores", "mapreduce."+kind+".java.opts"
	const anyJava = "mapred.child.java.opts"
	site := map[string]string{}
	for _, name := range []string{memory, cores, java, anyJava} {
		var err error
		if site[name], err = c.jvm.get(ctx, name); err != nil {
			return container{}, err
		}
	}
	w := wishes{budget: c.Memory, heap: heapOf(c.Conf.String(java, c.Conf.String(anyJava, "")))}
	w.siteTotal, _ = strconv.ParseInt(site[memory], 10, 64) // unset is no wish
	total, totalErr := c.Conf.Int(memory, 0)
	_, coresErr := c.Conf.Int(cores, 0)
	if err := cmp.Or(totalErr, coresErr); err != nil {
		return container{}, exit.Usagef("%w", err)
	}
	w.total = max(total, 0) // Hadoop's own default is -1
	sized, err := w.size()
	siteCores, _ := strconv.Atoi(site[cores])
	sized.Cores = max(cmp.Or(c.Workers, siteCores), 1)
	maps.Copy(c.properties, sized.properties(kind, cmp.Or(site[java], site[anyJava])))
	return sized, err
}

// copyBinary takes a copy, so that every stage runs the same program even if it
// is rebuilt meanwhile.
func (c *Client) copyBinary(ctx context.Context) error {
	// A Linux machine with the cluster's configuration is taken to be like its nodes.
	var system, arch string
	if err := c.jvm.Call(ctx, link.Platform, func(r *link.Reply) { system, arch = r.Text(), r.Text() }); err != nil {
		return err
	}
	if system != "Linux" {
		arch = ""
	}
	path, err := jobBinary(c.Conf.String(binaryProperty, ""), c.Conf.String(archProperty, arch))
	if err != nil {
		return err
	}
	c.dynamic = needsLibraries(path)
	binary, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.scratch.Path(), binaryName), binary, 0o700)
}
