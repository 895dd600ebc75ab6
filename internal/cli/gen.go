package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/token"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/schemaflags"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/gen"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

func init() { commands = append(commands, newGenCommand) }

type genCommand struct {
	*App
	flags                readFlags
	given                seqclass.Given
	commit               commit.Options
	java                 bool
	pkg, out             string
	keyClass, valueClass string
}

func newGenCommand(a *App) *cobra.Command {
	c := &genCommand{App: a}
	cmd := &cobra.Command{
		Use:   "gen [FILE]",
		Short: "Write the Go types, or the Java classes, for a SequenceFile or a schema",
		Long: `Print Go types for the keys and values of a SequenceFile, ready for
input.Seq[Key, Value]. The layout of a class comes from the schema flags, from the
file's header, from --jar, or from what is built in. FILE may also be a schema
file, or be left out if the flags give the schemas.

With --java, print a Writable class instead, so that Java jobs can read the
structs that Go jobs write.`,
		Example: `  marfil gen --value-schema name:text,age:i32 people.seq > types.go
  marfil gen --jar app.jar --value-class com.example.Order
  marfil gen --java --out src/main/java totals/
  marfil gen --java --value-schema name:text,age:i32 --value-class com.example.Person`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withEnv(cmd.Context(), &c.flags, func(ctx context.Context, env *task.Env) error { return c.run(ctx, env, args) })
		},
	}
	c.flags.define(cmd, schemaflags.Options...)
	flags := cmd.Flags()
	flags.BoolVar(&c.java, "java", false, "write Java classes")
	flags.StringVar(&c.pkg, "package", "main", "the Go file's package")
	flags.StringVar(&c.out, "out", "", "with --java, write a file for each class under this source folder")
	flags.Var(&c.commit.IfExists, "if-exists", "what to do if a file under --out exists: fail, skip or replace")
	flags.StringVar(&c.keyClass, "key-class", "", "Java class of the keys (default: the file's, or marfil.Key)")
	flags.StringVar(&c.valueClass, "value-class", "", "Java class of the values (default: the file's, or marfil.Value)")
	return cmd
}

func (c *genCommand) run(ctx context.Context, env *task.Env, args []string) (err error) {
	switch {
	case !token.IsIdentifier(c.pkg):
		return exit.Usagef("--package %q is not a Go package name; name a Java class with --key-class or --value-class", c.pkg)
	case c.out != "" && !c.java:
		return exit.Usagef("--out is for --java; Go types go to standard output")
	}
	if c.given, err = schemaflags.Given(ctx, env); err != nil {
		return err
	}
	classes, err := c.classes(ctx, args)
	if err != nil {
		return err
	}
	for _, class := range classes {
		for _, doubt := range schemaflags.Doubts(c.given, class.Name, class.Type) {
			env.Warnf("%s; if this is a key, write that method by hand", doubt)
		}
	}
	if c.java {
		return c.writeJava(ctx, classes)
	}
	source, err := gen.Go(c.pkg, classes)
	if err == nil {
		_, err = c.Stdout.Write(source)
	}
	return err
}

func (c *genCommand) classes(ctx context.Context, args []string) ([]gen.Class, error) {
	if len(args) == 0 {
		return c.classesOfSchemas()
	}
	files, err := c.expandPaths(ctx, args)
	if err != nil {
		return nil, err
	}
	path := files[0].Path
	r, err := c.openSeq(ctx, path, seqfile.ReaderOptions{})
	var foreign *seqfile.ForeignError
	if errors.As(err, &foreign) && path != stdinPath && c.given.Value == nil && (foreign.Kind == "text" || foreign.Kind == "unknown") {
		var notSchema error
		if c.given.Value, notSchema = schemaflags.Load(ctx, c.FS, "--value-schema", path); notSchema != nil {
			return nil, fmt.Errorf("%w; nor is it a schema: %s", err, notSchema.Error())
		}
		return c.classesOfSchemas()
	} else if err != nil {
		return nil, err
	}
	defer r.Close() //nolint:errcheck // only read
	classes, err := c.classesOfHeader(r.Header())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", displayName(path), err)
	}
	return classes, nil
}

