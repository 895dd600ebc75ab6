package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/jsonl"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/types/layout"
	"github.com/marfil/marfil/task"
)

// JSONL reads JSON Lines: each line into a T, by the rules and tags of package
// encoding/json. The key is the line's byte offset. Blank lines are passed over.
//
// Those rules leave a field zero if no member has its name. So it is an error if
// a file's first line has a member that is evidently meant for such a field, as
// user_id is for UserID.
//
// What output.JSONL wrote reads back: a line {"key":K,"value":V} gives V, unless T
// has fields for those members, and a bare []byte is hex if the file's first lines
// are. A field that a line has no member for may name a partition folder, such as
// day=2024-01-31, between the path and the file.
func JSONL[T any](paths ...string) task.Input[int64, T] {
	return jsonlInput[T]{paths: paths, newDecoder: newJSONDecoder[T]}
}

// lineDecoder overwrites v, and returns the JSON that it came from.
type lineDecoder[T any] func(line []byte, v *T) ([]byte, error)

type jsonlInput[T any] struct {
	task.Derived[int64, T]
	paths []string
	// newDecoder's result is for one goroutine.
	newDecoder func(isHex bool, folders folderFields[T]) lineDecoder[T]
}

func newJSONDecoder[T any](isHex bool, folders folderFields[T]) lineDecoder[T] {
	d := jsonl.NewDecoder[T]()
	if d.Hex = isHex; len(folders) > 0 {
		d.Prepare = folders.set
	}
	return d.Decode
}

// newJSONKeeper makes each record its line, which must be JSON.
func newJSONKeeper(bool, folderFields[string]) lineDecoder[string] {
	return func(line []byte, v *string) ([]byte, error) {
		*v = string(line)
		return line, jsonl.Check(line)
	}
}

func (in jsonlInput[T]) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	settings, err := lines.ReadLineSettings(env.Conf)
	if err != nil {
		return nil, err
	}
	return tableSplits(ctx, env, in.paths, settings.Splittable, nil)
}

func (in jsonlInput[T]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[int64, T], error) {
	settings, settingsErr := lines.ReadLineSettings(env.Conf)
	file, split, splitErr := fileOf(split)
	folders, folderErr := jsonFolders[T](file)
	if err := errors.Join(settingsErr, splitErr, folderErr); err != nil {
		return nil, err
	}
	isHex := false
	if jsonl.IsBytes[T]() {
		var err error
		if isHex, err = startsWithHex(ctx, env, settings, file); err != nil {
			return nil, err
		}
	}
	reader, err := settings.OpenReader(ctx, env, file, split)
	if err != nil {
		return nil, err
	}
	decoders, first := &sync.Pool{New: func() any { return in.newDecoder(isHex, folders) }}, split.Start == 0
	return records.Divide(reader, func() (task.RecordReader[int64, T], error) {
		piece, err := reader.NextPiece()
		if err != nil {
			return nil, err
		}
		p := &jsonlPiece[T]{Piece: piece, decoders: decoders, checksNames: first}
		first = false
		return p, nil
	}), nil
}

// startsWithHex reports whether the first lines of a file are all as a job writes bytes.
func startsWithHex(ctx context.Context, env *task.Env, settings lines.Settings, file format.File) (bool, error) {
	const sampleLines = 200
	text, err := settings.OpenFile(ctx, &task.Env{FS: env.FS}, file)
	if err != nil {
		return false, err
	}
	for range sampleLines {
		line, _, err := text.Next()
		if err != nil || !jsonl.CouldBeHex([]byte(line)) { // reading reports the error in its place
			return err != nil, text.Close()
		}
	}
	return true, text.Close()
}

// jsonFolders finds the fields of T that name a file's folders.
func jsonFolders[T any](file format.File) (folders folderFields[T], _ error) {
	t := reflect.TypeFor[T]()
	if t.Kind() != reflect.Struct || len(file.Partition) == 0 {
		return nil, nil
	}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		tagged, _, _ := strings.Cut(f.Tag.Get("marfil"), ",")
		name = cmp.Or(strings.TrimPrefix(name, "-"), tagged, f.Name)
		cell, ok := folderCell(file, name)
		if node, err := layout.Of(f.Type); ok && err == nil && f.IsExported() && decoderFor(node, nil) != nil {
			if err := folders.add(file, field[T]{name: name, index: f.Index[0], decode: decoderFor(node, nil)}, cell); err != nil {
				return nil, err
			}
		}
	}
	return folders, nil
}

type jsonlPiece[T any] struct {
	*lines.Piece
	decoders    *sync.Pool
	checksNames bool
}

func (p *jsonlPiece[T]) Read(batch []task.Record[int64, T]) (n int, _ error) {
	decode := p.decoders.Get().(lineDecoder[T])
	defer p.decoders.Put(decode)
	for n < len(batch) {
		line, offset, err := p.Next()
		if err != nil {
			return n, err
		} else if jsonl.IsBlank(line) {
			continue
		} else if !p.IsUTF8(line) { // encoding/json would replace the bytes in silence
			return n, p.Bad(p.Name(), offset, line, lines.ErrNotUTF8)
		}
		record := &batch[n]
		text, err := decode(line, &record.Value)
		if err != nil {
			return n, p.Bad(p.Name(), offset, line, err)
		}
		if p.checksNames {
			if err := jsonl.CheckMemberNames(reflect.TypeFor[T](), text); err != nil {
				return n, fmt.Errorf("%s: %w", p.Name(), err)
			}
		}
		record.Key, record.Offset, n, p.checksNames = offset, offset, n+1, false
	}
	return n, nil
}

func (p *jsonlPiece[T]) Close() error {
	p.Release()
	return nil
}
