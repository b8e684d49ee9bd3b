package postgres

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// Journal is the spend journal. It obeys the database's kill switch, and also
// local, this machine's own, unless that is nil.
func (db *DB) Journal(local guard.Switch) spend.Store { return holds{db, local} }

type holds struct {
	*DB
	local guard.Switch
}

// KeptWith reports whether the other books are in this database too. Then none
// can be lost or restored without the others.
func (h holds) KeptWith(store ledger.Store, log payout.Log) bool {
	return store == h.Ledger() && (log == nil || log == h.UBILog())
}

func accountKey(a chain.Account) string { return string(journal.ScopesOf(a)) }

// selectView is one statement, and so one snapshot. It reads the wallet $1 and
// source $2 of the ledger, and the account $3 with its scope $7.
var selectView = `SELECT clock_timestamp(), ` + summaryColumns + `, ` + switchColumn + `,
	coalesce(u.held, 0)::text, coalesce(u.paid, 0)::text, coalesce(u.next_nonce, 0)::text, coalesce(u.attempts, 0),
	` + sumSince("$3", "$7", "(SELECT clock_timestamp() - $4::interval)") + `::text,
	coalesce((SELECT held FROM wakepurse.usage WHERE account = $3 AND source = $2), 0)::text,
	ARRAY(SELECT (SELECT line FROM wakepurse.records WHERE account = $3 AND is_memo = (n > $6) AND key = wanted)
		FROM unnest($5::text[]) WITH ORDINALITY AS keys (wanted, n))
	%s
	FROM (VALUES (1)) AS one LEFT JOIN wakepurse.usage AS u ON u.account = $3 AND u.source = ''
	WHERE ` + requireBooks

var viewSQL = map[bool]string{
	false: fmt.Sprintf(selectView, ""),
	true:  fmt.Sprintf(selectView, `|| ARRAY(SELECT line FROM wakepurse.records WHERE account = $3 AND unfinished)`),
}

// queueView queues the reading of q, which fills v when the batch is sent.
func (h holds) queueView(ctx context.Context, batch *pgx.Batch, q spend.Query, v *spend.View) {
	*v = spend.View{Holds: map[string]spend.Hold{}, Memos: map[string]spend.Memo{}, Standing: guard.Standing{Wallet: q.Account.Wallet}}
	s := &v.Standing
	if q.Standing && h.local != nil {
		s.Switch, v.StandingErr = h.local.Read(ctx)
	}
	scope := ledgerline.ScopeOf(q.Account.Wallet, q.Source)
	keys := append(append([]string{}, q.Keys...), q.Memos...)
	all := journal.ScopesOf(q.Account).All()
	batch.Queue(viewSQL[q.Unfinished], scope.Wallet, scope.Source, all.Owner, q.Window, keys, len(q.Keys), all.Name).QueryRow(func(row pgx.Row) error {
		var books summaryRow
		var note *[]byte
		var nonce string
		var lines [][]byte
		err := row.Scan(&v.Now, &books.wallet, &books.source, &books.faults, &note, &s.Held, &s.Paid, &nonce, &v.Attempts, &s.InWindow, &s.SourceHeld, &lines)
		if err != nil {
			return err
		}
		if v.Now = v.Now.UTC(); note != nil {
			s.Switch = switchState(note)
		}
		for _, line := range lines {
			r, err := journal.Decode(line)
			if err != nil {
				return err
			} else if r.Hold != nil {
				v.Holds[r.Hold.Key] = *r.Hold
			} else if r.Memo != nil {
				v.Memos[r.Memo.Key] = r.Memo.Memo
			}
		}
		if v.NextNonce, err = strconv.ParseUint(nonce, 10, 64); err == nil {
			s.Books, err = books.summary(scope)
		}
		return err
	})
	if q.Standing {
		queueLimits(batch, q, v)
	}
}

func (h holds) Read(ctx context.Context, q spend.Query) (v spend.View, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	batch := &pgx.Batch{}
	h.queueView(ctx, batch, q, &v)
	err = h.pool.SendBatch(ctx, batch).Close()
	return v, wrap(err)
}

