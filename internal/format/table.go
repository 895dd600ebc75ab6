package format

import (
	"maps"
	"strings"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
)

// ReadCodecName returns the codec that the properties ask of a format that has codecs
// of its own: its name, "none", or else the format's usual one.
func ReadCodecName(conf *task.Conf, usual string) (string, error) {
	codec, off, err := ReadCodec(conf)
	switch {
	case err != nil || off || strings.EqualFold(conf.String(property.CompressType, ""), "none"):
		return "none", err
	case codec == nil || conf.String(property.CompressCodec, "") == "":
		return usual, nil
	}
	return codec.Name(), nil
}

// TableMetadata returns the metadata of a table of Nested columns: the Stamp, unless
// the properties leave it out, and the entries that they add.
func (s *Schema) TableMetadata(conf *task.Conf) (map[string]string, error) {
	metadata := map[string]string{}
	stamp, err := conf.Bool(property.StampSchema, true)
	if stamp {
		metadata = s.Stamp()
	}
	maps.Copy(metadata, ReadMetadata(conf))
	return metadata, err
}
