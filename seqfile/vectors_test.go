package seqfile_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/writable"
)

type vector struct {
	path         string
	data         []byte
	Version      int
	KeyClass     string `json:"key_class"`
	ValueClass   string `json:"value_class"`
	Compression  string
	Codec        string `json:"codec_class"`
	HeaderEdited bool   `json:"header_edited"`
	Metadata     map[string]string
	Records      int
	Marker       string  `json:"sync_hex"`
	HeaderLength int64   `json:"header_length"`
	SyncOffsets  []int64 `json:"sync_offsets"`
	SyncInterval int     `json:"sync_interval"`
	BlockSize    int     `json:"block_size"`
	SyncAfter    []int   `json:"sync_after"`
	ReopenAfter  []int   `json:"reopen_after"`
	TextFile     string  `json:"text_file"`
	HexFile      string  `json:"hex_file"`
	Positions    []struct {
		Position int64
		SyncSeen bool `json:"sync_seen"`
	}
	EndPosition int64 `json:"end_position"`
	SyncTable   []struct {
		P, Position int64
		Left        int `json:"records_left"`
	} `json:"sync_table"`
}

func forEachVector(t *testing.T, test func(*testing.T, vector)) {
	paths, err := filepath.Glob(testenv.Vectors(t, "seq", "*.seq"))
	if err != nil || len(paths) < 100 {
		t.Fatalf("found %d vectors: %v", len(paths), err)
	}
	for _, path := range paths {
		v := vector{path: path, data: readFile(t, path)}
		check(t, json.Unmarshal(readFile(t, strings.TrimSuffix(path, "seq")+"json"), &v))
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, v) })
	}
}

func TestVectorHeaders(t *testing.T) {
	forEachVector(t, func(t *testing.T, v vector) {
		h, err := seqfile.ReadHeader(pipe(v.data), seqfile.ReaderOptions{})
		check(t, err)
		got := fmt.Sprintln(h.Version, h.KeyClass, h.ValueClass, h.Compression, h.Codec, fmt.Sprintf("%x", h.Marker), h.Length)
		want := fmt.Sprintln(v.Version, v.KeyClass, v.ValueClass, v.Compression, v.Codec, v.Marker, v.HeaderLength)
		if got != want || !maps.Equal(h.Metadata, v.Metadata) {
			t.Errorf("got %s%v, want %s%v", got, h.Metadata, want, v.Metadata)
		}
	})
}

func TestVectorRecords(t *testing.T) {
	forEachVector(t, func(t *testing.T, v vector) {
		want := readFile(t, testenv.Vectors(t, "seq", v.HexFile))
		for i, src := range []io.Reader{bytes.NewReader(v.data), iotest.OneByteReader(pipe(v.data)), iotest.DataErrReader(pipe(v.data))} {
			r, err := seqfile.NewRawReader(src, seqfile.ReaderOptions{Workers: i + 1})
			check(t, err)
			records := rest(r)
			check(t, errors.Join(r.Close(), r.Err()))
			if !bytes.Equal(hexLines(records), want) || r.Syncs() != int64(len(v.SyncOffsets)) {
				t.Errorf("source %d: wrong records (%d of %d) or syncs (%d of %d)", i, len(records), v.Records, r.Syncs(), len(v.SyncOffsets))
			}
		}
		check(t, seqfile.Dump(io.Discard, pipe(v.data), seqfile.ReaderOptions{}))
		if records, losses := salvage(t, v.data); !bytes.Equal(hexLines(records), want) || losses != nil {
			t.Errorf("recovering a sound file gave %d records and lost %v", len(records), losses)
		}
	})
}

type persona struct{ Nombre, PrimerApellido, SegundoApellido string }

func (persona) JavaClass() string { return "PersonaWritableComparable" }

type intArray struct{ Values writable.Array[int32] }

func (intArray) JavaClass() string { return "IntArrayWritable" }

type textArray struct{ Values writable.Array[string] }

func (textArray) JavaClass() string { return "TextArrayWritable" }

type intTextBytes struct {
	Value writable.Generic[struct {
		Int   *int32
		Text  *string
		Bytes *[]byte
	}]
}

func (intTextBytes) JavaClass() string { return "IntTextBytesGenericWritable" }

func TestVectorText(t *testing.T) {
	check(t, errors.Join(writable.Register[persona](), writable.Register[intArray](),
		writable.Register[textArray](), writable.Register[intTextBytes]()))
	describe := func(t *testing.T, class string) *writable.Descriptor {
		d, ok := writable.ForClass(class)
		if !ok {
			t.Fatalf("no Go type for %s", class)
		}
		return d
	}
	forEachVector(t, func(t *testing.T, v vector) {
		if v.TextFile == "" {
			return
		}
		keys, values := describe(t, v.KeyClass), describe(t, v.ValueClass)
		var got []byte
		var err error
		for key, value := range open(t, v.data).All() {
			got, err = keys.AppendString(got, []byte(key))
			check(t, err)
			got, err = values.AppendString(append(got, '\t'), []byte(value))
			check(t, err)
			got = append(got, '\n')
		}
		if want := readFile(t, testenv.Vectors(t, "seq", v.TextFile)); !bytes.Equal(got, want) {
			t.Errorf("got\n%.300s\nwant\n%.300s", got, want)
		}
	})
}

