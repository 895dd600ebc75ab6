// Package option ties a flag to the property that it sets. The code that reads
// the property declares the option, and every command line is made from these.
package option

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/marfil/marfil/internal/conf/bytesize"
)

// Option is a flag that stands for a property.
type Option struct {
	Flag, Property string
	// Help may name the flag's argument in backquotes.
	Help string
	// Parse, if set, checks the flag's text and returns the property's.
	Parse func(string) (string, error)
	// Choices, if set, are the values that a shell may complete.
	Choices []string
	// Switch marks a flag that needs no argument, and sets "true" or "false".
	Switch bool
	// Repeats marks a flag whose values add up. Values parts them again.
	Repeats bool
	// Jobs makes it a flag of every job that links its package.
	Jobs bool
}

var declared []*Option

// Declare makes an option known. It is for a package's variables.
func Declare(o Option) *Option {
	declared = append(declared, &o)
	return &o
}

// ForJobs returns the options that are job flags.
func ForJobs() []*Option {
	return slices.DeleteFunc(slices.Clone(declared), func(o *Option) bool { return !o.Jobs })
}

// Spelling returns how a user sets a property, for a message.
func Spelling(property string) string {
	for _, o := range declared {
		if o.Property == property {
			return fmt.Sprintf("--%s (property %s)", o.Flag, property)
		}
	}
	return "property " + property
}

const valueSeparator = "\x1f"

// Values parts the property of an option that repeats.
func Values(property string) []string {
	if property == "" {
		return nil
	}
	return strings.Split(property, valueSeparator)
}

// Define adds flags that fill properties. Options of one flag's name share it, and
// each sets its own property. A flag that set has for another purpose is left as it is.
func Define(set *pflag.FlagSet, properties map[string]string, options ...*Option) {
	for _, o := range options {
		flag := set.Lookup(o.Flag)
		if flag == nil {
			if flag = set.VarPF(&value{properties: properties}, o.Flag, "", o.Help); o.Switch {
				flag.NoOptDefVal = "true"
			}
		}
		if v, ours := flag.Value.(*value); ours && !slices.Contains(v.options, o) {
			v.options = append(v.options, o)
		}
	}
}

type value struct {
	options    []*Option
	properties map[string]string
}

func (*value) String() string { return "" }

func (v *value) Type() string {
	if v.options[0].Switch {
		return "bool"
	}
	return "string"
}

func (v *value) Set(given string) (err error) {
	for _, o := range v.options {
		text := given
		if o.Switch {
			text, err = boolean(text)
		}
		if o.Parse != nil && err == nil {
			text, err = o.Parse(text)
		}
		if err != nil {
			return err
		}
		if earlier, ok := v.properties[o.Property]; ok && o.Repeats {
			text = earlier + valueSeparator + text
		}
		v.properties[o.Property] = text
	}
	return nil
}

func boolean(text string) (string, error) {
	on, err := strconv.ParseBool(text)
	return strconv.FormatBool(on), err
}

// Count parses a whole number that is not negative.
func Count(text string) (string, error) {
	if _, err := strconv.ParseUint(text, 10, 31); err != nil {
		return "", errors.New("it must be a whole number, 0 or more")
	}
	return text, nil
}

// Size parses a size such as 256MiB into bytes.
func Size(text string) (string, error) {
	var bytes bytesize.Size
	err := bytes.Set(text)
	return strconv.FormatInt(int64(bytes), 10), err
}

// OneOf returns a parser of some names, in any letter case.
func OneOf(names ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if text = strings.ToLower(text); !slices.Contains(names, text) {
			return "", fmt.Errorf("it must be one of %s", strings.Join(names, ", "))
		}
		return text, nil
	}
}
