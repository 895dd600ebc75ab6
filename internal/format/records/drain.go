package records

import (
	"context"
	"io"

	"github.com/marfil/marfil/internal/format"
)

// Drain reads a whole file, decoding its columns or only counting its records.
func Drain(ctx context.Context, source format.Source, file format.File, decode bool) (records int64, _ error) {
	var wanted []format.Wanted
	for i, c := range source.Header().Columns {
		if decode {
			wanted = append(wanted, format.Wanted{Index: i, Type: c.Type})
		}
	}
	reader, err := source.Read(file.Whole(), wanted)
	var b format.Batch
	for err == nil {
		var piece format.Piece
		if piece, err = reader.Next(); err == io.EOF {
			return records, nil
		}
		for ; err == nil; records += int64(b.Len()) {
			if err = piece.Read(&b); err == nil || err == io.EOF {
				if ctx.Err() != nil {
					err = context.Cause(ctx)
				}
			}
		}
		if err == io.EOF {
			err = nil
		}
	}
	return records, err
}
