package main

import (
	"bufio"
	"errors"
	"fmt"
	"iter"
	"log"
	"os"
	"path/filepath"
)

// A dataset is a seeded input, in one stored form.
type dataset struct {
	// file names it in the cache. Rename it when its content changes.
	file string
	make func(path string, size int64) error
}

func generated(file string, generate generator, store func(path string, lines iter.Seq[[]byte]) error) dataset {
	return dataset{file, func(path string, size int64) error { return store(path, generate(size)) }}
}

var (
	proseText    = generated("words.txt", prose, storeText)
	proseFiles   = generated("words.d", prose, storeSmallFiles)
	distinctText = generated("distinct.txt", distinctWords, storeText)
	scoresText   = generated("scores.txt", scores, storeText)
	usersText    = generated("users.txt", users, storeText)
	ordersText   = generated("orders.txt", orders, storeText)
	recordsText  = generated("records.txt", records(randomKey), storeText)
	recordsSeq   = generated("records.seq", records(randomKey), storeSeq(""))
	urlsSeq      = generated("urls.seq", records(urlKey), storeSeq(""))
	risingSeq    = generated("presorted.seq", records(risingKey), storeSeq(""))
	skewedSeq    = generated("skewed.seq", records(skewedKey), storeSeq(""))
	placesSeq    = generated("places.seq", records(randomKey), storePlaces)
)

// compressedSeq is recordsSeq in compressed blocks.
func compressedSeq(codec string) dataset {
	return generated("records-"+codec+".seq", records(randomKey), storeSeq(codec))
}

// ensure returns the dataset's path in the cache, making it if need be.
func (d dataset) ensure(cache string, size int64) (string, error) {
	path := filepath.Join(cache, fmt.Sprintf("%d-%s", size, d.file))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	log.Printf("making %s", path)
	partial := path + ".partial"
	if err := errors.Join(os.MkdirAll(cache, 0o777), os.RemoveAll(partial)); err != nil {
		return "", err
	}
	if err := d.make(partial, size); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

// writeFile syncs the file, so that the kernel does not write it back during a
// timed run.
func writeFile(path string, fill func(*bufio.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	return errors.Join(fill(w), w.Flush(), file.Sync(), file.Close())
}

func storeText(path string, lines iter.Seq[[]byte]) error {
	return writeFile(path, func(w *bufio.Writer) error {
		for line := range lines {
			if _, err := w.Write(append(line, '\n')); err != nil {
				return err
			}
		}
		return nil
	})
}

// storeSmallFiles cuts the lines into a folder of 10 KB files.
func storeSmallFiles(dir string, lines iter.Seq[[]byte]) error {
	const fileSize = 10_000
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	var content []byte
	files, total := 0, 0
	flush := func() error {
		err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%06d.txt", files)), content, 0o666)
		files, content = files+1, content[:0]
		return err
	}
	for line := range lines {
		if total >= (files+1)*fileSize {
			if err := flush(); err != nil {
				return err
			}
		}
		content = append(append(content, line...), '\n')
		total += len(line) + 1
	}
	return flush()
}
