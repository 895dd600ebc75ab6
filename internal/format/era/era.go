// Package era turns the times that old writers stored into the dates and
// wall-clock readings that they meant: it knows their zones and their calendar.
package era

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/task"
)

// The options that say what a file does not.
var (
	SourceZone = option.Declare(option.Option{
		Flag: "source-zone", Property: "marfil.source.zone", Jobs: true,
		Parse: func(name string) (string, error) { _, err := LoadZone(name); return name, err },
		Help:  "time `zone` of the program that wrote the input, such as America/New_York, where a file does not name it",
	})
	HiveVersion = option.Declare(option.Option{
		Flag: "hive-version", Property: "marfil.hive.version", Jobs: true,
		Parse: func(version string) (string, error) { _, err := parseVersion(version); return version, err },
		Help:  "`version` of the Hive that wrote the input, such as 3.1, where a file does not show it (default 2.3)",
	})
	// Options are both of them.
	Options = []*option.Option{SourceZone, HiveVersion}
)

// Version is a release of Hive: 100 times its first number, plus its second.
type Version int

// The releases that changed how times are stored or read.
const (
	Hive2  Version = 203
	Hive31 Version = 301
	Hive4  Version = 400
)

// Legacy reports whether the release kept times in java.sql's classes, which
// have the Julian calendar and no local mean time.
func (v Version) Legacy() bool { return v < Hive31 }

func parseVersion(text string) (Version, error) {
	first, rest, dotted := strings.Cut(strings.TrimSpace(text), ".")
	second, _, _ := strings.Cut(rest, ".")
	if !dotted || second == "x" {
		second = "1" // "3" means 3.1, as 3.0 was hardly used
	}
	major, majorErr := strconv.ParseUint(first, 10, 4)
	minor, minorErr := strconv.ParseUint(second, 10, 6)
	if majorErr != nil || minorErr != nil {
		return 0, errors.New("it must be a version of Hive, such as 2.3, 3.1 or 4")
	}
	return Version(100*major + minor), nil
}

// Settings are what the user said of the writer.
type Settings struct {
	// Hive is --hive-version, or Hive2.
	Hive Version
	// Stated is --source-zone, or nil.
	Stated *time.Location

	env *task.Env
}

// Read reads the settings from the properties.
func Read(env *task.Env) (s Settings, err error) {
	s = Settings{Hive: Hive2, env: env}
	if text, ok := env.Conf.Lookup(HiveVersion.Property); ok {
		if s.Hive, err = parseVersion(text); err != nil {
			return s, fmt.Errorf("%s: %w", option.Spelling(HiveVersion.Property), err)
		}
	}
	if name, ok := env.Conf.Lookup(SourceZone.Property); ok {
		if s.Stated, err = LoadZone(name); err != nil {
			return s, fmt.Errorf("%s: %w", option.Spelling(SourceZone.Property), err)
		}
	}
	return s, nil
}

// Zone returns a file's zone: the one that its mark names, if it has one, else
// --source-zone, else UTC with a warning, which a run shows once. So call it only
// when a wanted column depends on the zone.
func (s Settings) Zone(mark string) (*time.Location, error) {
	switch {
	case mark != "":
		return LoadZone(mark)
	case s.Stated != nil:
		return s.Stated, nil
	}
	s.env.Warnf("the input's times depend on the writer's time zone, which it does not name: UTC is assumed; --source-zone gives another")
	return time.UTC, nil
}
