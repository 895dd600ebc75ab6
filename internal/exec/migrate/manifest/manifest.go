// Package manifest is the stored account of a migration: what became of every source
// file, and what each output holds. It is JSON Lines: a header, a line for each
// table, output and file, and a last line that counts those.
package manifest

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Version is the version that is written, and the newest that is read.
const Version = 1

// Manifest is the state of an output folder.
type Manifest struct {
	Header
	Tables []*Table
	// Outputs are in the order in which they were made.
	Outputs []*Output
	Files   []*File
}

// Header is the first line.
type Header struct {
	Version int  `json:"version"`
	Source  Path `json:"source"`
	// Finished is false from when a run begins to change the folder until it has
	// ended. Only then do Files agree with Outputs.
	Finished bool `json:"finished"`
}

// Table is a Hive table, or the files of a folder that share a schema.
type Table struct {
	Name Path `json:"name"`
	// Path is its folder in the output, and Folder that of its files in the source.
	Path   Path `json:"path"`
	Folder Path `json:"folder"`
	// Hive is set if a catalog defines it.
	Hive    bool     `json:"hive,omitempty"`
	Formats []string `json:"formats,omitempty"`
	Layout  *Layout  `json:"layout,omitempty"`
	// Basis stands for all that Layout was worked out from, but for the files. Recipe
	// stands for all that decides what a file's copy holds.
	Basis    string   `json:"basis,omitempty"`
	Recipe   string   `json:"recipe,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Layout describes a table's records.
type Layout struct {
	// Classes are the key's and the value's, and Schemas theirs as a file stores them.
	Classes [2]string `json:"classes"`
	Schemas [2]string `json:"schemas"`
	Keyless bool      `json:"keyless,omitempty"`
	// Keys are the partition columns.
	Keys []Key `json:"keys,omitempty"`
}

// Key is a partition column. Its type is in the schema language.
type Key struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Output is a Parquet file.
type Output struct {
	Path     Path     `json:"path"`
	Table    Path     `json:"table"`
	Size     int64    `json:"size"`
	Checksum Checksum `json:"crc32c"`
	// Stamp is the file system's version of the file.
	Stamp string `json:"stamp,omitempty"`
	Rows  int64  `json:"rows"`
	// Digest is that of the whole rows.
	Digest  Sum      `json:"digest"`
	Columns []Column `json:"columns"`
	// Figures are its share of the answers to the second-opinion queries.
	Figures map[string]string `json:"figures,omitempty"`
	// Parts hold its rows, in order.
	Parts    []Part   `json:"parts"`
	Changes  []Change `json:"changes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Suspect says that a check has failed, so it is to be made again.
	Suspect bool `json:"suspect,omitempty"`
}

// Column is a column's share of a digest.
type Column struct {
	Name   string `json:"name"`
	Digest Sum    `json:"digest"`
}

// Change counts the values of a column, or the rows, that Hive reads otherwise than they are stored.
type Change struct {
	Column string `json:"column,omitempty"`
	What   string `json:"what"`
	Count  int64  `json:"count"`
	Sample string `json:"sample"`
	Place  string `json:"place"`
}

// Part is the rows of a source file, or of one split of it.
type Part struct {
	Source Path `json:"source"`
	Edition
	// Index is its place among the edition's parts.
	Index  int    `json:"index,omitempty"`
	Format string `json:"format"`
	// Checksum is that of its Range of the file.
	Checksum Checksum `json:"crc32c"`
	Rows     int64    `json:"rows"`
	Lost     Lost     `json:"lost,omitzero"`
}

// Edition is one version of a source file, read in one way.
type Edition struct {
	Size   int64  `json:"size"`
	Stamp  string `json:"stamp,omitempty"`
	Recipe string `json:"recipe"`
	// Count is how many parts it has, and Cut the size of a split if that is several.
	Count int   `json:"count"`
	Cut   int64 `json:"cut,omitempty"`
}

// Range returns the part's even share of the file's bytes.
func (p Part) Range() (start, end int64) {
	share := p.Size / int64(p.Count)
	if start = share * int64(p.Index); p.Index == p.Count-1 {
		return start, p.Size
	}
	return start, start + share
}

// Lost is what was left out of a file in order to save the rest.
type Lost struct {
	Records int64 `json:"records,omitempty"`
	Ranges  int64 `json:"ranges,omitempty"`
	Bytes   int64 `json:"bytes,omitempty"`
	// First lists the first of the records and ranges.
	First []Loss `json:"first,omitempty"`
}

// Loss is a bad record or, if it has an End, a damaged range of bytes.
type Loss struct {
	Start   int64  `json:"start"`
	End     int64  `json:"end,omitempty"`
	Cause   string `json:"cause"`
	Content string `json:"content,omitempty"`
}

// Add adds other losses.
func (l *Lost) Add(more Lost) {
	const listed = 1000
	l.Records, l.Ranges, l.Bytes = l.Records+more.Records, l.Ranges+more.Ranges, l.Bytes+more.Bytes
	l.First = append(l.First, more.First[:min(len(more.First), max(0, listed-len(l.First)))]...)
}

