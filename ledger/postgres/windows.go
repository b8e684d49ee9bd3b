package postgres

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/running"
	"github.com/wakepurse/wakepurse/ledger"
)

// sumSince is the SQL for a scope's amounts that are dated start or later, or
// undated. Its arguments are SQL too.
func sumSince(owner, scope, start string) string {
	return fmt.Sprintf(`(coalesce((SELECT total FROM wakepurse.scope_totals WHERE owner = %[1]s AND scope = %[2]s), 0)
		- coalesce((SELECT total FROM wakepurse.running_totals WHERE owner = %[1]s AND scope = %[2]s AND at < %[3]s ORDER BY at DESC LIMIT 1), 0))`,
		owner, scope, start)
}

// ledgerLoss is ledgerline.Loss in SQL, for the wallet $1 and its scopes of losses $2 and gains $3.
func ledgerLoss(start, now string) string {
	return sumSince("$1", "$2", start) + " - " + sumSince("$1", "$3", start) + " + " + sumSince("$1", "$3", now+" + interval '1 microsecond'")
}

// windowStart is the start of the window $4, in a statement that has a table "clock".
const windowStart = `clock.now - $4::interval`

var (
	selectLedgerLoss = `SELECT (` + ledgerLoss("$4::timestamptz", "$5::timestamptz") + `)::text WHERE ` + requireBooks
	// selectLoss adds the scope $6 of the account $5. It is one statement, so that a
	// cost on its way from a hold to the ledger is seen in one of them.
	selectLoss = `WITH clock AS (SELECT clock_timestamp() AS now)
		SELECT (` + ledgerLoss(windowStart, "clock.now") + ` + ` + sumSince("$5", "$6", windowStart) + `)::text FROM clock`
	// selectSums reads the scopes $2 of the account $1, for the window $3.
	selectSums = `SELECT ARRAY(SELECT ` + sumSince("$1", "wanted", "(SELECT clock_timestamp() - $3::interval)") + `::text
		FROM unnest($2::text[]) WITH ORDINALITY AS scopes (wanted, n) ORDER BY n)`
)

// Loss implements [ledger.LossCounter].
func (b books) Loss(ctx context.Context, wallet string, start, now time.Time) (loss decimal.Decimal, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	losses, gains := ledgerline.Losses(wallet), ledgerline.Gains(wallet)
	err = b.pool.QueryRow(ctx, selectLedgerLoss, losses.Owner, losses.Name, gains.Name, start, now).Scan(&loss)
	return loss, wrap(err)
}

// queueLimits queues the reading of what q asks for the caps of payees and sources,
// and for the loss limit.
func queueLimits(batch *pgx.Batch, q spend.Query, v *spend.View) {
	scopes := journal.ScopesOf(q.Account)
	if q.SourceInWindow {
		source := scopes.Source(ledger.SourceKey(q.Source))
		queueSums(batch, q, []running.Scope{source}, func(_ int, sum decimal.Decimal) { v.Standing.SourceInWindow = decimal.NewNullDecimal(sum) })
	}
	if len(q.Payees) > 0 {
		var payees []running.Scope
		for _, payee := range q.Payees {
			payees = append(payees, scopes.Payee(payee))
		}
		v.Payees = map[string]decimal.Decimal{}
		queueSums(batch, q, payees, func(i int, sum decimal.Decimal) { v.Payees[q.Payees[i]] = sum })
	}
	if q.Loss && !q.Unbooked {
		losses, gains, holds := ledgerline.Losses(q.Account.Wallet), ledgerline.Gains(q.Account.Wallet), scopes.Loss()
		batch.Queue(selectLoss, losses.Owner, losses.Name, gains.Name, q.Window, holds.Owner, holds.Name).
			QueryRow(func(row pgx.Row) error { return row.Scan(&v.Standing.Loss) })
	}
}

