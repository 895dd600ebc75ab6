package writable

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/marfil/marfil/internal/types/javatext"
)

// HashText is the hashCode of a Text that holds s, for use in Hash methods.
func HashText(s string) int32 { return hashBytes(readOnly(s)) }

// hashBytes is h = 31h + signed byte from h = 1, four bytes at a step.
func hashBytes(b []byte) int32 {
	h := int32(1)
	for ; len(b) >= 4; b = b[4:] {
		h = 31*31*31*31*h + 31*31*31*int32(int8(b[0])) + 31*31*int32(int8(b[1])) + 31*int32(int8(b[2])) + int32(int8(b[3]))
	}
	for _, c := range b {
		h = 31*h + int32(int8(c))
	}
	return h
}

// appendEscaped appends a sort key for payload. It ends with 00, so the bytes
// 00 and 01 become 01 01 and 01 02.
func appendEscaped(dst, payload []byte) []byte {
	const twos, highBits = 0x0202020202020202, 0x8080808080808080
	start, i := 0, 0
	for ; i+8 <= len(payload); i += 8 {
		if word := binary.LittleEndian.Uint64(payload[i:]); (word-twos)&^word&highBits != 0 {
			break
		}
	}
	for ; i < len(payload); i++ {
		if payload[i] < 2 {
			dst = append(append(dst, payload[start:i]...), 1, payload[i]+1)
			start = i + 1
		}
	}
	return append(append(dst, payload[start:]...), 0)
}

func appendText(dst []byte, s string) ([]byte, error) {
	if len(s) <= 127 {
		return append(append(dst, byte(len(s))), s...), nil
	}
	if len(s) > math.MaxInt32 {
		return dst, tooLong(len(s))
	}
	return append(appendLongVLong(dst, int64(len(s))), s...), nil
}

// cutText splits the payload of a Text from what follows it.
func cutText(b []byte) (payload, rest []byte, err error) {
	if len(b) > 0 && b[0] <= 127 && int(b[0]) < len(b) {
		end := 1 + int(b[0])
		return b[1:end], b[end:], nil
	}
	n, size, err := ReadVLong(b)
	if err != nil {
		return nil, nil, err
	}
	return cut(b[size:], n)
}

func cut(b []byte, n int64) (payload, rest []byte, err error) {
	if n < 0 || n > int64(len(b)) {
		return nil, nil, badLength("length", n, len(b))
	}
	return b[:n], b[n:], nil
}

// textCodec is Text.
type textCodec struct{}

func (textCodec) encode(dst []byte, v address, _ int) ([]byte, error) {
	return appendText(dst, *at[string](v))
}

func (textCodec) decode(arena *Arena, b []byte, v address, _ int) ([]byte, error) {
	payload, rest, err := cutText(b)
	*at[string](v) = arena.String(payload)
	return rest, err
}

func (textCodec) skip(b []byte, _ int) ([]byte, error) {
	_, rest, err := cutText(b)
	return rest, err
}

func (textCodec) compare(a, b []byte) (int, []byte, []byte) {
	x, a, _ := cutText(a)
	y, b, _ := cutText(b)
	return bytes.Compare(x, y), a, b
}

func (textCodec) hash(b []byte) (int32, []byte) {
	payload, rest, _ := cutText(b)
	return hashBytes(payload), rest
}

func (textCodec) sortKey(dst, b []byte) ([]byte, []byte) {
	payload, rest, _ := cutText(b)
	return appendEscaped(dst, payload), rest
}

func (textCodec) print(dst, b []byte) ([]byte, []byte) {
	payload, rest, _ := cutText(b)
	return javatext.AppendRepaired(dst, payload), rest
}

// appendPayload is AppendText for Text, which goes out unrepaired.
func appendPayload(dst, data []byte) ([]byte, error) {
	payload, rest, err := cutText(data)
	if err := whole(rest, err); err != nil {
		return dst, err
	}
	return append(dst, payload...), nil
}
