package manifest

import (
	"fmt"
	"hash/crc32"
	"strconv"
)

// Checksum is a CRC-32C, which HDFS and S3 can also give for a file. It is an io.Writer.
type Checksum uint32

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Write adds bytes.
func (c *Checksum) Write(p []byte) (int, error) {
	*c = Checksum(crc32.Update(uint32(*c), castagnoli, p))
	return len(p), nil
}

// Then returns the checksum of c's bytes followed by so many others, given theirs.
func (c Checksum) Then(next Checksum, length int64) Checksum {
	const xToThe8 = 1 << (31 - 8)
	shifted := uint32(c)
	for power := uint32(xToThe8); length > 0 && shifted != 0; length, power = length>>1, multiply(power, power) {
		if length&1 != 0 {
			shifted = multiply(shifted, power)
		}
	}
	return Checksum(shifted) ^ next
}

// multiply multiplies polynomials, whose highest bit is the constant term, modulo the CRC's.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b * (a >> 31)
		b = b>>1 ^ crc32.Castagnoli*(b&1)
	}
	return product
}

// MarshalText gives hex digits.
func (c Checksum) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%08x", uint32(c)), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Checksum) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 32)
	*c = Checksum(n)
	return err
}

// Sum is a digest of values.
type Sum uint64

// MarshalText gives hex digits.
func (s Sum) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%016x", uint64(s)), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Sum) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*s = Sum(n)
	return err
}
