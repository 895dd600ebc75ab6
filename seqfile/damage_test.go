package seqfile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/writable"
)

func salvage(t testing.TB, data []byte) (records []record, losses []seqfile.Loss) {
	t.Helper()
	check(t, open(t, data).Recover(func(key, value []byte) error {
		records = append(records, record{writable.Raw(key), writable.Raw(value)})
		return nil
	}, func(loss seqfile.Loss) { losses = append(losses, loss) }))
	return records, losses
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func forEachSmallFile(t *testing.T, test func(t *testing.T, data []byte, records []record)) {
	records := sample(12, 20)
	for _, options := range []seqfile.WriterOptions{
		{},
		{Compression: seqfile.Record},
		{Compression: seqfile.Record, Codec: "lz4"},
		{Compression: seqfile.Block},
		{Compression: seqfile.Block, Codec: "snappy"},
		{Compression: seqfile.Block, Codec: "zstd"},
	} {
		options.SyncInterval, options.BlockSize, options.Metadata = 100, 70, map[string]string{"a": "b"}
		t.Run(fmt.Sprint(options.Compression, options.Codec), func(t *testing.T) { test(t, write(t, records, options), records) })
	}
}

// spans returns where each record, or its block, starts and ends.
func spans(t *testing.T, data []byte) (starts, ends []int) {
	r := open(t, data)
	for range r.All() {
		starts, ends = append(starts, int(r.Offset())), append(ends, int(r.Position()))
	}
	return starts, ends
}

func TestEveryCut(t *testing.T) {
	forEachSmallFile(t, func(t *testing.T, data []byte, records []record) {
		starts, ends := spans(t, data)
		header := int(open(t, data).Header().Length)
		for cut := 1; cut < len(data); cut++ {
			whole, _ := slices.BinarySearch(ends, cut+1)
			clean := cut == header || slices.Contains(starts, cut) || slices.Contains(ends, cut)
			for _, src := range []io.Reader{bytes.NewReader(data[:cut]), pipe(data[:cut])} {
				got, err := readAll(src, seqfile.ReaderOptions{})
				if !slices.Equal(got, records[:whole]) || clean && err != nil || !clean && !errors.Is(err, seqfile.ErrTruncated) {
					t.Fatalf("cut at %d: %d records and %v, want %d and clean = %t", cut, len(got), err, whole, clean)
				}
			}
			if cut < header {
				continue
			}
			if got, losses := salvage(t, data[:cut]); !slices.Equal(got, records[:whole]) || clean != (losses == nil) {
				t.Fatalf("cut at %d: recovered %d records and lost %v, want %d", cut, len(got), losses, whole)
			}
			if err := readInRanges(t, data[:cut], 37); clean != (err == nil) {
				t.Fatalf("cut at %d: splits gave %v, want clean = %t", cut, err, clean)
			}
		}
	})
}

func readInRanges(t *testing.T, data []byte, size int) (err error) {
	r := open(t, data)
	for start := 0; start < len(data); start += size {
		check(t, r.SetRange(int64(start), int64(min(len(data), start+size))))
		rest(r)
		err = errors.Join(err, r.Err())
	}
	return err
}

func TestEveryChangedByte(t *testing.T) {
	forEachSmallFile(t, func(t *testing.T, data []byte, records []record) {
		starts, ends := spans(t, data)
		header := int(open(t, data).Header().Length)
		for at := range data {
			for _, mask := range []byte{0x01, 0x0f, 0x80} {
				bad := slices.Clone(data)
				bad[at] ^= mask
				var err error
				if n := allocatedBy(func() { _, err = readAll(pipe(bad), seqfile.ReaderOptions{Workers: 1}) }); n > 24<<20 {
					t.Fatalf("byte %d ^ %#x: allocated %d bytes", at, mask, n)
				}
				if err != nil && !errors.As(err, new(*seqfile.Error)) {
					t.Fatalf("byte %d ^ %#x: %v has no offset", at, mask, err)
				}
				if at < header {
					continue
				}
				saved, losses := salvage(t, bad)
				for i, r := range records {
					lost := slices.ContainsFunc(losses, func(l seqfile.Loss) bool { return l.Start <= int64(starts[i]) && int64(ends[i]) <= l.End })
					hit := starts[i] <= at && at < ends[i]
					if kept := slices.Contains(saved, r); !hit && kept == lost || !kept && (ends[i] <= at || starts[i] > at+150) {
						t.Fatalf("byte %d ^ %#x: record %d at %d: kept = %t, losses %v", at, mask, i, starts[i], kept, losses)
					}
				}
				if len(saved) > len(records) {
					t.Fatalf("byte %d ^ %#x: records were invented", at, mask)
				}
			}
		}
	})
}

func TestRecoverLosesLittle(t *testing.T) {
	records := sample(40, 20)
	for _, mode := range modes {
		data := write(t, records, seqfile.WriterOptions{Compression: mode, SyncInterval: 300, BlockSize: 200})
		h := open(t, data).Header()
		second := bytes.LastIndex(data, h.Marker)
		for name, at := range map[string]int{"header's marker": int(h.Length) - 1, "entry's marker": second, "entry's escape": second - 4} {
			bad := slices.Clone(data)
			bad[at] ^= 0x40
			if saved, losses := salvage(t, bad); !slices.Equal(saved, records) || len(losses) == 0 {
				t.Errorf("%v, damaged %s: saved %d of %d, lost %v", mode, name, len(saved), len(records), losses)
			}
		}
		saved, losses := salvage(t, append(slices.Clone(data), make([]byte, 4096)...))
		if !slices.Equal(saved, records) || len(losses) != 1 || losses[0].Start != int64(len(data)) {
			t.Errorf("%v, zeros at the end: saved %d, lost %v", mode, len(saved), losses)
		}
	}

	data := write(t, records, seqfile.WriterOptions{Compression: seqfile.Record})
	_, ends := spans(t, data)
	data[ends[5]-1] ^= 1
	if saved, _ := salvage(t, data); !slices.Equal(saved, slices.Delete(slices.Clone(records), 5, 6)) {
		t.Errorf("one bad value cost %d records", len(records)-len(saved))
	}
}

func TestMessages(t *testing.T) {
	empty := write(t, nil, seqfile.WriterOptions{})
	claim := func(total, key uint32) []byte {
		return append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(slices.Clone(empty), total), key), "abc"...)
	}
	for want, data := range map[string][]byte{
		"f: offset 0: not a SequenceFile: the file is empty":  nil,
		"f: offset 0: not a SequenceFile: it looks like text": []byte("SEQUENCE of events\n"),
		"it looks like text":                                           []byte("ORCHARD\n"),
		"it looks like gzip":                                           {0x1f, 0x8b, 8, 0},
		"it looks like Avro":                                           []byte("Obj\x01\x04"),
		"it looks like ORC":                                            []byte("ORC\x11\x00\x00"),
		"it looks like RCFile":                                         []byte("RCF\x01\x00"),
		`it does not start with "SEQ"`:                                 {0, 1, 2, 3, 4},
		"f: offset 0: unknown SequenceFile version 7":                  []byte("SEQ\x07\x00"),
		"f: offset 0: truncated":                                       []byte("SEQ"),
		"f: offset 4: absurd length":                                   []byte("SEQ\x06\x8c\x7f\xff\xff\xff"),
		"f: offset 78: absurd length: the record claims 2147483647":    claim(1<<31-1, 1),
		"f: offset 78: absurd length: the record claims -2 bytes":      claim(1<<32-2, 1),
		"f: offset 78: absurd length: a record of 3 bytes claims a ke": claim(3, 4),
		"f: offset 78: truncated: the record needs 200000000 bytes":    claim(200_000_000, 1),
		`f: offset 58: unknown codec`: bytes.Replace(
			write(t, nil, seqfile.WriterOptions{Compression: seqfile.Block}), []byte("Default"), []byte("Mystery"), 1),
	} {
		var err error
		n := allocatedBy(func() { _, err = readAll(bytes.NewReader(data), seqfile.ReaderOptions{Name: "f"}) })
		if err == nil || !strings.Contains(err.Error(), want) || n > 1<<20 {
			t.Errorf("got %v after allocating %d bytes, want %s", err, n, want)
		}
	}
}

