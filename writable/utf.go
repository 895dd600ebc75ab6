package writable

import (
	"bytes"
	"cmp"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/types/javatext"
)

func cutUTF(b []byte) (payload, rest []byte, err error) {
	n, rest, err := readBigEndian(b, 2)
	if err != nil {
		return nil, nil, err
	}
	return cut(rest, int64(n))
}

func cutValidUTF(b []byte) (payload, rest []byte, err error) {
	payload, rest, err = cutUTF(b)
	if !javatext.ValidUTF(payload) {
		return nil, nil, javatext.ErrBadUTF
	}
	return payload, rest, err
}

// fromUTF copies a payload as a Go string. Only NUL and surrogate pairs are
// spelt differently there, and neither spelling is valid UTF-8.
func fromUTF(arena *Arena, payload []byte) string {
	if utf8.Valid(payload) {
		return arena.String(payload)
	}
	return frozen(javatext.AppendFromUTF(make([]byte, 0, len(payload)), payload))
}

// hashUTF is the hashCode of Java's String.
func hashUTF(payload []byte) (h int32) {
	for len(payload) > 0 {
		unit, size := javatext.NextUnit(payload)
		h, payload = 31*h+unit, payload[size:]
	}
	return h
}

// utfCodec is a Java String stored by writeUTF.
type utfCodec struct{}

func (utfCodec) encode(dst []byte, v address, _ int) ([]byte, error) {
	return javatext.AppendUTF(dst, *at[string](v), false)
}

func (utfCodec) decode(arena *Arena, b []byte, v address, _ int) ([]byte, error) {
	payload, rest, err := cutValidUTF(b)
	*at[string](v) = fromUTF(arena, payload)
	return rest, err
}

func (utfCodec) skip(b []byte, _ int) ([]byte, error) {
	_, rest, err := cutValidUTF(b)
	return rest, err
}

func (utfCodec) compare(a, b []byte) (int, []byte, []byte) {
	x, a, _ := cutUTF(a)
	y, b, _ := cutUTF(b)
	for len(x) > 0 && len(y) > 0 {
		unitX, sizeX := javatext.NextUnit(x)
		unitY, sizeY := javatext.NextUnit(y)
		if unitX != unitY {
			return cmp.Compare(unitX, unitY), a, b
		}
		x, y = x[sizeX:], y[sizeY:]
	}
	return cmp.Compare(len(x), len(y)), a, b
}

func (utfCodec) hash(b []byte) (int32, []byte) {
	payload, rest, _ := cutUTF(b)
	return hashUTF(payload), rest
}

func (utfCodec) sortKey(dst, b []byte) ([]byte, []byte) {
	payload, rest, _ := cutUTF(b)
	for len(payload) > 0 {
		unit, size := javatext.NextUnit(payload)
		if unit < 2 {
			dst = append(dst, 1, byte(unit+1)) // as appendEscaped does
		} else {
			dst = javatext.AppendUnit(dst, unit)
		}
		payload = payload[size:]
	}
	return append(dst, 0), rest
}

func (utfCodec) print(dst, b []byte) ([]byte, []byte) {
	payload, rest, _ := cutUTF(b)
	if !utf8.Valid(payload) {
		payload = javatext.AppendFromUTF(nil, payload)
	}
	return javatext.AppendRepaired(dst, payload), rest
}

// legacyCodec is Hadoop's UTF8 class, which orders and hashes as Text does.
type legacyCodec struct{ utfCodec }

func (legacyCodec) encode(dst []byte, v address, _ int) ([]byte, error) {
	return javatext.AppendUTF(dst, *at[string](v), true)
}

func (legacyCodec) decode(arena *Arena, b []byte, v address, _ int) ([]byte, error) {
	payload, rest, err := cutUTF(b)
	*at[string](v) = fromUTF(arena, payload)
	return rest, err
}

func (legacyCodec) skip(b []byte, _ int) ([]byte, error) {
	_, rest, err := cutUTF(b)
	return rest, err
}

func (legacyCodec) compare(a, b []byte) (int, []byte, []byte) {
	x, a, _ := cutUTF(a)
	y, b, _ := cutUTF(b)
	return bytes.Compare(x, y), a, b
}

func (legacyCodec) hash(b []byte) (int32, []byte) {
	payload, rest, _ := cutUTF(b)
	return hashBytes(payload), rest
}

func (legacyCodec) sortKey(dst, b []byte) ([]byte, []byte) {
	payload, rest, _ := cutUTF(b)
	return appendEscaped(dst, payload), rest
}
