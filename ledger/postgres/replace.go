package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/journal"
)

// notImportedError means that the database lacks books that this machine has.
type notImportedError struct{ problem, remedy string }

func (e notImportedError) Error() string { return e.problem + "; " + e.remedy }

// Verdict is what guard.Failed makes of e.
func (e notImportedError) Verdict() guard.Verdict {
	return guard.Verdict{Reason: guard.BooksBehind, Detail: e.problem, Remedy: e.remedy}
}

// CanReplace fails if the database must not be used in place of this machine's
// files: if it is empty and they are not, or if their import was interrupted and
// it does not have them. It would then pay again what they show as paid.
func (db *DB) CanReplace(ctx context.Context, files Files) error {
	paths := slices.Concat([]string{files.Ledger}, files.Journals, []string{files.UBILedger})
	first := slices.IndexFunc(paths, hasContent)
	if first < 0 {
		return nil
	}
	queryCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var hasBooks bool
	if err := db.pool.QueryRow(queryCtx, selectHasBooks).Scan(&hasBooks); err != nil {
		return wrap(err)
	}
	interrupted := slices.ContainsFunc(files.Journals, journal.IsMoving)
	problem := "the database is empty, and this machine has books in " + paths[first]
	switch {
	case hasBooks && interrupted:
		return db.settleInterruptedImport(ctx, files)
	case hasBooks:
		return nil
	case slices.ContainsFunc(files.Journals, journal.IsMoved):
		return notImportedError{problem + " that were imported before", "use the database that they went to, or its latest backup"}
	}
	return notImportedError{problem, "run `wakepurse ledger import`, or move the files away to start with no books"}
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

var errNotCopied = errors.New("the database does not have it")

// settleInterruptedImport ends the marks of an import that was interrupted, if
// the database has every line and every record of the files.
func (db *DB) settleInterruptedImport(ctx context.Context, files Files) error {
	err := db.hasLines(ctx, files.Ledger, "ledger_lines")
	if err == nil {
		err = db.hasLines(ctx, files.UBILedger, "ubi_lines")
	}
	if err == nil {
		err = eachRecordBatch(ctx, files, func(records []journal.Record) error { return db.hasRecords(ctx, records) })
	}
	switch {
	case errors.Is(err, errNotCopied):
		return notImportedError{
			fmt.Sprintf("%v, and they are not this machine's, whose import was interrupted and copied nothing here (%v)", errHasBooks, err),
			"run `wakepurse ledger import` on an empty database, and look up what was paid from this one meanwhile",
		}
	case err != nil && !errors.Is(err, journal.ErrMoved): // one mark that has ended proves the commit
		return err
	}
	return endMoves(files)
}

// hasLines fails unless the table begins with the lines of the file.
func (db *DB) hasLines(ctx context.Context, path, table string) error {
	var after int64
	return eachBatch(path, func(lines [][]byte) error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		var same bool
		err := db.pool.QueryRow(ctx, `SELECT coalesce(array_agg(line ORDER BY number) = $3::bytea[], false), coalesce(max(number), 0)
			FROM (SELECT number, line FROM wakepurse.`+table+` WHERE number > $1 ORDER BY number LIMIT $2) AS stored`, after, len(lines), lines).Scan(&same, &after)
		if err == nil && !same {
			return errNotCopied
		}
		return wrap(err)
	})
}

// hasRecords goes by keys, since the records may have moved on.
func (db *DB) hasRecords(ctx context.Context, records []journal.Record) error {
	var rows recordRows
	for _, r := range records {
		if err := rows.add(r); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var found int
	err := db.pool.QueryRow(ctx, `SELECT count(*) FROM unnest($1::text[], $2::boolean[], $3::text[]) AS wanted (account, is_memo, key)
		JOIN wakepurse.records USING (account, is_memo, key)`, rows.accounts, rows.isMemo, rows.keys).Scan(&found)
	if err == nil && found != len(records) {
		return fmt.Errorf("a record of the journal: %w", errNotCopied)
	}
	return wrap(err)
}
