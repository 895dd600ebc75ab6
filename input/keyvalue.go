package input

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/task"
)

// KeyValue reads lines and cuts each at its first tab, or its first [Separator],
// as KeyValueTextInputFormat does. A line without one is all key.
func KeyValue(paths ...string) task.Input[string, string] { return keyValue{paths: paths} }

type keyValue struct {
	task.Derived[string, string]
	paths []string
}

func (keyValue) separator(env *task.Env) string {
	return env.Conf.String(property.KeyValueSeparator, "\t")
}

func (kv keyValue) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	if kv.separator(env) == "" {
		return nil, fmt.Errorf("property %s: the separator is empty", property.KeyValueSeparator)
	}
	return lineSplits(ctx, env, kv.paths)
}

func (kv keyValue) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[string, string], error) {
	file, err := openLines(ctx, env, split)
	if err != nil {
		return nil, err
	}
	return &keyValueReader{File: file, separator: kv.separator(env)}, nil
}

type keyValueReader struct {
	*lines.File
	separator string
	lines     [64]task.Record[int64, string]
}

func (r *keyValueReader) Read(batch []task.Record[string, string]) (total int, err error) {
	for end := r.Offset() + lines.BatchBytes; total < len(batch) && err == nil && r.Offset() <= end; {
		var n int
		n, err = r.File.Read(r.lines[:min(len(r.lines), len(batch)-total)])
		for i := range n {
			line, record := &r.lines[i], &batch[total+i]
			if at := r.nearSeparator(line.Value); at >= 0 {
				record.Key, record.Value = line.Value[:at], line.Value[at+1:]
			} else {
				record.Key, record.Value, _ = strings.Cut(line.Value, r.separator)
			}
			record.Offset = line.Offset
		}
		total += n
	}
	return total, err
}

// nearSeparator finds a one-byte separator among a line's first 16 bytes, or
// returns -1. For so short a search, a call would cost more than the work.
func (r *keyValueReader) nearSeparator(line string) int {
	if len(r.separator) != 1 || len(line) < 16 {
		return -1
	}
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	start, pattern := mem.Bytes(line)[:16], ones*uint64(r.separator[0])
	low, high := binary.LittleEndian.Uint64(start)^pattern, binary.LittleEndian.Uint64(start[8:])^pattern
	at := bits.TrailingZeros64((low-ones)&^low&highs) / 8
	if at += at / 8 * (bits.TrailingZeros64((high-ones)&^high&highs) / 8); at < 16 {
		return at
	}
	return -1
}
