package database

import (
	"context"
	"database/sql"
)

// ReadOnly calls read in a transaction that sees one moment and can change nothing.
func (a *Address) ReadOnly(ctx context.Context, read func(*sql.Tx) error) error {
	conn, err := a.connect(ctx, readOnly)
	if err != nil {
		return err
	}
	defer conn.end()
	options := &sql.TxOptions{ReadOnly: true}
	if a.dialect != sqlite {
		options.Isolation = sql.LevelRepeatableRead
	}
	tx, err := conn.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	return read(tx)
}