func TestLimits(t *testing.T) {
	records := append(sample(3, 10), record{text("big"), text(strings.Repeat("x", 20<<20))}, record{text("z"), text("")})
	for _, mode := range modes {
		options := seqfile.WriterOptions{Compression: mode, BlockSize: 1}
		if mode != seqfile.None {
			options.Codec = "snappy"
		}
		data := write(t, records, options)
		if got, err := readAll(pipe(data), seqfile.ReaderOptions{Workers: 4}); err != nil || !slices.Equal(got, records) {
			t.Errorf("%v: a large record did not pass: %v", mode, err)
		}
		limits := map[string]seqfile.ReaderOptions{"--max-record-size": {MaxRecordSize: 1 << 20}}
		if mode != seqfile.None {
			limits["--max-decompressed-size"] = seqfile.ReaderOptions{MaxDecompressedSize: 1 << 20}
		}
		for flag, limit := range limits {
			got, err := readAll(bytes.NewReader(data), limit)
			if len(got) != 3 || !errors.Is(err, seqfile.ErrTooLarge) || !strings.Contains(err.Error(), flag) {
				t.Errorf("%v: %d records and %v, want 3 and advice to use %s", mode, len(got), err, flag)
			}
		}
	}
}

func TestFailedReadIsNotDamage(t *testing.T) {
	failure := fmt.Errorf("connection lost: %w", io.EOF)
	forEachSmallFile(t, func(t *testing.T, data []byte, _ []record) {
		for cut := range len(data) + 1 {
			_, err := readAll(io.MultiReader(pipe(data[:cut]), iotest.ErrReader(failure)), seqfile.ReaderOptions{})
			if !errors.Is(err, failure) || errors.Is(err, seqfile.ErrTruncated) {
				t.Fatalf("failure after %d bytes: got %v", cut, err)
			}
		}
	})
}

