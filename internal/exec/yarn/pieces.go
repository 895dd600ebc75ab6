package yarn

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/marfil/marfil/internal/exec/yarn/link"
)

// Hadoop shuffles the engine's chunks, and each map's report, cut into pieces
// small enough for any JVM. A piece's key sorts it into place:
//
//	partition (4 bytes), the map's rank (4), a count of its pieces (8), kind (1)
const keySize = 17

// The kinds of piece.
const (
	continued byte = iota
	endsChunk
	endsReport
)

// sender gives one map task's output to Hadoop.
type sender struct {
	link   *link.Link
	rank   int
	pieces uint64
}

func (s *sender) send(ctx context.Context, partition int, data []byte, ending byte) error {
	for {
		// A chunk is often just over PieceSize, and then goes whole.
		n, kind := len(data), ending
		if n > 2*link.PieceSize {
			n, kind = link.PieceSize, continued
		}
		key := binary.BigEndian.AppendUint32(make([]byte, 0, keySize), uint32(partition))
		key = binary.BigEndian.AppendUint32(key, uint32(s.rank))
		key = append(binary.BigEndian.AppendUint64(key, s.pieces), kind)
		s.pieces++
		if err := s.link.Do(ctx, link.Emit, key, data[:n]); err != nil || kind == ending {
			return err
		}
		data = data[n:]
	}
}

var errPieces = errors.New("the shuffle delivered map output out of order, or not all of it")

// receiver takes one reduce task's input from Hadoop.
type receiver struct {
	link            *link.Link
	key, last, data []byte
}

// next returns the partition's next chunk or report, in order of rank, and then
// io.EOF. The data is valid until the next call.
func (r *receiver) next(ctx context.Context) (rank int, ending byte, data []byte, err error) {
	r.data = r.data[:0]
	for unfinished := false; ; unfinished = true {
		r.key, r.last = r.last[:0], r.key
		ended := false
		err := r.link.Call(ctx, link.Receive, func(reply *link.Reply) {
			if ended = !reply.More(); !ended {
				r.key = append(r.key, reply.Bytes()...)
				r.data = append(r.data, reply.Bytes()...)
			}
		})
		switch {
		case err != nil:
			return 0, 0, nil, err
		case ended && !unfinished:
			return 0, 0, nil, io.EOF
		case len(r.key) != keySize, r.key[keySize-1] > endsReport, bytes.Compare(r.key, r.last) <= 0, unfinished && !follows(r.key, r.last):
			return 0, 0, nil, errPieces
		case r.key[keySize-1] != continued:
			return int(binary.BigEndian.Uint32(r.key[4:])), r.key[keySize-1], r.data, nil
		}
	}
}

func follows(key, last []byte) bool {
	return bytes.Equal(key[:8], last[:8]) && binary.BigEndian.Uint64(key[8:]) == binary.BigEndian.Uint64(last[8:])+1
}
