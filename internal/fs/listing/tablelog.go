package listing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/storage"
)

// ErrTableLog is the cause when a folder is a Delta, Hudi or Iceberg table.
var ErrTableLog = errors.New("its log says which files hold live rows, and marfil does not read that; " +
	"--ignore-table-log reads every file, with rows that were since changed or deleted")

func (l *Lister) refuseLog(ctx context.Context, dir string, entries []storage.Info) error {
	for _, entry := range entries {
		if !entry.Dir || l.IgnoreLogs {
			continue
		}
		kind := ""
		switch storage.Base(entry.Path) {
		case "_delta_log":
			kind = "a Delta"
		case ".hoodie":
			kind = "a Hudi"
		case "metadata":
			inside, err := l.FS.List(ctx, entry.Path)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(inside, func(file storage.Info) bool { return strings.Contains(storage.Base(file.Path), ".metadata.json") }) {
				kind = "an Iceberg"
			}
		}
		if kind != "" {
			return fmt.Errorf("%s is %s table: %w", dir, kind, ErrTableLog)
		}
	}
	return nil
}
