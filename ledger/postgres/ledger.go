package postgres

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
)

// Ledger is the earn ledger.
func (db *DB) Ledger() ledger.Store { return books{db} }

type books struct{ *DB }

const (
	selectByID   = `SELECT line FROM wakepurse.ledger_lines WHERE id = $1 ORDER BY number LIMIT 1`
	selectEach   = `SELECT ARRAY(SELECT line FROM wakepurse.ledger_lines WHERE id = $1 ORDER BY number)`
	selectLines  = `SELECT number, line FROM wakepurse.ledger_lines WHERE number > $1 ORDER BY number LIMIT $2`
	selectFaults = `SELECT ARRAY(SELECT fault FROM wakepurse.ledger_faults ORDER BY line)`
	// summaryColumns reads the wallet $1 and its source $2.
	summaryColumns = `
		coalesce((SELECT net FROM wakepurse.ledger_totals WHERE wallet = $1 AND source = ''), 0)::text,
		coalesce((SELECT net FROM wakepurse.ledger_totals WHERE wallet = $1 AND source = $2), 0)::text,
		ARRAY(SELECT fault FROM wakepurse.ledger_faults WHERE wallet IN ('', $1) ORDER BY line)`
)

// summaryRow is where summaryColumns go.
type summaryRow struct {
	wallet, source decimal.Decimal
	faults         [][]byte
}

func (r *summaryRow) summary(scope ledgerline.Scope) (ledger.Summary, error) {
	faults, err := decodeFaults(r.faults)
	return ledgerline.Summarize(scope, r.wallet, r.source, faults), err
}

func decodeFaults(rows [][]byte) ([]ledger.Fault, error) {
	faults := make([]ledger.Fault, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row, &faults[i]); err != nil {
			return nil, wrap(err)
		}
	}
	return faults, nil
}

// appender adds lines under the ledger's lock. The tally of the files does the
// counting, started from the open faults, and only its changes are stored.
type appender struct {
	*tx
	tally  *ledgerline.Tally
	reader ledgerline.Reader
}

// appender locks the ledger, and also looks up the line with the given ID.
func (t *tx) appender(ctx context.Context, id string) (a *appender, prior []byte, err error) {
	a = &appender{tx: t, tally: ledgerline.NewTally(nil)}
	var faults [][]byte
	t.lock("ledger")
	t.batch.Queue(`SELECT (SELECT coalesce(max(number), 0) FROM wakepurse.ledger_lines), (`+selectByID+`), (`+selectFaults+`) WHERE `+requireBooks, ledgerline.Short(id)).
		QueryRow(func(row pgx.Row) error { return row.Scan(&a.tally.Lines, &prior, &faults) })
	if err := t.flush(ctx); err != nil {
		return nil, nil, err
	}
	a.tally.Faults, err = decodeFaults(faults)
	return a, prior, err
}

// add queues some lines, at most a page of them.
func (a *appender) add(lines [][]byte) error {
	before := a.tally
	a.tally = ledgerline.NewTally(nil)
	a.tally.Lines, a.tally.Faults = before.Lines, slices.Clone(before.Faults)
	part, ids := a.tally.NewPart(), make([]string, len(lines))
	for i, line := range lines {
		if err := part.Add(line); err != nil {
			return err
		}
		ids[i] = ledgerline.Short(a.reader.ID(line))
		a.reader.CountLoss(&a.totals, line)
	}
	if err := a.tally.Merge(part); err != nil {
		return err
	}
	a.batch.Queue(`INSERT INTO wakepurse.ledger_lines (number, id, line)
		SELECT $1 + n, nullif(id, ''), line FROM unnest($2::text[], $3::bytea[]) WITH ORDINALITY AS new (id, line, n)`, before.Lines, ids, lines)
	for scope, net := range a.tally.Nets() {
		a.batch.Queue(`INSERT INTO wakepurse.ledger_totals AS t VALUES ($1, $2, $3::text::numeric)
			ON CONFLICT (wallet, source) DO UPDATE SET net = t.net + excluded.net`, scope.Wallet, scope.Source, net.String())
	}
	open := map[int64]bool{}
	for _, f := range a.tally.Faults {
		if open[f.Line] = true; f.Line > before.Lines {
			row, err := json.Marshal(f, jsontext.AllowInvalidUTF8(true))
			if err != nil {
				return err
			}
			a.batch.Queue(`INSERT INTO wakepurse.ledger_faults VALUES ($1, $2, $3)`, f.Line, f.Wallet, row)
		}
	}
	for _, f := range before.Faults {
		if !open[f.Line] {
			a.batch.Queue(`DELETE FROM wakepurse.ledger_faults WHERE line = $1`, f.Line)
		}
	}
	return nil
}

