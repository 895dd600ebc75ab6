package lines

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/conf/limit"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
)

const (
	// defaultChunkSize is also how much memory a kept line can pin.
	defaultChunkSize = 64 << 10
	maxChunkSize     = 16 << 20
)

// Settings say how text is read. ReadSettings makes them.
type Settings struct {
	// Delimiter, if it is not empty, ends a line in place of LF, CR LF and CR.
	Delimiter string
	// MaxSize is the longest line, in bytes; a longer one is an error.
	MaxSize int

	skipFrom  int               // a line this long, with its ending, is skipped
	charset   encoding.Encoding // nil if none is named
	chunkSize int
}

// ReadSettings reads the properties that all kinds of text share. conf may be nil.
func ReadSettings(conf *task.Conf) (Settings, error) {
	maxSize, sizeErr := MaxRecordSize(conf)
	chunkSize, chunkErr := conf.Int(property.BufferSize, defaultChunkSize)
	charset, charsetErr := charsetByName(conf.String(property.Encoding, ""))
	return Settings{
		MaxSize:   maxSize,
		skipFrom:  math.MaxInt,
		charset:   charset,
		chunkSize: int(min(max(chunkSize, 1), maxChunkSize)),
	}, errors.Join(sizeErr, chunkErr, charsetErr)
}

// MaxRecordSize reads the limit on one record, in bytes.
func MaxRecordSize(conf *task.Conf) (int, error) {
	size := bytesize.Size(limit.RecordSize)
	if text, ok := conf.Lookup(property.MaxRecordSize); ok {
		if err := size.Set(text); err != nil {
			return 0, fmt.Errorf("property %s: %w", property.MaxRecordSize, err)
		}
	}
	return int(min(size, math.MaxInt)), nil
}

// Positive reads a property that must be at least 1.
func Positive(conf *task.Conf, name string, fallback int) (int, error) {
	n, err := conf.Int(name, int64(fallback))
	if err == nil && n < 1 {
		err = fmt.Errorf("property %s: %d is less than 1", name, n)
	}
	return int(n), err
}

// ReadLineSettings is ReadSettings for a format whose records are lines, where
// long ones can be skipped and counted.
func ReadLineSettings(conf *task.Conf) (Settings, error) {
	s, err := ReadSettings(conf)
	if err == nil {
		s.skipFrom, err = Positive(conf, property.MaxLineLength, math.MaxInt)
	}
	return s, err
}

// commonSpellings turns names that people type into registered ones.
var commonSpellings = strings.NewReplacer("latin-", "latin", "utf8", "utf-8", "utf16", "utf-16", "utf-16-", "utf-16",
	"cp125", "windows-125", "iso8859", "iso-8859", "shift-jis", "shift_jis")

func charsetByName(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	charset, _ := ianaindex.IANA.Encoding(commonSpellings.Replace(strings.ToLower(name)))
	if charset == nil {
		return nil, fmt.Errorf("unknown encoding %q; use a name such as utf-8, latin1, windows-1252, utf-16 or shift_jis", name)
	}
	return charset, nil
}

// transcodes reports a charset whose lines cannot be found in the raw bytes, so
// that the text must be decoded from its start.
func (s Settings) transcodes() bool {
	if s.charset == nil || s.charset == unicode.UTF8 {
		return false
	}
	table, oneBytePerLetter := s.charset.(*charmap.Charmap)
	return !oneBytePerLetter || table.DecodeByte('\n') != '\n' || s.Delimiter != ""
}

// NewScanner reads a whole stream that is not compressed. Errors start with name.
func (s Settings) NewScanner(ctx context.Context, name string, r io.Reader) *Scanner {
	scanner := &Scanner{ctx: ctx, settings: s, name: name, src: r, lf: -1, cr: -1, last: never, expected: never}
	if s.transcodes() {
		scanner.src = s.charset.NewDecoder().Reader(r)
	} else if table := s.LineCharset(); table != nil {
		scanner.decode = func(line string) string { return mem.String(AppendDecoded(nil, table, mem.Bytes(line))) }
	}
	return scanner
}

// LineCharset returns the charset that blocks are still in, or nil for UTF-8.
func (s Settings) LineCharset() *charmap.Charmap {
	if table, ok := s.charset.(*charmap.Charmap); ok && !s.transcodes() {
		return table
	}
	return nil
}

// NamesCharset reports whether the user has said what the encoding is.
func (s Settings) NamesCharset() bool { return s.charset != nil }

// AppendDecoded appends text as UTF-8.
func AppendDecoded(dst []byte, charset *charmap.Charmap, text []byte) []byte {
	dst = slices.Grow(dst, len(text))
	for _, c := range text {
		dst = utf8.AppendRune(dst, charset.DecodeByte(c))
	}
	return dst
}

// ErrNotUTF8 is the fault of a record whose bytes need an encoding.
var ErrNotUTF8 = errors.New("the text is not UTF-8; name its encoding, as in --encoding windows-1252")

// Inspect looks at the start of a text, before its first line is read, for signs
// of another kind of file. It refuses UTF-16, and returns the name of a binary
// format, if the text looks like one.
func (s *Scanner) Inspect() (kind string, err error) {
	if s.offset != 0 || s.settings.charset != nil {
		return "", nil
	}
	for len(s.rest) < 4 && s.err == nil {
		s.fill()
	}
	switch head := s.rest[:min(len(s.rest), 4)]; {
	case strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff"):
		return "", fmt.Errorf("%s starts with the byte order mark of UTF-16: read it with --encoding utf-16", s.name)
	case head >= "SEQ\x01" && head <= "SEQ\x06":
		return "a SequenceFile", nil
	case strings.HasPrefix(head, "\x1f\x8b\x08"):
		return "gzip, though its name does not end in .gz", nil
	case head == "PK\x03\x04":
		return "a zip archive or an Excel workbook", nil
	}
	return "", nil
}