func (h holds) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return h.transact(ctx, func(t *tx) error {
		var v spend.View
		t.lock(accountKey(q.Account))
		h.queueView(ctx, t.batch, q, &v)
		if err := t.flush(ctx); err != nil {
			return err
		}
		change, err := decide(v)
		if err != nil {
			return err
		}
		records, err := journal.Records(q.Account, v, change)
		for i := 0; i < len(records) && err == nil; i++ {
			var before spend.Hold
			if hold := records[i].Hold; hold != nil {
				before = v.Holds[hold.Key]
			}
			err = t.put(records[i], before)
		}
		if change.Cost != nil && err == nil {
			_, _, err = t.appendEntry(ctx, *change.Cost, change.Cost.ID())
		}
		if change.Stop != "" && err == nil {
			err = t.stop(ctx, change.Stop)
		}
		return err
	})
}

const (
	insertRecord = `INSERT INTO wakepurse.records (account, is_memo, key, unfinished, line) VALUES ($1, $2, $3, $4, $5)`
	upsertRecord = insertRecord + ` ON CONFLICT (account, is_memo, key) DO UPDATE SET unfinished = $4, line = $5`
	addUsage     = `INSERT INTO wakepurse.usage AS u (account, source, held, paid, next_nonce, attempts)
		VALUES ($1, $2, $3::text::numeric, $4::text::numeric, $5::text::numeric, $6)
		ON CONFLICT (account, source) DO UPDATE SET held = u.held + excluded.held, paid = u.paid + excluded.paid,
		next_nonce = greatest(u.next_nonce, excluded.next_nonce), attempts = u.attempts + excluded.attempts`
)

// put queues a record. A hold takes the place of before, which is the zero Hold
// if it is new; an insert then fails rather than count a key twice.
func (t *tx) put(r journal.Record, before spend.Hold) error {
	line, err := journal.Encode(nil, r)
	if line = bytes.TrimSuffix(line, []byte("\n")); err != nil {
		return err
	}
	if m := r.Memo; m != nil {
		t.batch.Queue(upsertRecord, accountKey(m.Account), true, m.Key, m.Open, line)
		return nil
	}
	h, account, sql := r.Hold, accountKey(r.Hold.Account), upsertRecord
	if before.Key == "" {
		sql = insertRecord
	}
	t.batch.Queue(sql, account, false, h.Key, !h.Final, line)

	was, is := before.Usage(), h.Usage()
	held := is.Held.Sub(was.Held).String()
	t.batch.Queue(addUsage, account, "", held, is.Paid.Sub(was.Paid).String(), strconv.FormatUint(is.NextNonce, 10), is.Attempts-was.Attempts)
	if source := ledgerline.ScopeOf("", h.Source).Source; source != "" {
		t.batch.Queue(addUsage, account, source, held, "0", "0", 0)
	}
	journal.ScopesOf(h.Account).Count(&t.totals, was, is, h.ClosedAt)
	return nil
}

func selectRecords(where string) string {
	return `SELECT position, line FROM wakepurse.records WHERE position > $1 AND ` + where + ` ORDER BY position LIMIT $2`
}

func (h holds) Holds(ctx context.Context, all bool) iter.Seq2[spend.Hold, error] {
	if all {
		return eachHold(ctx, h.pool, "NOT is_memo")
	}
	return eachHold(ctx, h.pool, "NOT is_memo AND unfinished")
}

func eachHold(ctx context.Context, q querier, where string) iter.Seq2[spend.Hold, error] {
	return func(yield func(spend.Hold, error) bool) {
		err := eachRow(ctx, q, selectRecords(where), func(row numbered) bool {
			r, err := journal.Decode(row.Line)
			if err != nil || r.Hold == nil {
				yield(spend.Hold{}, fmt.Errorf("database: record %d is damaged: %w", row.Number, err))
				return false
			}
			return yield(*r.Hold, nil)
		})
		if err != nil {
			yield(spend.Hold{}, err)
		}
	}
}
