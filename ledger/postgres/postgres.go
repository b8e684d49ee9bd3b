// Package postgres keeps a fleet's books in one PostgreSQL database: the
// ledger, the spend journal with its nonces and caps, the UBI ledger and the
// kill switch. Agents on several machines then share one budget.
//
// The rules are those of the files, and the same contract suites check them.
// Time is the database's, so a machine with a wrong clock cannot widen a window.
// Nothing is cached: if the database does not answer, the call fails, and the
// guard halts.
//
// # Connecting
//
// The first connection creates the schema "wakepurse"; a role that owns an existing
// one needs no right to create it. Migrating from schema 1 or 2 reads every line and
// hold once while other connections wait: about 16 s for 300,000 paid calls. Of a
// URL's several hosts, the first that is no standby is used. synchronous_commit = off
// is overridden, and a client that hangs loses its lock after 30 seconds. Where a URL
// could be misread, a failure to connect leaves out details that might quote the
// password. A machine's own kill switch file still stops that machine.
//
// # Moving books
//
// An import copies both ledgers byte for byte, every hold and memo of the ledger's
// journals and of the user's Solana wallets, and a kill switch that is on. It refuses
// a ledger that lacks lines which are in another of the same journal: append one to
// the other first.
//
// It first notes in the database that it has begun, and puts a file ending in .moving
// beside each journal, which it renames .moved once it has committed. In between, both
// the files and the database refuse all but a stop. Run again, it does the work if the
// database is empty, and otherwise reports success only if every line and hold is
// there; failing that, import into an empty database. To start with no books on a
// machine that has some, move its files away. A program that has files and calls Open
// itself makes that check with [DB.CanReplace].
package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/wakepurse/wakepurse/internal/running"
)

//go:embed migrations/*.sql
var migrations embed.FS

// schemaVersion is the number of the last migration.
const schemaVersion = 3

// runningTotalsVersion is the number of the migration that makes the tables of running totals.
const runningTotalsVersion = 3

const (
	connectTimeout = 5 * time.Second
	// callTimeout ends a call to a database that has gone silent.
	callTimeout = time.Minute
	// migrationTimeout is longer, since a migration may read all of the books.
	migrationTimeout = 30 * time.Minute
	// lockSpace keeps our advisory locks apart from other programs'.
	lockSpace = 0x77616b65
)

// DB is one database. It is safe for concurrent use.
type DB struct{ pool *pgxpool.Pool }

// Open connects, and brings the schema "wakepurse" up to date. It refuses a
// schema from a later release, and a standby, whose books may be behind. No
// error shows any part of the password.
func Open(ctx context.Context, url string) (*DB, error) {
	pool, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	db := &DB{pool}
	if err := db.migrate(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	return db, nil
}

// Close ends the connections.
func (db *DB) Close() { db.pool.Close() }

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("database: %w", err)
}

const selectVersion = `SELECT coalesce(max(version), 0) FROM wakepurse.migrations`

func (db *DB) migrate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, migrationTimeout)
	defer cancel()
	queryCtx, cancelQuery := context.WithTimeout(ctx, callTimeout)
	defer cancelQuery()
	var version int
	err := db.pool.QueryRow(queryCtx, selectVersion).Scan(&version)
	pgErr, answered := errors.AsType[*pgconn.PgError](err)
	isNew := answered && pgErr.Code == "42P01" // there is no such table
	if isNew || err == nil && version < schemaVersion {
		err = pgx.BeginFunc(ctx, db.pool, func(tx pgx.Tx) (err error) {
			version, err = applyMigrations(ctx, tx)
			return err
		})
	}
	if err == nil && version > schemaVersion {
		err = fmt.Errorf("its schema has version %d, and this wakepurse knows version %d; upgrade", version, schemaVersion)
	}
	return wrap(err)
}

// applyMigrations runs those that the schema lacks, and gives its version.
func applyMigrations(ctx context.Context, tx pgx.Tx) (version int, err error) {
	// Even with IF NOT EXISTS, creating a schema takes a right on the database,
	// which a role that was given the schema need not have.
	_, err = tx.Exec(ctx, fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d, 0);
		DO $$ BEGIN
			IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'wakepurse') THEN CREATE SCHEMA wakepurse; END IF;
		END $$;
		CREATE TABLE IF NOT EXISTS wakepurse.migrations (version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now())`, lockSpace))
	if err != nil {
		return 0, err
	}
	if err := tx.QueryRow(ctx, selectVersion).Scan(&version); err != nil {
		return 0, err
	}
	for ; version < schemaVersion; version++ {
		script, err := migrations.ReadFile(fmt.Sprintf("migrations/%03d.sql", version+1))
		if err != nil {
			return 0, err
		}
		if _, err := tx.Exec(ctx, fmt.Sprintf("%s; INSERT INTO wakepurse.migrations (version) VALUES (%d)", script, version+1)); err != nil {
			return 0, err
		}
		if version+1 == runningTotalsVersion {
			if err := countHistory(ctx, tx); err != nil {
				return 0, err
			}
		}
	}
	return version, nil
}

// tx is a transaction that sends its statements in batches, so that a lock is
// held for one round trip: the first batch begins, and the last commits.
type tx struct {
	conn  *pgx.Conn
	batch *pgx.Batch
	// totals are stored last, all at once, however many holds and lines added to them.
	totals running.Batch
}

// transact runs do, and commits whatever it left queued. An error of do's own
// is returned as it is.
func (db *DB) transact(ctx context.Context, do func(*tx) error) error {
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return wrap(err)
	}
	defer conn.Release() // which discards a connection that is still in a transaction
	t := &tx{conn: conn.Conn(), batch: &pgx.Batch{}}
	t.batch.Queue("BEGIN")
	if err := do(t); err != nil {
		_, _ = conn.Exec(ctx, "ROLLBACK")
		return err
	}
	queueTotals(t.batch, &t.totals)
	t.batch.Queue("COMMIT")
	return t.flush(ctx)
}

func (t *tx) flush(ctx context.Context) error {
	batch := t.batch
	t.batch = &pgx.Batch{}
	return wrap(t.conn.SendBatch(ctx, batch).Close())
}

// lock takes a named lock until the transaction ends. The statements after it
// see all that earlier holders committed. An account's lock comes before the
// ledger's, and that before the switch's.
func (t *tx) lock(name string) {
	t.batch.Queue(`SELECT pg_advisory_xact_lock(hashtextextended($1, $2))`, name, int64(lockSpace))
}

// requireBooks fails a statement while an import is unfinished.
const requireBooks = `wakepurse.require_books()`

// querier is a pool, a connection or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// page is how many rows are read at a time, so that no caller's loop holds a
// connection, and memory does not grow with the books.
const page = 2000

type numbered struct {
	Number int64
	Line   []byte
}

// eachRow visits the rows of a query that takes the last number seen and a limit.
func eachRow(ctx context.Context, q querier, sql string, visit func(numbered) bool) error {
	return eachRowAfter(ctx, q, sql, 0, visit)
}

func eachRowAfter(ctx context.Context, q querier, sql string, after int64, visit func(numbered) bool) error {
	for {
		pageCtx, cancel := context.WithTimeout(ctx, callTimeout)
		rows, _ := q.Query(pageCtx, sql, after, page) // CollectRows returns its error
		found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[numbered])
		cancel()
		for _, row := range found {
			if after = row.Number; !visit(row) {
				return nil
			}
		}
		if err != nil || len(found) < page {
			return wrap(err)
		}
	}
}
