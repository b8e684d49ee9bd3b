// Package sqlite keeps the skill_lift table in a local file. When Put returns,
// its trials are on disk, all or none. Several processes may share the file.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/internal/row"
)

// version is the file's user_version. A table made by another tool has 0.
const version = 1

// Store is a skilleval.Store.
type Store struct {
	db   *sql.DB
	path string
}

// Open opens the database at path, and creates it and its table if need be.
func Open(ctx context.Context, path string) (*Store, error) {
	if err := disk.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	s, found, err := open(ctx, path, "rwc")
	if err != nil || found == version {
		return s, err
	}
	err = s.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, fmt.Sprintf("%s; PRAGMA user_version = %d", strings.Join(row.Schema[:], ";"), version))
		return err
	})
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// OpenExisting is Open for a reader: it creates nothing, and a missing file is fs.ErrNotExist.
func OpenExisting(ctx context.Context, path string) (*Store, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	// Not "ro", which could not roll back what a crashed writer left.
	s, _, err := open(ctx, path, "rw")
	return s, err
}

func open(ctx context.Context, path, mode string) (s *Store, found int, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, 0, err
	}
	name := url.URL{Scheme: "file", Path: path, RawQuery: "mode=" + mode + "&_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=synchronous(extra)"}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, 0, err
	}
	db.SetMaxOpenConns(1)
	if err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found); err == nil && found > version {
		err = fmt.Errorf("it has format version %d, and this wakepurse reads version %d", found, version)
	}
	if err != nil {
		return nil, 0, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return &Store{db, path}, found, nil
}

// Close releases the file.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) write(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err == nil {
		defer func() { _ = tx.Rollback() }() // nothing to undo after a commit
		if err = do(tx); err == nil {
			err = tx.Commit()
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	return nil
}

// Put adds the trials whose run IDs are new.
func (s *Store) Put(ctx context.Context, trials []skilleval.Trial) (int, error) {
	batches, err := row.Batches(trials)
	if err != nil || len(batches) == 0 {
		return 0, err
	}
	added := 0
	err = s.write(ctx, func(tx *sql.Tx) error {
		for _, batch := range batches {
			result, err := tx.ExecContext(ctx, row.Insert(), batch)
			if err != nil {
				return err
			}
			n, err := result.RowsAffected()
			if err != nil {
				return err
			}
			added += int(n)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// Page gives up to 1,000 trials after the cursor.
func (s *Store) Page(ctx context.Context, after skilleval.Cursor) ([]skilleval.Trial, skilleval.Cursor, error) {
	page, last, err := s.page(ctx, after)
	if err != nil && !row.NoTable(err) {
		return nil, after, fmt.Errorf("%s: %w", s.path, err)
	}
	return page, last, nil
}

func (s *Store) page(ctx context.Context, at skilleval.Cursor) (page []skilleval.Trial, _ skilleval.Cursor, err error) {
	rows, err := s.db.QueryContext(ctx, row.Select(), strconv.FormatInt(at.Row, 10), at.RunID)
	if err != nil {
		return nil, at, err
	}
	defer rows.Close()
	var rowid int64
	var cells [row.Columns]sql.NullString
	targets := []any{&rowid}
	for i := range cells {
		targets = append(targets, &cells[i])
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, at, err
		}
		var text row.Text
		for i, cell := range cells {
			text[i] = cell.String
		}
		var t skilleval.Trial
		if t, at, err = text.Stored(rowid); err != nil {
			return nil, at, err
		}
		page = append(page, t)
	}
	return page, at, rows.Err()
}
