package writable

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"

	"github.com/marfil/marfil/internal/types/javatext"
)

// Encoder is what a MarshalWritable method writes to, like Java's DataOutput.
// It keeps the first error, so the method need not check any. It is valid only
// during that call.
type Encoder struct {
	buf   []byte
	depth int
	err   error
}

// Fail makes the value fail with err, unless it has already failed or err is nil.
func (e *Encoder) Fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *Encoder) keep(buf []byte, err error) {
	e.buf = buf
	e.Fail(err)
}

// Bool is writeBoolean.
func (e *Encoder) Bool(v bool) {
	if v {
		e.Int8(1)
	} else {
		e.Int8(0)
	}
}

// Int8 is writeByte.
func (e *Encoder) Int8(v int8) { e.buf = append(e.buf, byte(v)) }

// Int16 is writeShort.
func (e *Encoder) Int16(v int16) { e.buf = binary.BigEndian.AppendUint16(e.buf, uint16(v)) }

// Int32 is writeInt.
func (e *Encoder) Int32(v int32) { e.buf = binary.BigEndian.AppendUint32(e.buf, uint32(v)) }

// Int64 is writeLong.
func (e *Encoder) Int64(v int64) { e.buf = binary.BigEndian.AppendUint64(e.buf, uint64(v)) }

// Float32 is writeFloat.
func (e *Encoder) Float32(v float32) { e.Int32(int32(float32Bits(v))) }

// Float64 is writeDouble.
func (e *Encoder) Float64(v float64) { e.Int64(int64(float64Bits(v))) }

// VInt is WritableUtils.writeVInt.
func (e *Encoder) VInt(v int32) { e.VLong(int64(v)) }

// VLong is WritableUtils.writeVLong.
func (e *Encoder) VLong(v int64) { e.buf = AppendVLong(e.buf, v) }

// Text writes a Text, as Text.writeString does.
func (e *Encoder) Text(s string) { e.keep(appendText(e.buf, s)) }

// UTF is writeUTF.
func (e *Encoder) UTF(s string) { e.keep(javatext.AppendUTF(e.buf, s, false)) }

// Bytes writes a BytesWritable: a 32-bit length, then b.
func (e *Encoder) Bytes(b []byte) { e.keep(appendBytes(e.buf, b)) }

// Fixed writes b with no length.
func (e *Encoder) Fixed(b []byte) { e.buf = append(e.buf, b...) }

// Count writes the number of elements that follow, with writeInt.
func (e *Encoder) Count(n int) { e.keep(appendCount(e.buf, n)) }

// Value writes the value that pointer points to, of any type that [Of] accepts.
func (e *Encoder) Value(pointer any) {
	c, v, err := pointee(pointer)
	if e.Fail(err); e.err == nil {
		e.keep(c.codec.encode(e.buf, v, e.depth))
	}
}

func pointee(pointer any) (*compiled, address, error) {
	p := reflect.ValueOf(pointer)
	if p.Kind() != reflect.Pointer {
		return nil, address{}, fmt.Errorf("method Value needs a pointer, not %T", pointer)
	}
	if p.IsNil() {
		return nil, address{}, errors.New("method Value needs a pointer that is not nil")
	}
	c, err := compiledFor(p.Type().Elem())
	return c, addressIn(p), err
}
