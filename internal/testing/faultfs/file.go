package faultfs

import "io"

// file is an open file whose operations can fail.
type file struct {
	fs   *FS
	path string
	real io.Closer
	node *node // of a file that is being written
}

func (f *FS) openFile(op, path string, open func() (io.Closer, error)) (*file, error) {
	opened := &file{fs: f, path: path}
	err := f.do(op, path, func(extent) error {
		handle, err := open()
		if err != nil {
			return err
		}
		opened.real, f.open[opened] = handle, struct{}{}
		if op != "open" {
			opened.node, f.written = f.journal.file(path), append(f.written, path)
		}
		return nil
	})
	if err != nil && opened.real != nil {
		_ = opened.release()
	}
	return opened, err
}

func (f *FS) openWriter(op, path string, open func() (io.Closer, error)) (io.WriteCloser, error) {
	opened, err := f.openFile(op, path, open)
	if err != nil {
		return nil, err
	}
	return writer{opened}, nil
}

func (f *file) release() error {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	delete(f.fs.open, f)
	return f.real.Close()
}

// Close frees the file even when it fails, as close(2) does. A failed close of a
// writer loses its unsynced bytes, as it may on NFS.
func (f *file) Close() error {
	fault := f.fs.do("close", f.path, func(extent) error { return nil })
	if truncater, ok := f.real.(interface{ Truncate(int64) error }); ok && fault != nil && f.node != nil {
		f.fs.mu.Lock()
		_ = truncater.Truncate(int64(f.node.synced))
		f.node.data = f.node.data[:f.node.synced]
		f.fs.mu.Unlock()
	}
	if err := f.release(); fault == nil {
		return err
	}
	return fault
}

// transfer runs a read or write on as much of p as its fate allows.
func (f *file) transfer(op string, p []byte, move func([]byte) (int, error)) (n int, err error) {
	err = f.fs.do(op, f.path, func(e extent) (err error) {
		if e == half {
			p = p[:len(p)/2]
		}
		n, err = move(p)
		return err
	})
	return n, err
}

type reader struct{ *file }

func (r reader) Read(p []byte) (int, error) { return r.transfer("read", p, r.real.(io.Reader).Read) }

func (r reader) ReadAt(p []byte, offset int64) (int, error) {
	return r.transfer("read", p, func(p []byte) (int, error) { return r.real.(io.ReaderAt).ReadAt(p, offset) })
}

func (r reader) Seek(offset int64, whence int) (position int64, err error) {
	err = r.fs.do("seek", r.path, func(extent) (err error) {
		position, err = r.real.(io.Seeker).Seek(offset, whence)
		return err
	})
	return position, err
}

type writer struct{ *file }

func (w writer) Write(p []byte) (int, error) {
	return w.transfer("write", p, func(p []byte) (int, error) {
		n, err := w.real.(io.Writer).Write(p)
		w.node.data = append(w.node.data, p[:n]...)
		return n, err
	})
}

func (w writer) Sync() error {
	return w.fs.do("sync", w.path, func(extent) error {
		w.node.synced = len(w.node.data)
		return nil
	})
}
