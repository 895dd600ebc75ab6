//go:build unix && !linux

package yarn

func enlargePipe(int) {}
