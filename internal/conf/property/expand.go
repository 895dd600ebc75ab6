package property

import (
	"os"
	"os/user"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
)

// maxExpansions is Hadoop's limit for one value.
const maxExpansions = 20

var variable = lazy.Regexp(`\$\{[^}$ ]+\}`)

// Expand replaces ${name} in a value as Hadoop's Configuration does: by a property,
// by ${user.name} or ${user.home}, or by ${env.NAME}, which may end in -DEFAULT or
// :-DEFAULT. It stops at the first name that has no value.
func Expand(value string, properties map[string]string) string {
	expanded := value
	for range maxExpansions {
		reference := variable().FindString(expanded)
		if reference == "" {
			break
		}
		replacement, ok := valueOf(reference[2:len(reference)-1], properties)
		if !ok {
			break
		}
		if strings.Contains(replacement, reference) {
			return value
		}
		expanded = strings.Replace(expanded, reference, replacement, 1)
	}
	return expanded
}

func valueOf(name string, properties map[string]string) (string, bool) {
	if env, isEnv := strings.CutPrefix(name, "env."); isEnv {
		env, fallback, hasFallback := strings.Cut(env, "-")
		env, alsoIfEmpty := strings.CutSuffix(env, ":")
		if value, set := os.LookupEnv(env); set && (value != "" || !alsoIfEmpty) {
			return value, true
		}
		return fallback, hasFallback
	}
	if name == "user.name" || name == "user.home" {
		if login, err := user.Current(); err == nil {
			return map[string]string{"user.name": login.Username, "user.home": login.HomeDir}[name], true
		}
	}
	value, ok := properties[Current(name)]
	if !ok {
		value, ok = properties[name]
	}
	return value, ok
}