// FuzzReader demands that every way of reading agrees, and that what was read
// can be written back.
func FuzzReader(f *testing.F) {
	paths, _ := filepath.Glob(testenv.Vectors(f, "seq", "*.seq"))
	for _, path := range paths {
		if data := readFile(f, path); len(data) < 1500 {
			f.Add(data, uint16(150))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, place uint16) {
		limits := seqfile.ReaderOptions{MaxRecordSize: 1 << 16, MaxDecompressedSize: 1 << 16, Workers: 1}
		records, err := readAll(bytes.NewReader(data), limits)
		if dumped := seqfile.Dump(io.Discard, pipe(data), limits); (dumped == nil) != (err == nil) {
			t.Fatalf("reading gave %v, dumping %v", err, dumped)
		}
		limits.Workers = 3
		if piped, pipeErr := readAll(iotest.HalfReader(pipe(data)), limits); !slices.Equal(piped, records) || (err == nil) != (pipeErr == nil) {
			t.Fatalf("a file gave %d records and %v, a pipe %d and %v", len(records), err, len(piped), pipeErr)
		}
		if !slices.Equal(rest(open(t, write(t, records, seqfile.WriterOptions{SyncInterval: int(place)}))), records) {
			t.Fatal("the records did not survive being written")
		}
		r, err := seqfile.NewRawReader(bytes.NewReader(data), limits)
		if err != nil {
			return
		}
		for _, move := range []func(int64) error{r.SeekTo, r.Sync, func(p int64) error { return r.SetRange(p, 2*p) }} {
			check(t, move(int64(place)))
			rest(r)
		}
		end := int64(0)
		check(t, r.Recover(func(_, _ []byte) error { return nil }, func(loss seqfile.Loss) {
			if loss.Start < end || loss.End <= loss.Start || loss.End > int64(len(data)) {
				t.Fatalf("loss %v after %d, in %d bytes", loss, end, len(data))
			}
			end = loss.End
		}))
	})
}
