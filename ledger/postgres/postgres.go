// Package postgres keeps a fleet's books in one PostgreSQL database: the
// ledger, the spend journal with its nonces and caps, the UBI ledger and the
// kill switch. Agents on several machines then share one budget.
//
// The rules are those of the files, and the same contract suites check them.
// Time is the database's, so a machine with a wrong clock cannot widen a window.
// Nothing is cached: if the database does not answer, the call fails, and the
// guard halts.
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
)

//go:embed migrations/*.sql
var migrations embed.FS

// schemaVersion is the number of the last migration.
const schemaVersion = 3

const (
	connectTimeout = 5 * time.Second
	// callTimeout ends a call to a database that has gone silent.
	callTimeout = time.Minute
	// lockSpace keeps our advisory locks apart from other programs'.
	lockSpace = 0x77616b65
)

// A commit must be on disk when it returns. A client that hangs, or whose
// network is cut, must not keep a wallet's lock.
const sessionSetup = `SELECT pg_is_in_recovery(),
	set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false),
	set_config('idle_in_transaction_session_timeout', '30s', false),
	set_config('default_transaction_isolation', 'read committed', false),
	set_config('plan_cache_mode', 'force_generic_plan', false)`

// DB is one database. It is safe for concurrent use.
type DB struct{ pool *pgxpool.Pool }

// Open connects, and brings the schema "wakepurse" up to date. It refuses a
// schema from a later release, and a standby, whose books may be behind.
func Open(ctx context.Context, url string) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("the database URL is not of the form postgres://user:password@host/name") // err quotes it
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		var standby bool
		if err := conn.QueryRow(ctx, sessionSetup).Scan(&standby, nil, nil, nil, nil); err != nil || !standby {
			return err
		}
		return errors.New("the server is a standby; connect to the primary")
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, wrap(err)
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
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var version int
	err := db.pool.QueryRow(ctx, selectVersion).Scan(&version)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == "42P01" || err == nil && version < schemaVersion {
		err = pgx.BeginFunc(ctx, db.pool, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d, 0);
				CREATE SCHEMA IF NOT EXISTS wakepurse;
				CREATE TABLE IF NOT EXISTS wakepurse.migrations (version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now())`, lockSpace))
			if err == nil {
				err = tx.QueryRow(ctx, selectVersion).Scan(&version)
			}
			for ; err == nil && version < schemaVersion; version++ {
				var script []byte
				if script, err = migrations.ReadFile(fmt.Sprintf("migrations/%03d.sql", version+1)); err == nil {
					_, err = tx.Exec(ctx, fmt.Sprintf("%s; INSERT INTO wakepurse.migrations (version) VALUES (%d)", script, version+1))
				}
			}
			return err
		})
	}
	if err == nil && version > schemaVersion {
		err = fmt.Errorf("its schema has version %d, and this wakepurse knows version %d; upgrade", version, schemaVersion)
	}
	return wrap(err)
}

// tx is a transaction that sends its statements in batches, so that a lock is
// held for one round trip: the first batch begins, and the last commits.
type tx struct {
	conn  *pgx.Conn
	batch *pgx.Batch
}

// transact runs do, and commits whatever it left queued. An error of do's own
// is returned as it is.
func (db *DB) transact(ctx context.Context, do func(*tx) error) error {
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return wrap(err)
	}
	defer conn.Release() // which discards a connection that is still in a transaction
	t := &tx{conn.Conn(), &pgx.Batch{}}
	t.batch.Queue("BEGIN")
	if err := do(t); err != nil {
		_, _ = conn.Exec(ctx, "ROLLBACK")
		return err
	}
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
	for after := int64(0); ; {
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
