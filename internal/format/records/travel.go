package records

import (
	"encoding/json"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// wireUnion is a Union on its way to another process.
type wireUnion struct {
	Name               string
	Classes, Stored    [2]string
	Limits             datum.Limits
	Keyless            bool
	Metadata           [][2][]byte
	Compression, Codec string
	Partition          []format.PartitionValue
}

// MarshalJSON leaves out the format To.
func (u *Union) MarshalJSON() ([]byte, error) {
	w := wireUnion{Name: u.name, Keyless: u.Keyless, Compression: u.Compression, Codec: u.Codec, Limits: u.Classes[format.Value].Limits}
	for side, class := range u.Classes {
		w.Classes[side], w.Stored[side] = class.Name, class.Stored()
	}
	for name, value := range u.Metadata {
		w.Metadata = append(w.Metadata, [2][]byte{[]byte(name), []byte(value)})
	}
	for _, f := range u.Partition {
		w.Partition = append(w.Partition, format.PartitionValue{Name: f.Name, Type: shape.New(f.Type).String()})
	}
	return json.Marshal(w)
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (u *Union) UnmarshalJSON(data []byte) (err error) {
	var w wireUnion
	if err := json.Unmarshal(data, &w); err != nil {
		return err
	}
	u.name, u.Schema = w.Name, format.Schema{Keyless: w.Keyless, Metadata: map[string]string{}, Compression: w.Compression, Codec: w.Codec}
	for side := range u.Classes {
		if u.Classes[side], err = datum.Resolve(w.Classes[side], w.Stored[side], nil); err != nil {
			return err
		}
		u.Classes[side].Limits = w.Limits
	}
	for _, entry := range w.Metadata {
		u.Metadata[string(entry[0])] = string(entry[1])
	}
	u.Partition, _, err = withFolders(nil, w.Partition)
	return err
}