func parse(line []byte) ledger.Entry {
	parsed, _ := new(ledgerline.Reader).Parse(0, line)
	return parsed.Entry
}

// incomeLine is the first line with the given ID that earns something, or nil.
func (t *tx) incomeLine(ctx context.Context, id string) ([]byte, error) {
	var lines [][]byte
	if err := t.conn.QueryRow(ctx, selectEach, ledgerline.Short(id)).Scan(&lines); err != nil {
		return nil, wrap(err)
	}
	for _, line := range lines {
		if parse(line).Earn.IsPositive() {
			return line, nil
		}
	}
	return nil, nil
}

// appendEntry queues e, unless a line has the given ID.
func (t *tx) appendEntry(ctx context.Context, e ledger.Entry, unlessID string) (booked ledger.Entry, added bool, err error) {
	line, err := ledgerline.Encode(e)
	if err != nil {
		return booked, false, err
	}
	a, prior, err := t.appender(ctx, unlessID)
	if err == nil && prior != nil && e.Repairs != "" {
		prior, err = t.incomeLine(ctx, unlessID)
	}
	if err != nil || prior != nil {
		return parse(prior), false, err
	}
	if err := a.tally.CheckRepair(e); err != nil {
		return booked, false, err
	}
	return e, true, a.add([][]byte{line})
}

func (b books) append(ctx context.Context, e ledger.Entry, unlessID string) (booked ledger.Entry, added bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err = b.transact(ctx, func(t *tx) (err error) {
		booked, added, err = t.appendEntry(ctx, e, unlessID)
		return err
	})
	return booked, added && err == nil, err
}

func (b books) Append(ctx context.Context, e ledger.Entry) error {
	_, _, err := b.append(ctx, e, "")
	return err
}

func (b books) AppendOnce(ctx context.Context, e ledger.Entry) (ledger.Entry, bool, error) {
	return b.append(ctx, e, e.ID())
}

func (b books) Find(ctx context.Context, id string) (ledger.Entry, bool, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var line []byte
	err := b.pool.QueryRow(ctx, selectByID, ledgerline.Short(id)).Scan(&line)
	if errors.Is(err, pgx.ErrNoRows) {
		return ledger.Entry{}, false, nil
	}
	return parse(line), err == nil, wrap(err)
}

func (b books) Summary(ctx context.Context, wallet, source string) (ledger.Summary, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var r summaryRow
	scope := ledgerline.ScopeOf(wallet, source)
	if err := b.pool.QueryRow(ctx, `SELECT `+summaryColumns+` WHERE `+requireBooks, scope.Wallet, scope.Source).Scan(&r.wallet, &r.source, &r.faults); err != nil {
		return ledger.Summary{}, wrap(err)
	}
	return r.summary(scope)
}

func (b books) Faults(ctx context.Context) ([]ledger.Fault, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var rows [][]byte
	if err := b.pool.QueryRow(ctx, selectFaults).Scan(&rows); err != nil {
		return nil, wrap(err)
	}
	return decodeFaults(rows)
}

func (b books) Lines(ctx context.Context) iter.Seq2[ledger.Line, error] {
	return func(yield func(ledger.Line, error) bool) {
		var reader ledgerline.Reader
		err := eachRow(ctx, b.pool, selectLines, func(row numbered) bool {
			line, ok := reader.Parse(row.Number, row.Line)
			return !ok || yield(line, nil)
		})
		if err != nil {
			yield(ledger.Line{}, err)
		}
	}
}
