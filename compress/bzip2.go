package compress

import (
	"errors"
	"io"
	"sync"

	"github.com/dsnet/compress/bzip2"

	"github.com/marfil/marfil/internal/base/bunzip"
)

type bzip2Format struct{}

type bzip2Encoder struct {
	*bzip2.Writer
	out appender
}

var bzip2Encoders = sync.Pool{New: func() any {
	config := bzip2.WriterConfig{Level: bzip2.BestCompression}
	w, _ := bzip2.NewWriter(nil, &config) // fails only for a wrong level
	return &bzip2Encoder{Writer: w}
}}

func (bzip2Format) compress(dst, src []byte) ([]byte, error) {
	e := bzip2Encoders.Get().(*bzip2Encoder)
	defer bzip2Encoders.Put(e)
	e.out.bytes = dst
	if err := e.Reset(&e.out); err != nil {
		return e.out.take(), err
	}
	_, err := e.Write(src)
	err = errors.Join(err, e.Close())
	return e.out.take(), err
}

func (bzip2Format) decompress(dst, src []byte, limit int) ([]byte, error) {
	return appendAll(dst, bunzip.NewBytesReader(src), limit)
}

func (bzip2Format) open(src source) (io.ReadCloser, error) { return bunzip.NewReader(src), nil }
