package postgres

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

// maxImportLine is far above the longest line that can be read, so that a
// damaged one is carried over too.
const maxImportLine = 256 << 20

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

// Import copies the files into an empty database, all or nothing: the two
// ledgers byte for byte, unreadable lines included, and each hold and memo as
// it stands. A missing file is empty. Stop whatever writes the files first.
//
// The files are not changed, but each journal is marked, and nothing can be
// spent from it any more. If the import surely failed, the marks are taken away.
func (db *DB) Import(ctx context.Context, from Files) (moved Moved, err error) {
	var undo []func() error
	err = db.transact(ctx, func(t *tx) error {
		t.batch.Queue(`SET LOCAL idle_in_transaction_session_timeout = 0`)
		t.batch.Queue(`LOCK wakepurse.records, wakepurse.ubi_lines IN EXCLUSIVE MODE`)
		ledger, _, err := t.appender(ctx, "")
		if err == nil {
			err = wrap(moved.scan(t.conn.QueryRow(ctx, selectMoved)))
		}
		if err != nil {
			return err
		}
		if moved != (Moved{}) && slices.ContainsFunc(from.Journals, journal.IsMoving) {
			return errors.New("the database has books already; an import of these files was interrupted, so unless another machine wrote them, that import is complete")
		} else if moved != (Moved{}) {
			return errors.New("the database has books already, and an import would count them twice")
		}
		for _, path := range from.Journals {
			unmark, err := journal.BeginMove(path)
			if err != nil {
				return err
			}
			undo = append(undo, unmark)
		}
		// The journals go first: reading one waits for whoever is settling in it.
		for _, path := range from.Journals {
			if err := t.importJournal(ctx, path, from.Ledger); err != nil {
				return err
			}
		}
		if err := errors.Join(t.importLines(ctx, from.Ledger, ledger.add), t.importLines(ctx, from.UBILedger, t.addUBILines)); err != nil {
			return err
		}
		t.batch.Queue(selectMoved).QueryRow(moved.scan)
		undo = nil // a commit that fails may have taken effect
		return nil
	})
	for _, unmark := range undo {
		err = errors.Join(err, unmark())
	}
	for i := 0; i < len(from.Journals) && err == nil; i++ {
		if err = journal.EndMove(from.Journals[i]); err != nil {
			err = fmt.Errorf("the books are imported, but the mark beside their journal still says that the import has not ended: %w", err)
		}
	}
	return moved, err
}

func (t *tx) importLines(ctx context.Context, path string, add func([][]byte) error) error {
	f, _, err := disk.OpenRegular(path)
	if f == nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(nil, maxImportLine)
	lines.Split(disk.SplitLines)
	var batch [][]byte
	for size, more := 0, true; more; {
		if more = lines.Scan(); more {
			batch, size = append(batch, bytes.Clone(bytes.TrimSuffix(lines.Bytes(), []byte("\n")))), size+len(lines.Bytes())
		}
		if len(batch) > 0 && (!more || len(batch) == page || size > 4<<20) {
			if err := errors.Join(add(batch), t.flush(ctx)); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			batch, size = nil, 0
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (t *tx) importJournal(ctx context.Context, path, ledgerPath string) error {
	file := &journal.Store{Log: &journal.DiskLog{Path: path, Moving: true}, Ledger: jsonl.New(ledgerPath), Now: time.Now}
	for r, err := range file.Records(ctx, true) {
		if h := r.Hold; err == nil && h != nil && h.Kind == spend.Call && h.Open() {
			// Asking for it by key settles it, if a crash left its cost in the ledger.
			var v spend.View
			v, err = file.Read(ctx, spend.Query{Account: h.Account, Keys: []string{h.Key}})
			*h = v.Holds[h.Key]
		}
		if err == nil {
			err = t.put(r, spend.Hold{})
		}
		if err == nil && t.batch.Len() >= page {
			err = t.flush(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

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
