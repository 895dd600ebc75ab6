package har

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// An archive's files lie end to end in its parts. Each has a line in the index,
// which is in the order of the names' hashes:
//
//	/PATH file PART START LENGTH PROPERTIES
//	/PATH dir PROPERTIES 0 0 CHILD...
//
// The master index has the version, and then for each stretch of the index its
// hashes and its offsets. From version 2 on, names are URL-encoded.
const (
	indexName  = "_index"
	masterName = "_masterindex"
	newest     = 3
)

// entry is a file or folder in an archive.
type entry struct {
	part          string // empty for a folder
	start, length int64
	children      []string // sorted
}

func (e entry) isDir() bool { return e.part == "" }

// index has the entries by their paths, which start with a slash.
type index map[string]entry

// parseMaster returns the archive's version and the size that its index must have.
func parseMaster(r io.Reader) (version int, indexSize int64, err error) {
	lines := bufio.NewScanner(r)
	lines.Scan()
	if version, err = strconv.Atoi(strings.TrimSpace(lines.Text())); err != nil {
		return 0, 0, errors.Join(errors.New("it does not start with a version"), lines.Err())
	}
	if version < 1 || version > newest {
		return 0, 0, fmt.Errorf("it has version %d of the format, and only 1 to %d are known", version, newest)
	}
	for number := 2; lines.Scan(); number++ {
		var firstHash, lastHash, start int64
		if _, err := fmt.Sscan(lines.Text(), &firstHash, &lastHash, &start, &indexSize); err != nil {
			return 0, 0, fmt.Errorf("line %d is not four numbers", number)
		}
	}
	return version, indexSize, lines.Err()
}

func parseIndex(r io.Reader, version int) (index, error) {
	entries, lines := index{}, bufio.NewReader(r)
	for number := 1; ; number++ {
		line, err := lines.ReadString('\n')
		switch {
		case errors.Is(err, io.EOF) && line == "":
			return entries, entries.check()
		case errors.Is(err, io.EOF):
			err = errors.New("it is cut short")
		case err == nil:
			err = entries.add(strings.Fields(line), version)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
}

func (x index) add(fields []string, version int) (err error) {
	if len(fields) < 5 || fields[1] != "dir" && fields[1] != "file" {
		return errors.New("it describes neither a file nor a folder")
	}
	names := fields[:1]
	if fields[1] == "dir" {
		names = slices.Concat(names, fields[5:])
	}
	for i := 0; i < len(names) && version > 1; i++ {
		if names[i], err = url.QueryUnescape(names[i]); err != nil {
			return err
		}
	}
	name, e := names[0], entry{children: names[1:]}
	if _, twice := x[name]; twice || !path.IsAbs(name) || path.Clean(name) != name {
		return fmt.Errorf("the path %.200q is repeated or not plain", name)
	}
	if fields[1] == "file" {
		start, startErr := strconv.ParseUint(fields[3], 10, 62)
		length, lengthErr := strconv.ParseUint(fields[4], 10, 62)
		if e = (entry{part: fields[2], start: int64(start), length: int64(length)}); startErr != nil || lengthErr != nil || !isName(e.part) {
			return fmt.Errorf("%.200q has no valid part, start and length", name)
		}
	}
	slices.Sort(e.children)
	e.children = slices.Compact(e.children)
	x[name] = e
	return nil
}

func isName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.ContainsAny(name, `/\`)
}

// check makes sure that a walk from the root finds every entry, and nothing else.
func (x index) check() error {
	if root, ok := x["/"]; !ok || !root.isDir() {
		return errors.New("it has no root folder")
	}
	for name, e := range x {
		for _, child := range e.children {
			if _, ok := x[path.Join(name, child)]; !ok || child == "" || child == "." || child == ".." || strings.Contains(child, "/") {
				return fmt.Errorf("the folder %.200q holds %.200q, which has no line", name, child)
			}
		}
		if _, listed := slices.BinarySearch(x[path.Dir(name)].children, path.Base(name)); !listed && name != "/" {
			return fmt.Errorf("%.200q is in no folder", name)
		}
	}
	return nil
}
