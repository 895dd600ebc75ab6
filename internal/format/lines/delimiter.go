package lines

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
)

// overlapsItself reports a delimiter, such as "\n\n" or "aba", whose end can be
// the start of another. Which of its occurrences count depends on those before.
func overlapsItself(delimiter string) bool {
	for n := 1; n < len(delimiter); n++ {
		if strings.HasSuffix(delimiter, delimiter[:n]) {
			return true
		}
	}
	return false
}

// safeStart positions a newly opened file at or before start, at an offset from
// which a scan finds the same delimiters as one from the file's start would. That
// is any offset that is not inside an occurrence of the delimiter.
func safeStart(ctx context.Context, file io.ReadSeeker, start int64, delimiter string) (int64, error) {
	if start == 0 || !overlapsItself(delimiter) {
		return start, seekForward(file, start)
	}
	reach := len(delimiter) - 1
	for window := 256 + 2*reach; start > 0; window = min(2*window, defaultChunkSize+2*reach) {
		from := max(0, start-int64(window))
		text := make([]byte, int(start-from)+reach)
		if _, err := file.Seek(from, io.SeekStart); err != nil {
			return 0, err
		}
		n, err := io.ReadFull(file, text)
		if err != nil && err != io.EOF && !errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, err
		} else if n < len(text)-reach {
			return 0, ErrShrunk
		}
		at := int(start - from)
		for at >= reach || from == 0 && at > 0 {
			low := max(0, at-reach)
			i := bytes.Index(text[low:min(at+reach, n)], []byte(delimiter))
			if i < 0 {
				_, err = file.Seek(from+int64(at), io.SeekStart)
				return from + int64(at), err
			}
			at = low + i
		}
		if start = from + int64(at); ctx.Err() != nil {
			return 0, ctx.Err()
		}
	}
	_, err := file.Seek(0, io.SeekStart)
	return 0, err
}
