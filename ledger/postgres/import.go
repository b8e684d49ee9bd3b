package postgres

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/vouch"
)

// maxImportLine is far above the longest line that can be read, so that a
// damaged one is carried over too.
const maxImportLine = 256 << 20

var errHasBooks = errors.New("the database has books already")

// Import copies the files into an empty database, all or nothing: the two
// ledgers byte for byte, unreadable lines included, and each hold and memo as
// it stands. A missing file is empty, but files of which one is behind the others
// are refused. Stop whatever writes the files first.
//
// The files are not changed, but each journal is marked, and they can no longer
// be used. Nor can the database, until an import has succeeded. If this one surely
// failed, both are as they were before it.
func (db *DB) Import(ctx context.Context, from Files) (Moved, error) {
	interrupted := slices.ContainsFunc(from.Journals, journal.IsMoving)
	attempt, err := db.beginImport(ctx)
	if errors.Is(err, errHasBooks) {
		return Moved{}, db.refuseImport(ctx, from, interrupted)
	}
	if err != nil {
		return Moved{}, err
	}
	if !interrupted { // otherwise they were checked before they were marked
		err = vouch.CheckFiles(ctx, from.Ledger, from.UBILedger, from.Journals)
	}
	var moved Moved
	if err == nil {
		moved, err = db.copyFiles(ctx, from)
	}
	if err == nil {
		return moved, endMoves(from)
	}
	if !slices.ContainsFunc(from.Journals, journal.IsMoving) {
		err = errors.Join(err, db.abandonImport(ctx, attempt))
	}
	return moved, err
}

const selectHasBooks = `SELECT EXISTS (SELECT FROM wakepurse.ledger_lines) OR EXISTS (SELECT FROM wakepurse.ubi_lines) OR EXISTS (SELECT FROM wakepurse.records)`

// lockEmptyBooks keeps every other writer out, and fails if one has written.
func (t *tx) lockEmptyBooks(ctx context.Context) error {
	var hasBooks bool
	t.batch.Queue(`LOCK wakepurse.records, wakepurse.ubi_lines IN EXCLUSIVE MODE`)
	t.lock("ledger")
	t.batch.Queue(selectHasBooks).QueryRow(func(row pgx.Row) error { return row.Scan(&hasBooks) })
	if err := t.flush(ctx); err != nil || !hasBooks {
		return err
	}
	return errHasBooks
}

// beginImport stops the empty database, in a transaction of its own so that this
// outlasts an interruption.
func (db *DB) beginImport(ctx context.Context) (attempt int64, err error) {
	err = db.transact(ctx, func(t *tx) error {
		if err := t.lockEmptyBooks(ctx); err != nil {
			return err
		}
		t.batch.Queue(`INSERT INTO wakepurse.unfinished_imports DEFAULT VALUES RETURNING id`).QueryRow(func(row pgx.Row) error { return row.Scan(&attempt) })
		return nil
	})
	return attempt, err
}

func (db *DB) abandonImport(ctx context.Context, attempt int64) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTimeout)
	defer cancel()
	_, err := db.pool.Exec(ctx, `DELETE FROM wakepurse.unfinished_imports WHERE id = $1`, attempt)
	return wrap(err)
}

// refuseImport is the error of an import into a database that has books.
func (db *DB) refuseImport(ctx context.Context, from Files, interrupted bool) error {
	if !interrupted {
		return fmt.Errorf("%w, and an import would count them twice", errHasBooks)
	}
	if err := db.settleInterruptedImport(ctx, from); err != nil {
		return err
	}
	return fmt.Errorf("%w: an import of these files was interrupted after it had copied everything, so that import is complete", errHasBooks)
}

// copyFiles marks the journals and copies. If it surely failed, the marks are
// taken away.
func (db *DB) copyFiles(ctx context.Context, from Files) (moved Moved, err error) {
	var undo []func() error
	err = db.transact(ctx, func(t *tx) error {
		t.batch.Queue(`SET LOCAL idle_in_transaction_session_timeout = 0`)
		if err := t.lockEmptyBooks(ctx); err != nil {
			return err
		}
		for _, path := range from.Journals {
			unmark, err := journal.BeginMove(path)
			if err != nil {
				return err
			}
			undo = append(undo, unmark)
		}
		t.batch.Queue(`DELETE FROM wakepurse.unfinished_imports`)
		ledger, _, err := t.appender(ctx, "")
		if err != nil {
			return err
		}
		// The journals go first: reading one waits for whoever is settling in it.
		if err := t.importJournals(ctx, from); err != nil {
			return err
		}
		if err := t.importLines(ctx, from.Ledger, ledger.add); err != nil {
			return err
		}
		if err := t.importLines(ctx, from.UBILedger, t.addUBILines); err != nil {
			return err
		}
		t.batch.Queue(selectMoved).QueryRow(moved.scan)
		undo = nil // a commit that fails may have taken effect
		return nil
	})
	for _, unmark := range undo {
		err = errors.Join(err, unmark())
	}
	return moved, err
}

func endMoves(from Files) error {
	for _, path := range from.Journals {
		if err := journal.EndMove(path); err != nil {
			return fmt.Errorf("the books are imported, but the mark beside their journal still says that the import has not ended: %w", err)
		}
	}
	return nil
}

func (t *tx) importLines(ctx context.Context, path string, add func([][]byte) error) error {
	return eachBatch(path, func(lines [][]byte) error { return errors.Join(add(lines), t.flush(ctx)) })
}

// batchBytes ends a batch of long lines before it has a page of them.
const batchBytes = 4 << 20

// eachBatch visits the lines of a file, less their newlines, up to a page at a time.
func eachBatch(path string, visit func([][]byte) error) error {
	f, _, err := disk.OpenRegular(path)
	if f == nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(nil, maxImportLine)
	lines.Split(disk.SplitLines)
	var batch [][]byte
	size := 0
	for err == nil && lines.Scan() {
		batch = append(batch, bytes.Clone(bytes.TrimSuffix(lines.Bytes(), []byte("\n"))))
		size += len(lines.Bytes())
		if len(batch) == page || size > batchBytes {
			err = visit(batch)
			batch = nil
			size = 0
		}
	}
	if len(batch) > 0 {
		err = visit(batch)
	}
	if err := errors.Join(err, lines.Err()); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
