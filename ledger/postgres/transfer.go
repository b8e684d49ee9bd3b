package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/jackc/pgx/v5"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// Files names the books of one machine.
type Files struct {
	Ledger    string `json:"ledger"`
	UBILedger string `json:"ubi_ledger"`
	// Journals are spend journals. Export writes all to the first.
	Journals []string `json:"journals"`
}

// Moved counts what an import or export carried.
type Moved struct {
	LedgerLines int64 `json:"ledger_lines"`
	UBILines    int64 `json:"ubi_lines"`
	Records     int64 `json:"journal_records"` // holds and memos
}

const selectMoved = `SELECT (SELECT count(*) FROM wakepurse.ledger_lines), (SELECT count(*) FROM wakepurse.ubi_lines), (SELECT count(*) FROM wakepurse.records)`

func (m *Moved) scan(row pgx.Row) error { return row.Scan(&m.LedgerLines, &m.UBILines, &m.Records) }

func copyLines(ctx context.Context, w io.Writer, q querier, sql string) (err error) {
	readErr := eachRow(ctx, q, sql, func(row numbered) bool {
		_, err = w.Write(append(row.Line, '\n'))
		return err == nil
	})
	return errors.Join(readErr, err)
}

// Export writes one moment of the database to files that do not exist yet. The
// ledger comes last, so that an export that was cut short allows no spending.
func (db *DB) Export(ctx context.Context, to Files) (moved Moved, err error) {
	if len(to.Journals) == 0 {
		return moved, errors.New("an export needs a path for the journal")
	}
	files := [][2]string{{to.Journals[0], selectRecords("true")}, {to.UBILedger, selectUBILines}, {to.Ledger, selectLines}}
	for _, file := range files {
		if _, err := os.Lstat(file[0]); !errors.Is(err, os.ErrNotExist) {
			return moved, fmt.Errorf("%s is in the way, and is never overwritten", file[0])
		}
	}
	err = pgx.BeginTxFunc(ctx, db.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(snapshot pgx.Tx) error {
		if err := moved.scan(snapshot.QueryRow(ctx, selectMoved)); err != nil {
			return wrap(err)
		}
		for _, file := range files {
			if err := disk.Stream(file[0], 0o600, func(w io.Writer) error { return copyLines(ctx, w, snapshot, file[1]) }); err != nil {
				return err
			}
		}
		return nil
	})
	return moved, err
}
