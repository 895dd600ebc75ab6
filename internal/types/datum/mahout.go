package datum

import "github.com/marfil/marfil/internal/types/shape"

// The fields of Mahout's VectorWritable.
const (
	vectorName = iota
	vectorSize
	vectorSequential
	vectorLax
	vectorIndices // null if the vector is dense
	vectorValues
)

// The bits of its first byte.
const (
	flagDense = 1 << iota
	flagSequential
	flagNamed
	flagLax // numbers are f32
	flagsEnd
)

func init() { codecs[shape.CodecVector] = codec{(*Coder).readVector, (*Coder).writeVector} }

func numberKind(lax *Value) shape.Kind {
	if lax.Int != 0 {
		return shape.F32
	}
	return shape.F64
}

func (c *Coder) readVector(t *shape.Type, v *Value) {
	f := c.fields(t.View, v)
	flags := c.readInt(shape.U8)
	if flags >= flagsEnd {
		c.failAt(c.pos-1, "a Mahout vector has no flags %#x", flags)
	}
	f[vectorSequential].Int, f[vectorLax].Int = boolInt(flags&flagSequential != 0), boolInt(flags&flagLax != 0)
	if f[vectorIndices].Null = flags&flagDense != 0; f[vectorIndices].Null {
		f[vectorValues].Items = c.items(c.readCount(shape.ULEB))
		f[vectorSize].Int = int64(len(f[vectorValues].Items))
	} else {
		f[vectorSize].Int = int64(c.readLength(shape.Length{Prefix: shape.ULEB}))
		f[vectorIndices].Items = c.items(c.readCount(shape.ULEB))
		f[vectorValues].Items = c.items(len(f[vectorIndices].Items))
	}
	var base int64
	for i := 0; i < len(f[vectorValues].Items) && c.err == nil; i++ {
		if !f[vectorIndices].Null {
			index := base + int64(c.readLength(shape.Length{Prefix: shape.ULEB}))
			f[vectorIndices].Items[i].Int, base = index, index*f[vectorSequential].Int
		}
		f[vectorValues].Items[i].Float = c.readFloat(numberKind(&f[vectorLax]))
	}
	if f[vectorName].Null = flags&flagNamed == 0; !c.failedIn("values") && !f[vectorName].Null {
		c.read(t.View.Fields[vectorName].Type.Elem, &f[vectorName])
		c.failedIn("name")
	}
}

func (c *Coder) writeVector(t *shape.Type, v *Value) {
	f := v.Items
	dense, indices, values := f[vectorIndices].Null, f[vectorIndices].Items, f[vectorValues].Items
	if dense && f[vectorSize].Int != int64(len(values)) || !dense && len(indices) != len(values) || f[vectorSize].Int < 0 {
		c.failf("a vector needs as many values as it has indices or, if those are null, as its size")
		return
	}
	sequential := boolInt(f[vectorSequential].Int != 0)
	c.writeInt(shape.U8, flagDense*boolInt(dense)|flagSequential*sequential|
		flagNamed*boolInt(!f[vectorName].Null)|flagLax*boolInt(f[vectorLax].Int != 0))
	if c.writeInt(shape.ULEB, f[vectorSize].Int); !dense {
		c.writeInt(shape.ULEB, int64(len(indices)))
	}
	var base int64
	for i := range values {
		if !dense {
			if indices[i].Int < base {
				c.failf("index %d is negative, or out of order in a sequential vector", indices[i].Int)
			}
			c.writeInt(shape.ULEB, indices[i].Int-base)
			base = indices[i].Int * sequential
		}
		c.writeFloat(numberKind(&f[vectorLax]), values[i].Float)
	}
	if !f[vectorName].Null {
		c.write(t.View.Fields[vectorName].Type.Elem, &f[vectorName])
	}
}
