package postgres

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

// recordRows is records as the columns of their table.
type recordRows struct {
	accounts, keys     []string
	isMemo, unfinished []bool
	lines              [][]byte
	bytes              int
}

func (rows *recordRows) add(r journal.Record) error {
	line, err := journal.Encode(nil, r)
	if err != nil {
		return err
	}
	if m := r.Memo; m != nil {
		rows.accounts = append(rows.accounts, accountKey(m.Account))
		rows.keys = append(rows.keys, m.Key)
		rows.unfinished = append(rows.unfinished, m.Open)
	} else {
		rows.accounts = append(rows.accounts, accountKey(r.Hold.Account))
		rows.keys = append(rows.keys, r.Hold.Key)
		rows.unfinished = append(rows.unfinished, !r.Hold.Final)
	}
	rows.isMemo = append(rows.isMemo, r.Memo != nil)
	rows.lines = append(rows.lines, bytes.TrimSuffix(line, []byte("\n")))
	rows.bytes += len(line)
	return nil
}

// eachRecordBatch visits each hold and memo of the journals as it stands, up to a
// page at a time. No batch has records of two journals.
func eachRecordBatch(ctx context.Context, from Files, visit func([]journal.Record) error) error {
	for _, path := range from.Journals {
		file := &journal.Store{Log: &journal.DiskLog{Path: path, Moving: true}, Ledger: jsonl.New(from.Ledger), Now: time.Now}
		var batch []journal.Record
		for r, err := range file.Records(ctx, true) {
			if err == nil {
				r, err = asItStands(ctx, file, r)
			}
			if err == nil && len(batch) == page {
				err = visit(batch)
				batch = nil
			}
			if err != nil {
				return err
			}
			batch = append(batch, r)
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
	return nil
}

// asItStands settles an open call or purchase if a crash left its cost in the ledger.
func asItStands(ctx context.Context, file *journal.Store, r journal.Record) (journal.Record, error) {
	if lost, _ := r.Loss(); lost != "" {
		return r, journal.Lost(lost)
	}
	if r.Hold == nil || !r.Hold.Kind.InLedger() || !r.Hold.Open() {
		return r, nil
	}
	v, err := file.Read(ctx, spend.Query{Account: r.Hold.Account, Keys: []string{r.Hold.Key}})
	return journal.Record{Hold: new(v.Holds[r.Hold.Key])}, err
}

// importJournals adds the holds up here, and stores each total once. Within one
// transaction, each update of a row would cost more than the one before.
func (t *tx) importJournals(ctx context.Context, from Files) error {
	usage := importedUsage{}
	err := eachRecordBatch(ctx, from, func(records []journal.Record) error {
		var rows recordRows
		for _, r := range records {
			if r.Hold != nil {
				usage.add(*r.Hold)
				journal.ScopesOf(r.Hold.Account).Count(&t.totals, spend.Usage{}, r.Hold.Usage(), r.Hold.ClosedAt)
			}
			if err := rows.add(r); err != nil {
				return err
			}
			if rows.bytes > batchBytes {
				t.insertRecords(rows)
				rows = recordRows{}
			}
		}
		t.insertRecords(rows)
		return t.flush(ctx)
	})
	if err != nil {
		return err
	}
	usage.queue(t)
	return t.flush(ctx)
}

// insertRecords lets a memo replace another journal's, and never a hold.
func (t *tx) insertRecords(rows recordRows) {
	t.batch.Queue(`INSERT INTO wakepurse.records (account, is_memo, key, unfinished, line)
		SELECT account, is_memo, key, unfinished, line
		FROM unnest($1::text[], $2::boolean[], $3::text[], $4::boolean[], $5::bytea[]) WITH ORDINALITY AS new (account, is_memo, key, unfinished, line, n) ORDER BY n
		ON CONFLICT (account, is_memo, key) DO UPDATE SET unfinished = excluded.unfinished, line = excluded.line WHERE excluded.is_memo`,
		rows.accounts, rows.isMemo, rows.keys, rows.unfinished, rows.lines,
	).Exec(func(stored pgconn.CommandTag) error {
		if stored.RowsAffected() != int64(len(rows.keys)) {
			return errors.New("two of the journals have a hold of the same key, which would count twice")
		}
		return nil
	})
}

// importedUsage is what the holds of an import add up to, as rows of the table usage.
type importedUsage map[usageKey]spend.Usage

type usageKey struct{ account, source string }

func (usage importedUsage) add(h spend.Hold) {
	account, is := accountKey(h.Account), h.Usage()
	was := usage[usageKey{account, ""}]
	usage[usageKey{account, ""}] = spend.Usage{
		Held: was.Held.Add(is.Held), Paid: was.Paid.Add(is.Paid),
		NextNonce: max(was.NextNonce, is.NextNonce), Attempts: was.Attempts + is.Attempts,
	}
	if source := ledgerline.ScopeOf("", h.Source).Source; source != "" {
		key := usageKey{account, source}
		usage[key] = spend.Usage{Held: usage[key].Held.Add(is.Held)}
	}
}

func (usage importedUsage) queue(t *tx) {
	for key, u := range usage {
		t.batch.Queue(addUsage, key.account, key.source, u.Held.String(), u.Paid.String(), strconv.FormatUint(u.NextNonce, 10), u.Attempts)
	}
}
