package database

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
)

func attemptID(attempt string) int64 {
	sum := sha256.Sum256([]byte(attempt))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// Commit moves the rows of the given attempts into the target, in that order.
func (s *Stage) Commit(ctx context.Context, attempts []string) error {
	return s.target.wrap(s.commit(ctx, attempts))
}

func (s *Stage) commit(ctx context.Context, attempts []string) error {
	d := s.target.dialect
	conn, err := s.target.connect(ctx, mayCreate)
	if err != nil {
		return err
	}
	defer conn.end()
	stage, table := s.beside(s.Token), d.quoteTable(s.table)
	if d == sqlite {
		stage, table = "stage."+sqliteStage, "main."+table
		if _, err := conn.ExecContext(ctx, "ATTACH ? AS stage", s.Token); err != nil {
			return err
		}
	}
	// Another job may have made the table meanwhile.
	exists, err := d.exists(ctx, conn, s.table)
	if err != nil {
		return err
	}
	if exists || d != mysql {
		return s.fill(ctx, conn, table, !exists, stage, attempts)
	}
	// MySQL cannot undo CREATE TABLE, but RENAME is atomic.
	hidden := s.beside(s.Token + filling)
	if _, err := conn.ExecContext(ctx, s.createStatement(hidden, s.names)); err != nil {
		return err
	}
	if err := s.fill(ctx, conn, hidden, false, stage, attempts); err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "RENAME TABLE "+hidden+" TO "+table)
	return err
}

func (s *Stage) fill(ctx context.Context, conn *session, table string, create bool, stage string, attempts []string) error {
	d := s.target.dialect
	// Statements heed ctx, but a COMMIT that was cancelled would leave its outcome unknown.
	tx, err := conn.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := s.prepareTable(ctx, tx, table, create); err != nil {
		return err
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s)%s SELECT %s FROM %s WHERE attempt = %s ORDER BY n",
		table, d.quoteAll(s.names), d.givenKeys, strings.Join(stagingColumns(len(s.names)), ", "), stage, d.placeholder(1))
	for _, attempt := range attempts {
		if _, err := tx.ExecContext(ctx, insert, attemptID(attempt)); err != nil {
			return err
		}
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("commit, after which the table has all of the new rows or none: %w", err)
	}
	return nil
}

func (s *Stage) prepareTable(ctx context.Context, tx querier, table string, create bool) error {
	d, mode := s.target.dialect, s.target.Mode
	if create {
		_, err := tx.ExecContext(ctx, s.createStatement(table, s.names))
		return err
	}
	if mode == Append {
		return nil
	}
	// Two jobs must not both find the table empty. SQLite has one writer anyway.
	firstRow := "SELECT 1 FROM " + table + " LIMIT 1"
	switch d {
	case mysql:
		firstRow += " FOR UPDATE"
	case postgres:
		if _, err := tx.ExecContext(ctx, "LOCK TABLE "+table+" IN SHARE ROW EXCLUSIVE MODE"); err != nil {
			return err
		}
	}
	rows, err := list[int](ctx, tx, firstRow)
	switch {
	case err != nil || len(rows) == 0:
		return err
	case mode == Refuse:
		return ErrHasRows
	}
	if err := s.checkDependents(ctx, tx); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "DELETE FROM "+table)
	return err
}

// checkDependents refuses to replace rows whose deletion would reach into another table.
func (s *Stage) checkDependents(ctx context.Context, q querier) error {
	d := s.target.dialect
	if s.target.Mode != Replace {
		return nil
	}
	tables, err := list[string](ctx, q, d.dependents, d.locate(s.table)...)
	for _, table := range tables {
		rows, err := list[int](ctx, q, "SELECT 1 FROM "+table+" LIMIT 1")
		if err != nil {
			return fmt.Errorf("look at table %s, which refers to it: %w", table, err)
		}
		if len(rows) > 0 {
			return fmt.Errorf("replacing its rows would delete or change those of table %s, which refers to it with an ON DELETE action; "+
				"empty that table first, or append", table)
		}
	}
	return err
}