func TestVectorPositions(t *testing.T) {
	forEachVector(t, func(t *testing.T, v vector) {
		if v.Positions == nil {
			return
		}
		r := open(t, v.data)
		for i, want := range v.Positions {
			position := r.Position()
			_, _, err := r.Borrow()
			if err != nil || position != want.Position || r.SyncSeen() != want.SyncSeen {
				t.Fatalf("record %d: position %d, sync seen %t, error %v; want %+v", i, position, r.SyncSeen(), err, want)
			}
		}
		if _, _, err := r.Borrow(); !errors.Is(err, io.EOF) || r.Position() != v.EndPosition {
			t.Errorf("ended with %v at %d, want EOF at %d", err, r.Position(), v.EndPosition)
		}
		for _, want := range v.SyncTable {
			piped, err := seqfile.NewRawReader(iotest.HalfReader(pipe(v.data)), seqfile.ReaderOptions{})
			check(t, err)
			for _, r := range []*seqfile.RawReader{r, piped} {
				check(t, r.Sync(want.P))
				if position, left := r.Position(), len(rest(r)); position != want.Position || left != want.Left || r.Err() != nil {
					t.Errorf("at %d with %d records left and error %v, want %+v", position, left, r.Err(), want)
				}
			}
		}
	})
}

// With compression the bytes may differ, but blocks must hold the same records.
func TestWriterReproducesVectors(t *testing.T) {
	forEachVector(t, func(t *testing.T, v vector) {
		if v.HeaderEdited || strings.Contains(v.Codec, "Lzo") || strings.Contains(v.Codec, "airlift") {
			return
		}
		mode, err := seqfile.ParseCompression(v.Compression)
		check(t, err)
		options := seqfile.WriterOptions{
			Compression: mode, Codec: v.Codec, Metadata: v.Metadata, Marker: unhex(t, v.Marker),
			SyncInterval: v.SyncInterval, BlockSize: v.BlockSize,
		}
		path := filepath.Join(t.TempDir(), "copy")
		w, err := seqfile.CreateRaw(t.Context(), path, v.KeyClass, v.ValueClass, options)
		check(t, err)
		records := rest(open(t, v.data))
		for i := 0; ; i++ {
			if slices.Contains(v.SyncAfter, i) {
				check(t, w.Sync())
			}
			if slices.Contains(v.ReopenAfter, i) {
				check(t, w.Close())
				w, err = seqfile.AppendRaw(t.Context(), path, v.KeyClass, v.ValueClass, options)
				check(t, err)
			}
			if i == len(records) {
				break
			}
			check(t, w.Write([]byte(records[i].key), []byte(records[i].value)))
		}
		check(t, w.Close())

		got := readFile(t, path)
		switch {
		case mode == seqfile.None && !bytes.Equal(got, v.data), !bytes.HasPrefix(got, v.data[:v.HeaderLength]):
			t.Error("the bytes differ from Hadoop's")
		case !slices.Equal(rest(open(t, got)), records):
			t.Error("the records differ")
		case mode == seqfile.Block && !slices.Equal(syncPoints(t, got), syncPoints(t, v.data)):
			t.Errorf("blocks start at records %v, Hadoop's at %v", syncPoints(t, got), syncPoints(t, v.data))
		}
	})
}

func syncPoints(t *testing.T, data []byte) (points []int) {
	r, i := open(t, data), 0
	for range r.All() {
		if r.SyncSeen() {
			points = append(points, i)
		}
		i++
	}
	return points
}

func TestPublicFiles(t *testing.T) {
	manifest := strings.TrimSpace(string(readFile(t, testenv.PublicFiles(t, "MANIFEST.tsv"))))
	for _, line := range strings.Split(manifest, "\n")[1:] {
		row := strings.Split(line, "\t")
		name, count, hash := row[0], row[10], row[11]
		t.Run(name, func(t *testing.T) {
			data := readFile(t, testenv.PublicFiles(t, name))
			records, err := readAll(bytes.NewReader(data), seqfile.ReaderOptions{})
			var foreign *seqfile.ForeignError
			switch {
			case strings.HasPrefix(name, "notseq-"):
				if !errors.As(err, &foreign) || foreign.Kind != "RCFile" {
					t.Errorf("got %v, want an RCFile refused by name", err)
				}
				return
			case strings.HasPrefix(name, "damaged-"):
				saved, losses := salvage(t, data)
				if !errors.Is(err, seqfile.ErrTruncated) || !slices.Equal(saved, records) || len(losses) != 1 || losses[0].End != int64(len(data)) {
					t.Errorf("error %v; recovered %d records and lost %v", err, len(saved), losses)
				}
			default:
				check(t, err)
			}
			if got := fmt.Sprintf("%x", sha256.Sum256(hexLines(records))); got != hash || strconv.Itoa(len(records)) != count {
				t.Errorf("%d records with hash %s, want %s with %s", len(records), got, count, hash)
			}
		})
	}
}