// queueSums queues the reading of some scopes of q's account, within its window.
func queueSums(batch *pgx.Batch, q spend.Query, scopes []running.Scope, found func(i int, sum decimal.Decimal)) {
	var names []string
	for _, scope := range scopes {
		names = append(names, storedName(scope))
	}
	batch.Queue(selectSums, accountKey(q.Account), names, q.Window).QueryRow(func(row pgx.Row) error {
		var sums []decimal.Decimal
		if err := row.Scan(&sums); err != nil {
			return err
		}
		for i, sum := range sums {
			found(i, sum)
		}
		return nil
	})
}

// storedName is a scope's name in a form that a text column and its index can hold.
func storedName(scope running.Scope) string { return ledgerline.Short(scope.Name) }

const (
	addScopeTotals = `INSERT INTO wakepurse.scope_totals AS t
		SELECT owner, scope, amount::numeric FROM unnest($1::text[], $2::text[], $3::text[]) AS new (owner, scope, amount)
		ON CONFLICT (owner, scope) DO UPDATE SET total = t.total + excluded.total`
	// addDated adds the amounts $5 at the moments $4, and sums up again from the
	// earliest of them, $3. Ordinarily that is after every row. The upper bound tells
	// the planner to expect few rows: without it, it expects a third of them.
	addDated = `INSERT INTO wakepurse.running_totals
		SELECT $1, $2, at, sum(amount), sum(sum(amount)) OVER (ORDER BY at)
			+ coalesce((SELECT total FROM wakepurse.running_totals WHERE owner = $1 AND scope = $2 AND at < $3 ORDER BY at DESC LIMIT 1), 0)
		FROM (SELECT at, amount FROM wakepurse.running_totals WHERE owner = $1 AND scope = $2 AND at BETWEEN $3 AND 'infinity'
			UNION ALL SELECT at, amount::numeric FROM unnest($4::timestamptz[], $5::text[]) AS new (at, amount)) AS amounts
		GROUP BY at
		ON CONFLICT (owner, scope, at) DO UPDATE SET amount = excluded.amount, total = excluded.total`
)

// queueTotals queues the storing of totals. The caller has the lock of each owner:
// the account's, or the ledger's.
func queueTotals(batch *pgx.Batch, totals *running.Batch) {
	var owners, names, amounts []string
	for scope, change := range totals.Changes() {
		if !change.Total.IsZero() {
			owners = append(owners, scope.Owner)
			names = append(names, storedName(scope))
			amounts = append(amounts, change.Total.String())
		}
		if len(change.Dated) > 0 {
			queueDated(batch, scope, change.Dated)
		}
	}
	if len(owners) > 0 {
		batch.Queue(addScopeTotals, owners, names, amounts)
	}
}

func queueDated(batch *pgx.Batch, scope running.Scope, dated []running.Dated) {
	moments := make([]time.Time, len(dated))
	amounts := make([]string, len(dated))
	for i, d := range dated {
		moments[i] = d.At
		amounts[i] = d.Amount.String()
	}
	earliest := slices.MinFunc(moments, time.Time.Compare)
	batch.Queue(addDated, scope.Owner, storedName(scope), earliest, moments, amounts)
}

// countHistory fills the tables of running totals from books that had none.
func countHistory(ctx context.Context, tx pgx.Tx) error {
	var totals running.Batch
	var reader ledgerline.Reader
	err := eachRow(ctx, tx, selectLines, func(row numbered) bool {
		reader.CountLoss(&totals, row.Line)
		return true
	})
	if err != nil {
		return err
	}
	for h, err := range eachHold(ctx, tx, "NOT is_memo") {
		if err != nil {
			return err
		}
		journal.ScopesOf(h.Account).Count(&totals, spend.Usage{}, h.Usage(), h.ClosedAt)
	}
	batch := &pgx.Batch{}
	queueTotals(batch, &totals)
	return tx.SendBatch(ctx, batch).Close()
}
