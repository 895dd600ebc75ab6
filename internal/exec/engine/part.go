package engine

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// part is one output file. Several workers may format records for it at once,
// but only one writes at a time.
type part struct {
	run    *stageRun
	output task.Output
	stored bool
	spec   task.Part

	mu       sync.Mutex // A worker may come to open a part that another is closing.
	started  bool
	writer   task.BatchWriter
	finisher taskext.Finisher
	err      error
	tail     []byte // small batches, joined to save system calls
}

func baseName(env *Env) (string, error) {
	base := env.Conf.String(property.BaseName, "part")
	if base == "" || strings.ContainsAny(base, `/\`) {
		return "", fmt.Errorf("property %s: %q is not a file name", property.BaseName, base)
	}
	return base, nil
}

func partName(base string, kind byte, number int) string {
	return fmt.Sprintf("%s-%c-%05d", base, kind, number)
}

func (r *stageRun) mainPart(kind byte, number int) *part {
	p := &part{run: r, output: storedOutput{}, stored: r.Output == NoOutput}
	base := "part"
	create := func(name string) (io.WriteCloser, error) {
		return r.env.Store.Create(r.ctx, storage.Join(r.plan.Dir, DataName, name))
	}
	if !p.stored {
		base, _ = baseName(r.env) // Prepare has checked it.
		p.output, create = r.job.Outputs[r.Output].Output, func(name string) (io.WriteCloser, error) { return r.create(r.Output, name) }
	}
	name := partName(base, kind, number)
	p.spec = task.Part{Name: name, Key: r.Key, Value: r.Value, Create: create, Attempt: r.env.Attempt + "-" + name, Token: r.plan.Token}
	return p
}

func (r *stageRun) namedPart(named *Named, kind byte, number int) *part {
	base := named.Name
	if r.Output != named.Beside {
		base += fmt.Sprintf("-stage%d", r.plan.Stage+1)
	}
	if r.plan.Round > 0 {
		base += fmt.Sprintf("-round%d", r.plan.Round)
	}
	return &part{run: r, output: named.Output, spec: task.Part{
		Name: partName(base, kind, number), Key: named.Key, Value: named.Value, Attempt: r.env.Attempt,
		Create: func(name string) (io.WriteCloser, error) { return r.create(named.Beside, name) },
	}}
}

func (p *part) open() (task.BatchWriter, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.started {
		return p.writer, p.err
	}
	p.started, p.err = true, fmt.Errorf("the output format failed to start %s", p.spec.Name) // Left by a panic.
	writer, err := p.output.NewWriter(p.run.ctx, &p.run.env.Env, p.spec)
	if p.err = err; err != nil {
		return nil, err
	}
	if batcher, ok := writer.(task.BatchWriter); ok {
		p.writer = batcher
		p.finisher, _ = writer.(taskext.Finisher)
	} else {
		p.writer = recordBatcher{writer}
	}
	return p.writer, nil
}

func (p *part) write(batch []byte) error {
	const small = maxBatch / 4
	if len(batch) >= small {
		if err := p.flush(); err != nil {
			return err
		}
		return p.pass(batch)
	}
	if p.tail = append(p.tail, batch...); len(p.tail) >= small {
		return p.flush()
	}
	return nil
}

func (p *part) flush() error {
	tail := p.tail
	if p.tail = tail[:0]; len(tail) == 0 {
		return nil
	}
	return p.pass(tail)
}

func (p *part) pass(batch []byte) error {
	if p.finisher != nil {
		return p.finisher.WriteFinished(batch)
	}
	return p.writer.WriteBatch(batch)
}

// close ends the file, if it was started. Complete is false after a failure.
func (p *part) close(complete bool) (err error) {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.writer == nil {
		return nil
	}
	if complete {
		err = p.flush()
	}
	writer := p.writer
	p.writer, p.finisher, p.tail = nil, nil, nil
	return cmp.Or(err, writer.Close())
}

// recordBatcher lets a plain RecordWriter be fed in batches.
type recordBatcher struct{ task.RecordWriter }

func (recordBatcher) AppendRecord(batch, key, value []byte) ([]byte, error) {
	return appendField(appendField(batch, key), value), nil
}

func (w recordBatcher) WriteBatch(batch []byte) error {
	_, err := passRecords(batch, w.Write)
	return err
}

// passRecords gives a sink the records of a block, whose keys and values are fields.
func passRecords(block []byte, to Sink) (records int64, err error) {
	for ; len(block) > 0 && err == nil; records++ {
		var key, value []byte
		key, block = cutField(block)
		value, block = cutField(block)
		err = to(key, value)
	}
	return records, err
}

// longField is the first byte of a length that takes eight more.
const longField = 0xff

// appendField appends bytes after their length, and cutField takes them off again.
// Both are small enough to be inlined.
func appendField(dst, field []byte) []byte {
	if dst = append(dst, byte(min(len(field), longField))); len(field) >= longField {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(len(field)))
	}
	return append(dst, field...)
}

// endField makes a field of the last size bytes, before which one byte was left free.
func endField(b []byte, size int) []byte {
	if b[len(b)-size-1] = byte(min(size, longField)); size < longField {
		return b
	}
	return insertLength(b, size)
}

func insertLength(b []byte, size int) []byte {
	return slices.Insert(b, len(b)-size, binary.LittleEndian.AppendUint64(nil, uint64(size))...)
}

func cutField(b []byte) (field, rest []byte) {
	size := uint64(b[0])
	if b = b[1:]; size == longField {
		size, b = binary.LittleEndian.Uint64(b), b[8:]
	}
	return b[:size:size], b[size:]
}