// Count returns the number of records and ranges.
func (l Lost) Count() int64 { return l.Records + l.Ranges }

// State is what became of a source file.
type State string

// The states. A file that has failed or vanished may still have rows from an earlier run.
const (
	Moved      State = "moved"
	PassedOver State = "passed over"
	Failed     State = "failed"
	Vanished   State = "vanished"
)

// File is a source file.
type File struct {
	Path     Path      `json:"path"`
	State    State     `json:"state"`
	Why      string    `json:"why,omitempty"`
	Size     int64     `json:"size"`
	Checksum *Checksum `json:"crc32c,omitempty"`
	Stamp    string    `json:"stamp,omitempty"`
	Table    Path      `json:"table,omitempty"`
	Rows     int64     `json:"rows"`
	Lost     Lost      `json:"lost,omitzero"`
	Outputs  []Path    `json:"outputs,omitempty"`
}

// Path is a path with slashes. In JSON a byte that is not UTF-8 is a NUL and two hex digits.
type Path string

// MarshalText implements encoding.TextMarshaler.
func (p Path) MarshalText() (text []byte, _ error) {
	if utf8.ValidString(string(p)) && !strings.Contains(string(p), "\x00") {
		return []byte(p), nil
	}
	for len(p) > 0 {
		r, size := utf8.DecodeRuneInString(string(p))
		if r == 0 || r == utf8.RuneError && size == 1 {
			text = fmt.Appendf(text, "\x00%02x", p[0])
		} else {
			text = append(text, p[:size]...)
		}
		p = p[size:]
	}
	return text, nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) error {
	pieces := strings.Split(string(text), "\x00")
	for i, piece := range pieces[1:] {
		b, err := strconv.ParseUint(piece[:min(2, len(piece))], 16, 8)
		if err != nil || len(piece) < 2 {
			return fmt.Errorf("%q is not a path", text)
		}
		pieces[i+1] = string([]byte{byte(b)}) + piece[2:]
	}
	*p = Path(strings.Join(pieces, ""))
	return nil
}

// line has one field set.
type line struct {
	Manifest *Header `json:"manifest,omitempty"`
	Table    *Table  `json:"table,omitempty"`
	Output   *Output `json:"output,omitempty"`
	File     *File   `json:"file,omitempty"`
	End      *int    `json:"end,omitempty"`
}

func (m *Manifest) entries() int { return len(m.Tables) + len(m.Outputs) + len(m.Files) }

// Write stores the manifest.
func (m *Manifest) Write(dst io.Writer) (err error) {
	buffered := bufio.NewWriterSize(dst, 256<<10)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	put := func(l line) {
		if err == nil {
			err = encoder.Encode(l)
		}
	}
	put(line{Manifest: &Header{Version, m.Source, m.Finished}})
	for _, t := range m.Tables {
		put(line{Table: t})
	}
	for _, o := range m.Outputs {
		put(line{Output: o})
	}
	for _, f := range m.Files {
		put(line{File: f})
	}
	if put(line{End: new(m.entries())}); err != nil {
		return err
	}
	return buffered.Flush()
}

// Read reads a whole manifest.
func Read(src io.Reader) (*Manifest, error) {
	m, decoder := new(Manifest), json.NewDecoder(src)
	for number := 1; ; number++ {
		var l line
		err := decoder.Decode(&l)
		if errors.Is(err, io.EOF) {
			err = errors.New("the manifest is cut short")
		} else if err == nil {
			err = m.add(l)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		} else if l.End != nil {
			return m, nil
		}
	}
}

func (m *Manifest) add(l line) error {
	switch {
	case l.Manifest != nil && l.Manifest.Version > Version:
		return fmt.Errorf("the manifest has version %d, which needs a newer marfil", l.Manifest.Version)
	case l.Manifest != nil:
		m.Header = *l.Manifest
	case m.Version < 1:
		return errors.New("it is not a manifest")
	case l.Table != nil:
		m.Tables = append(m.Tables, l.Table)
	case l.Output != nil:
		m.Outputs = append(m.Outputs, l.Output)
		return l.Output.Validate()
	case l.File != nil:
		m.Files = append(m.Files, l.File)
	case l.End == nil || *l.End != m.entries():
		return errors.New("lines were added to the manifest, or taken from it")
	}
	return nil
}

// Validate refuses an output that no run could have made.
func (o *Output) Validate() error {
	var rows int64
	for _, p := range o.Parts {
		if rows += p.Rows; p.Index < 0 || p.Index >= p.Count || p.Rows < 0 || p.Size < 0 {
			return fmt.Errorf("%s has an impossible part of %s", o.Path, p.Source)
		}
	}
	if rows != o.Rows || strings.Contains("/"+string(o.Path), "/../") {
		return fmt.Errorf("the entry of %s is damaged", o.Path)
	}
	return nil
}
