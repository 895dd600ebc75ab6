package seqfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/limit"
	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/storage"
)

// AppendRaw opens a file to add records to it, or creates it if it is missing.
// The file keeps its marker, metadata and compression; options that ask for
// others are refused, as are other classes, a file whose end is damaged, and one
// that another writer has open.
func AppendRaw(ctx context.Context, path, keyClass, valueClass string, options WriterOptions) (*RawWriter, error) {
	w, err := appendFile(ctx, path, options, func(h Header, _ tail) error {
		return cmp.Or(sameClass("key", h.KeyClass, keyClass), sameClass("value", h.ValueClass, valueClass))
	})
	if errors.Is(err, errNoFile) {
		return CreateRaw(ctx, path, keyClass, valueClass, options)
	}
	return w, err
}

var errNoFile = errors.New("no file to append to")

func cannotOpen(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errNoFile
	case errors.Is(err, fsext.ErrLocked):
		return fmt.Errorf("cannot append to %s: another writer has it open", path)
	}
	return fmt.Errorf("cannot append: %w", err)
}

func sameClass(side, have, want string) error {
	if !seqclass.Same(have, want) {
		return fmt.Errorf("its %s class is %s, not %s", side, have, want)
	}
	return nil
}

// appendFile changes nothing until accept, among others, has passed the header.
func appendFile(ctx context.Context, path string, options WriterOptions, accept func(Header, tail) error) (_ *RawWriter, err error) {
	fsys := orDefaultFS(options.FS)
	release, err := fsext.Reserve(fsys, path, false)
	if err != nil {
		return nil, cannotOpen(path, err)
	}
	defer func() {
		if err != nil {
			release()
		}
	}()
	// A length that the file cannot hold is refused whatever the limits.
	r, err := OpenRaw(ctx, path, ReaderOptions{FS: fsys, MaxRecordSize: math.MaxInt32, MaxDecompressedSize: max(limit.RecordSize, 2*options.BlockSize)})
	if err != nil {
		return nil, cannotOpen(path, err)
	}
	header := r.header
	end, err := r.readTail()
	if isDamage(err) {
		err = fmt.Errorf("cannot append after a damaged end; save its records with 'marfil recover' first: %w", err)
	}
	if err := cmp.Or(err, r.Close()); err != nil {
		return nil, err
	}
	if err := cmp.Or(options.agreeWith(header), accept(header, end)); err != nil {
		return nil, fmt.Errorf("cannot append to %s: %w", path, err)
	}
	w, err := continueFile(nil, header, end.size, options)
	if err != nil {
		return nil, fmt.Errorf("cannot append to %s: %w", path, err)
	}
	file, err := storage.Append(ctx, fsys, path)
	if err != nil {
		return nil, err
	}
	if err := removeChecksums(ctx, fsys, path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	w.dst, w.file = file, reservedFile{file, release}
	// Hadoop reads one sync entry before a record, and fails on a second.
	if w.lastSync = r.lastSyncEnd; header.Compression != Block && w.lastSync != end.size {
		w.putSync()
	}
	return w, nil
}

// agreeWith refuses settings that an existing file does not have.
func (o WriterOptions) agreeWith(h Header) error {
	if h.Version != currentVersion {
		return fmt.Errorf("it has version %d of the format; 'marfil convert' rewrites it as version %d", h.Version, currentVersion)
	}
	if o.Compression != None && o.Compression != h.Compression {
		return fmt.Errorf("its compression is %v, not %v", h.Compression, o.Compression)
	}
	if o.Codec != "" {
		want, err := compress.ByName(o.Codec)
		if err != nil {
			return err
		}
		if have, _ := compress.ByName(h.Codec); have != want {
			return fmt.Errorf("its codec is %s, not %s", cmp.Or(h.Codec, "none"), want.Class())
		}
	}
	for name, value := range o.Metadata {
		if have, ok := h.Metadata[name]; !ok || have != value {
			return fmt.Errorf("its metadata lacks %s=%s, and a header cannot change", name, value)
		}
	}
	return nil
}

// tail is the end of a file.
type tail struct {
	size int64
	// key and value are the last record, or nil if there is none.
	key, value []byte
}

// readTail reads from a sync entry near the end of the file to that end.
func (r *RawReader) readTail() (end tail, err error) {
	var ok bool
	if end.size, ok = r.in.size(); !ok {
		return end, r.errorAt(0, r.in.cannotSeek("appending"))
	}
	for distance := int64(largestRead); ; distance *= 4 {
		if err := r.SetRange(end.size-distance, end.size); err != nil {
			return end, err
		}
		var judge recordJudge
		for {
			key, value, err := r.Borrow()
			if err != nil {
				break
			}
			if err := judge.check(&r.header, key, value); err != nil {
				return end, r.errorAt(r.offset, err)
			}
			if end.key == nil {
				end.key, end.value = []byte{}, []byte{}
			}
			end.key, end.value = append(end.key[:0], key...), append(end.value[:0], value...)
		}
		if end.key != nil || r.Err() != nil || end.size-distance <= r.header.Length {
			return end, r.Err()
		}
	}
}