func (c *genCommand) classesOfHeader(h seqfile.Header) ([]gen.Class, error) {
	keySide, valueSide := c.given.Sides(h.KeyClass, h.ValueClass, h.Metadata)
	key, keyErr := keySide.Resolve()
	value, valueErr := valueSide.Resolve()
	if err := cmp.Or(keyErr, valueErr); err != nil {
		return nil, err
	}
	for i, k := range []*datum.Class{key, value} {
		if !k.Known() {
			return nil, fmt.Errorf("the layout of class %s is unknown: give it with --%s-schema, which marfil guess can suggest, or give --jar",
				k.Name, []string{"key", "value"}[i])
		}
	}
	return c.withBoundClasses([]gen.Class{
		{Role: "Key", Name: cmp.Or(c.keyClass, key.Name), Type: key.Type},
		{Role: "Value", Name: cmp.Or(c.valueClass, value.Name), Type: value.Type},
	}), nil
}

// withBoundClasses adds the other classes that the schema flags declare.
func (c *genCommand) withBoundClasses(classes []gen.Class) []gen.Class {
	for _, b := range slices.Concat(c.given.Key.Bindings(), c.given.Value.Bindings()) {
		if !slices.ContainsFunc(classes, func(have gen.Class) bool { return slices.Contains(b.Classes, have.Name) }) {
			classes = append(classes, gen.Class{Name: b.Classes[0], Type: b.Type})
		}
	}
	return classes
}

// classesOfSchemas returns the classes that the flags describe, with no file.
func (c *genCommand) classesOfSchemas() (classes []gen.Class, err error) {
	key, value := c.given.Sides(cmp.Or(c.keyClass, "marfil.Key"), cmp.Or(c.valueClass, "marfil.Value"), nil)
	for _, side := range []struct {
		role, class string
		seqclass.Side
	}{{"Key", c.keyClass, key}, {"Value", c.valueClass, value}} {
		if side.class == "" && !side.Described() {
			continue
		}
		k, err := side.Resolve()
		if err != nil {
			return nil, err
		}
		if k.Known() {
			classes = append(classes, gen.Class{Role: side.role, Name: k.Name, Type: k.Type})
		} else if side.class != "" {
			return nil, exit.Usagef("no schema describes class %s", side.class)
		}
	}
	if classes = c.withBoundClasses(classes); len(classes) == 0 {
		return nil, exit.Usagef("name a SequenceFile or a schema file, or give --key-schema, --value-schema or --schema, or --jar with --key-class or --value-class")
	}
	return classes, nil
}

func (c *genCommand) writeJava(ctx context.Context, classes []gen.Class) error {
	files, err := gen.Java(classes)
	switch {
	case err != nil:
		return err
	case len(files) == 0:
		return errors.New("there is no class to write: Java already has these")
	case c.out != "":
		return c.saveJava(ctx, files)
	}
	source := files[0].Source()
	if len(files) > 1 {
		if source, err = gen.JoinJava(files); err != nil {
			return exit.Usagef("%w: give --out a folder for their files", err)
		}
		c.warnf("%d classes in one file cannot be public; --out writes a file for each", len(files))
	}
	_, err = io.WriteString(c.Stdout, source)
	return err
}

func (c *genCommand) saveJava(ctx context.Context, files []gen.JavaFile) error {
	for _, f := range files {
		path := storage.Join(c.out, f.Path)
		file, err := commit.BeginFile(ctx, c.FS, path, c.commit)
		if errors.Is(err, commit.ErrFinished) {
			continue
		} else if err != nil {
			return err
		}
		if _, err := io.WriteString(file, f.Source()); err != nil {
			return errors.Join(err, file.Abort(ctx))
		}
		if err := file.Commit(ctx); err != nil {
			return err
		}
		fmt.Fprintln(c.Stdout, path)
	}
	return nil
}
