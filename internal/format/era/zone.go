package era

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/marfil/marfil/internal/base/lazy"
)

// javaZones are the short names of java.util.TimeZone.
var javaZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", //nolint:misspell // Java's name
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh", "EST": "Etc/GMT+5", "MST": "Etc/GMT+7", "HST": "Etc/GMT+10", "Z": "UTC", "UT": "UTC",
}

var (
	fixedZone = lazy.Regexp(`^(?i:GMT|UTC|UT)?([+-])(1\d|0?\d)(?::?([0-5]\d))?$`)
	nameWord  = lazy.Regexp(`[a-z]+`)
	zones     sync.Map
)

// LoadZone returns the zone that Java knows by a name, such as Europe/Paris, PST or GMT+08:00.
func LoadZone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone := findZone(strings.TrimSpace(name))
	if zone == nil {
		return nil, fmt.Errorf("%q is not a time zone such as America/New_York or +08:00", name)
	}
	zones.Store(name, zone)
	return zone, nil
}

func findZone(name string) *time.Location {
	if parts := fixedZone().FindStringSubmatch(name); parts != nil {
		hours, _ := strconv.Atoi(parts[1] + parts[2])
		minutes, _ := strconv.Atoi(parts[1] + cmp.Or(parts[3], "0"))
		return time.FixedZone(name, 3600*hours+60*minutes)
	}
	if name == "" || strings.EqualFold(name, "local") {
		return nil
	}
	upper := strings.ToUpper(name)
	titled := nameWord().ReplaceAllStringFunc(strings.ToLower(strings.ReplaceAll(name, " ", "_")), func(word string) string {
		if word == "us" || word == "utc" || word == "gmt" {
			return strings.ToUpper(word)
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
	for _, spelling := range []string{cmp.Or(javaZones[upper], name), titled, upper} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone
		}
	}
	return nil
}
