package datum

import (
	"bytes"
	"fmt"

	"github.com/marfil/marfil/writable"
)

// Descriptor returns the class's behaviour. Its Check names the field and offset
// of a fault. That matches ErrUnknownClass if the value may well be sound, but
// holds a class that has no layout.
func (k *Class) Descriptor() *writable.Descriptor {
	k.once.Do(func() { k.descriptor = k.describe() })
	return k.descriptor
}

func (k *Class) describe() *writable.Descriptor {
	native, isNative := writable.ForClass(k.Name)
	switch {
	case isNative && (!k.Known() || k.isBuiltin() && !k.dynamic):
		return native
	case !k.Known():
		return writable.Opaque(k.Name)
	}
	d := &writable.Descriptor{Class: k.Name, Schema: k.Stored(), Check: k.check, AppendText: k.appendText, AppendString: k.appendText}
	if isNative {
		k.addNative(d, native.WithMaxDepth(k.Limits.Depth))
		return d
	}
	d.Compare, d.Hash, d.AppendSortKey = k.compare, k.hash, k.appendSortKey
	if k.dynamic {
		d.NotKey = fmt.Errorf("class %s holds values of any class, so it has no order", k.Name)
	}
	return d
}

// addNative keeps what Hadoop defines for one of its own classes: a schema only
// looks inside it.
func (k *Class) addNative(d, native *writable.Descriptor) {
	d.Class, d.NotKey, d.Compare, d.Hash, d.AppendSortKey = native.Class, native.NotKey, native.Compare, native.Hash, native.AppendSortKey
	if !k.isBuiltin() {
		return
	}
	d.Check = func(data []byte) error {
		if native.Check(data) == nil {
			return nil
		}
		return k.check(data)
	}
	d.AppendString = func(dst, data []byte) ([]byte, error) {
		if out, err := native.AppendString(dst, data); err == nil {
			return out, nil
		}
		return k.appendText(dst, data)
	}
	d.AppendText = d.AppendString
}

func (k *Class) check(data []byte) error {
	c := k.borrowCoder()
	defer k.coders.Put(c)
	_, err := c.Decode(data)
	return err
}

func (k *Class) appendText(dst, data []byte) ([]byte, error) {
	c := k.borrowCoder()
	defer k.coders.Put(c)
	return c.appendDecodedText(dst, data)
}

func (k *Class) appendSortKey(dst, data []byte) []byte {
	c := k.borrowCoder()
	defer k.coders.Put(c)
	return c.appendSortKey(dst, data)
}

func (k *Class) compare(a, b []byte) int {
	c := k.borrowCoder()
	defer k.coders.Put(c)
	c.spare = c.appendSortKey(c.spare[:0], a)
	n := len(c.spare)
	c.spare = c.appendSortKey(c.spare, b)
	return bytes.Compare(c.spare[:n], c.spare[n:])
}

func (k *Class) hash(data []byte) int32 {
	c := k.borrowCoder()
	defer k.coders.Put(c)
	v, err := c.Decode(data)
	if err != nil {
		return hashBytes(data)
	}
	return c.hash(k.Type, v)
}
