package jobflags

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// reserved are the flags that every job has always had. A program's own flag
// shadows any other, so that a new job flag breaks no program.
var reserved = strings.Fields(`help workers memory split-size temp-dir no-fsync skip-bad if-exists cluster quiet report
	cpuprofile define key-schema value-schema schema reducers input-format output-format compression codec encoding
	max-record-size max-decompressed-size max-depth`)

// DefineWith adds a flag for each field of the struct that params points to, and
// then the job flags. After parsing, checkRequired reports a missing flag.
func DefineWith(set *pflag.FlagSet, f *Flags, params any) (checkRequired func() error, err error) {
	value := reflect.ValueOf(params).Elem()
	if value.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the job's parameters must be a struct, not %s", value.Type())
	}
	standard := pflag.NewFlagSet("", pflag.ContinueOnError)
	standard.SortFlags = false
	Define(standard, f)
	var required []string
	for field, target := range value.Fields() {
		name := flagName(field)
		if slices.Contains(reserved, name) || set.Lookup(name) != nil {
			return nil, fmt.Errorf("parameter %s: the flag --%s is taken; give it another name with a flag tag", field.Name, name)
		}
		if err := defineField(set, name, field, target); err != nil {
			return nil, fmt.Errorf("parameter %s: %w", field.Name, err)
		}
		if field.Tag.Get("required") == "true" {
			required = append(required, name)
		}
	}
	set.AddFlagSet(standard)
	f.set = set
	return func() error {
		for _, name := range required {
			if !set.Changed(name) {
				return fmt.Errorf("--%s is required", name)
			}
		}
		return nil
	}, nil
}

func flagName(field reflect.StructField) string {
	if name := field.Tag.Get("flag"); name != "" {
		return name
	}
	// MaxURLLength becomes max-url-length.
	name := regexp.MustCompile(`(.)([A-Z][a-z]{2})`).ReplaceAllString(field.Name, "$1-$2")
	return strings.ToLower(regexp.MustCompile(`([a-z0-9])([A-Z])`).ReplaceAllString(name, "$1-$2"))
}

func defineField(set *pflag.FlagSet, name string, field reflect.StructField, target reflect.Value) error {
	if !field.IsExported() {
		return errors.New("it is not exported")
	}
	param := &param{target: target}
	if param.Type() == "" {
		return fmt.Errorf("a flag cannot be a %s", field.Type)
	}
	if text, ok := field.Tag.Lookup("default"); ok {
		if err := param.Set(text); err != nil {
			return fmt.Errorf("its default: %w", err)
		}
		param.given = false
	}
	if flag := set.VarPF(param, name, "", field.Tag.Get("help")); param.Type() == "bool" {
		flag.NoOptDefVal = "true"
	}
	return nil
}

// param is a struct's field as a flag.
type param struct {
	target reflect.Value
	text   string
	texts  []string // all that it was set to
	given  bool
}

func (p *param) String() string { return p.text }

func (p *param) Type() string {
	switch p.target.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return "value"
	case *time.Duration:
		return "duration"
	case *[]string:
		return "strings"
	}
	switch kind := p.target.Kind(); {
	case kind == reflect.String || kind == reflect.Bool:
		return kind.String()
	case p.target.CanInt() || p.target.CanUint() || p.target.CanFloat():
		return "number"
	}
	return ""
}

func (p *param) Set(text string) error {
	repeated := p.given
	p.text, p.texts, p.given = text, append(p.texts, text), true
	switch target := p.target.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *time.Duration:
		duration, err := time.ParseDuration(text)
		*target = duration
		return err
	case *[]string:
		if !repeated {
			*target = nil
		}
		*target = append(*target, text)
		return nil
	}
	return setScalar(p.target, text)
}

func setScalar(target reflect.Value, text string) (err error) {
	var value any = text
	switch {
	case target.Kind() == reflect.Bool:
		value, err = strconv.ParseBool(text)
	case target.CanInt():
		value, err = strconv.ParseInt(text, 10, target.Type().Bits())
	case target.CanUint():
		value, err = strconv.ParseUint(text, 10, target.Type().Bits())
	case target.CanFloat():
		value, err = strconv.ParseFloat(text, target.Type().Bits())
	}
	if err != nil {
		return fmt.Errorf("it is not a valid %s", target.Kind())
	}
	target.Set(reflect.ValueOf(value).Convert(target.Type()))
	return nil
}
