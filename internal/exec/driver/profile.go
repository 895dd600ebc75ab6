package driver

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
)

func startProfile(path string, warn func(string)) (stop func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	// "--cpuprofile IN1 IN2 OUT" must not cost the user an input.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !isProfile(path) {
		return nil, fmt.Errorf("the profile will not replace %s, which is not an earlier profile", path)
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() {
		pprof.StopCPUProfile()
		if err := file.Close(); err != nil {
			warn("writing the profile: " + err.Error())
		}
	}, nil
}

// isProfile looks for the sample types with which Go starts a CPU profile.
func isProfile(path string) bool {
	const sampleTypes = "\x0a\x04\x08\x01\x10\x02\x0a\x04\x08\x03\x10\x04"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // only read
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return false
	}
	start, _ := io.ReadAll(io.LimitReader(unpacked, 64)) // What cannot be read is not recognised.
	return bytes.Contains(start, []byte(sampleTypes))
}
