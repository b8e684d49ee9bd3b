package payout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
)

// ErrNotScheduled means that an income was not noted before it was booked, so no
// Resume will share it. [Payer.Pay] shares it.
var ErrNotScheduled = errors.New("its UBI is not scheduled")

// abandonAfter is when a payout whose income was never booked is closed.
// Presenting the income again opens it again.
const abandonAfter = 24 * time.Hour

// Payer shares the income of the Engine's wallet. The fields up to Terms are required.
type Payer struct {
	Engine *spend.Engine
	Ledger ledger.Store
	Reader chain.Reader
	Log    Log
	// Terms is called when a split is needed. While it fails, income stays
	// owed, and nobody is paid from it.
	Terms func() (ubi.Terms, error)
	// DryRun works a split out and logs it. It calls no chain, and neither
	// sends nor leaves anything to be sent later.
	DryRun bool
	// Basis is the rule. Payouts that are owed under the other one are still finished.
	Basis ubi.Basis
	// Every is the least time between two payouts on profit.
	Every time.Duration
}

// work is one call of Share, Resume or Pay.
type work struct {
	*Payer
	incomes *inflow.Incomes
}

// begin gives the engine a way to withhold the shares of income that is gone.
func (p *Payer) begin(justBooked ...string) work {
	incomes := &inflow.Incomes{Wallet: p.wallet(), Chain: p.Reader, Ledger: p.Ledger, Untouched: justBooked}
	engine := *p.Engine
	engine.CheckIncome = incomes.Check
	payer := *p
	payer.Engine = &engine
	return work{&payer, incomes}
}

func (p *Payer) wallet() string { return ledger.WalletKey(p.Engine.Account.Wallet) }

func (p *Payer) terms() (ubi.Terms, error) {
	terms, err := p.Terms()
	if err == nil {
		err = cmp.Or(p.Basis.Validate(), terms.Validate())
	}
	return terms, err
}

// funding is the name of income that may be shared by itself.
func (p *Payer) funding(e ledger.Entry) (tx string, ok bool) {
	tx, ok = debt.OfLine(e)
	return tx, ok && e.Profitable() && ledger.WalletKey(e.Wallet) == p.wallet()
}

func fingerprint(e ledger.Entry) string {
	line, _ := e.MarshalJSON() // a line that cannot be written matches no booked one
	return ledgerline.Hash(line)
}

// repairedBy reports whether e repairs the line that r was noted for, as after a
// crash that cut the line off. A repair has no status to show that its
// transaction succeeded; the chain is asked before anything is split.
func (r record) repairedBy(e ledger.Entry) bool {
	if e.Repairs == "" || e.Wake == "" || !e.Net.IsPositive() {
		return false
	}
	return e.Wake == r.Wake || slices.Contains(r.EarlierWakes, e.Wake)
}

// notedFor reports whether the booked line e is one that Expect was told of.
func (r record) notedFor(e ledger.Entry) bool {
	return slices.Contains(r.Lines, fingerprint(e)) || r.repairedBy(e)
}

// Expect notes that e is about to be booked and then shared. Use it as the
// BeforeBooking of an earn.Claim, and call Share after the claim. A failure is
// [ErrNotScheduled]. On profit it does nothing.
func (p *Payer) Expect(ctx context.Context, e ledger.Entry) error {
	tx, ok := p.funding(e)
	if !ok || p.DryRun || p.Basis == ubi.OnProfit {
		return nil
	}
	wasShared, err := p.mayHaveShared(ctx, e)
	if err == nil {
		err = p.noteIncome(ctx, tx, e, wasShared)
	}
	if err != nil {
		return fmt.Errorf("%w for wake %s: %w", ErrNotScheduled, e.Wake, err)
	}
	return nil
}

// noteIncome makes e owed, or skipped if it may have been shared on profit.
func (p *Payer) noteIncome(ctx context.Context, name string, e ledger.Entry, wasShared bool) error {
	terms, termsErr := p.terms()
	_, err := p.edit(ctx, name, func(r *record) bool {
		if r.Stage == frozen {
			return false
		}
		if wasShared && r.Stage != owed {
			*r = r.skip(onProfitReason, "it may have been shared on profit before the books were lost")
			r.open = true
			r.Wake = e.Wake
			return true
		}
		if r.Wake != "" && r.Wake != e.Wake && r.Lines != nil {
			r.EarlierWakes = append(r.EarlierWakes, r.Wake)
		}
		r.Stage = owed
		r.open = true
		r.Wake = e.Wake
		r.Since = e.Time
		r.Reason = ""
		r.Detail = ""
		r.Lines = append(r.Lines, fingerprint(e))
		if termsErr == nil {
			r.Terms = &terms
		}
		return true
	})
	return err
}

// Share is the UBI step of a wake that just booked e, or with the zero Entry of
// one that booked nothing. It resumes all that is owed, which includes e.
//
// If e is income that was booked without Expect, and the UBI ledger has no line
// about it, Share resumes the rest and returns [ErrNotScheduled].
func (p *Payer) Share(ctx context.Context, e ledger.Entry) ([]Report, error) {
	tx, shareable := p.funding(e)
	if !shareable || p.Basis == ubi.OnProfit {
		return p.Resume(ctx)
	}
	if p.DryRun {
		w := p.begin(tx)
		return w.carryOut(ctx, w.start(ctx, record{Tx: tx}, e, []string{e.Wake}, false))
	}
	reports, resumeErr := p.begin(tx).resumeAll(ctx)
	known, err := p.knowsOf(ctx, tx, e)
	if err != nil || known {
		return reports, cmp.Or(resumeErr, err)
	}
	unscheduled := fmt.Errorf("income %s was not noted before it was booked, so %w; Pay shares it, as wake %q", tx, ErrNotScheduled, e.Wake)
	return reports, errors.Join(resumeErr, unscheduled)
}

// knowsOf reports whether the journal has a record of the income e, whose
// name is tx, or the UBI ledger a line about it.
func (p *Payer) knowsOf(ctx context.Context, tx string, e ledger.Entry) (bool, error) {
	r, err := p.load(ctx, tx)
	if err != nil {
		return false, err
	}
	if r.Stage != "" {
		return true, nil
	}
	if e.Transfer > 0 { // e may be the sum of several lines, of which the first has the cost and nothing to share
		first, _, err := p.Ledger.Find(ctx, e.ID())
		if err != nil || !first.Profitable() {
			return true, err
		}
	}
	bookings, err := p.bookingsOf(ctx, e)
	if err != nil {
		return false, err
	}
	before, err := p.readHistory(ctx, tx, bookings[tx].wakes)
	return before.logged, err
}

// Resume goes on with every payout that was interrupted, and reports those in
// which anything was left to do. One that fails does not hold up the others.
// On profit, it then makes the next payout if one is due.
func (p *Payer) Resume(ctx context.Context) (reports []Report, failures error) {
	w := p.begin()
	if !p.DryRun {
		reports, failures = w.resumeAll(ctx)
	}
	if p.Basis != ubi.OnProfit {
		return reports, failures
	}
	next, err := w.shareProfit(ctx)
	return append(reports, next...), errors.Join(failures, err)
}

func (w work) resumeAll(ctx context.Context) ([]Report, error) {
	v, err := w.readUnfinished(ctx)
	if err != nil {
		return nil, err
	}
	m, err := markIn(v)
	if err == nil && m.Unfiled != nil {
		_, err = w.file(ctx, m)
		if err == nil {
			v, err = w.readUnfinished(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	records, err := recordsIn(v)
	if err != nil {
		return nil, err
	}
	jobs := make([]job, len(records))
	for i, r := range records {
		jobs[i] = w.resume(ctx, r, v.Now)
	}
	return w.carryOut(ctx, jobs...)
}

func (p *Payer) readUnfinished(ctx context.Context) (spend.View, error) {
	return p.Engine.Store.Read(ctx, spend.Query{Account: p.Engine.Account, Unfinished: true})
}

// recordsIn lists the payouts of v, oldest first.
func recordsIn(v spend.View) (records []record, _ error) {
	for key, m := range v.Memos {
		if !strings.HasPrefix(key, keyPrefix) {
			continue
		}
		r, err := decodeRecord(m)
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	slices.SortFunc(records, func(a, b record) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Tx, b.Tx)) })
	return records, nil
}

// resume takes one payout up to the sending of its shares.
func (w work) resume(ctx context.Context, r record, now time.Time) job {
	if r.Stage != owed {
		return w.queue(ctx, r, false)
	}
	abandoned, err := w.mayAbandon(ctx, r, now)
	if err != nil {
		return job{err: err}
	}
	lines, err := w.bookedLines(ctx, r.Tx)
	if err != nil || lines == nil && !abandoned {
		return job{err: err}
	}
	// A line is noted before it is booked, perhaps since r was read. So only the
	// record as it is now tells whether another tool booked the line.
	r, err = w.edit(ctx, r.Tx, func(current *record) bool {
		notedAgain := lines == nil && !current.Since.Equal(r.Since)
		if current.Stage != owed || notedAgain || slices.ContainsFunc(lines, current.notedFor) {
			return false
		}
		awaitsSecondLook := len(lines) == 1 && lines[0].Earn.IsZero() && !abandoned
		if awaitsSecondLook {
			return false
		}
		current.giveUp()
		return true
	})
	if err != nil || r.Stage != owed || !slices.ContainsFunc(lines, r.notedFor) {
		return job{err: err}
	}
	income := lines[0]
	if len(lines) > 1 {
		income = debt.Joined(lines[0], lines[1])
	}
	return w.start(ctx, r, income, []string{income.Wake}, false)
}

// bookedLines is the line that books an income, if there is one. If that line
// earned nothing, the line of a second look at the transaction may follow it.
func (p *Payer) bookedLines(ctx context.Context, name string) (lines []ledger.Entry, _ error) {
	tx, transfer := debt.Transfer(name)
	for _, fill := range []string{"", debt.SecondLook(tx)} {
		line, booked, err := p.Ledger.Find(ctx, ledger.Entry{Wallet: p.wallet(), Tx: tx, Transfer: transfer, FillID: fill}.ID())
		if err != nil || !booked {
			return lines, err
		}
		lines = append(lines, line)
		if !line.Earn.IsZero() || transfer > 1 {
			break
		}
	}
	return lines, nil
}

// mayAbandon reports whether r is to be closed if its income is not booked. It is
// not while a line waits for a repair, since that line may be the income's. Ask
// this before looking for the line, or a repair could come in between.
func (p *Payer) mayAbandon(ctx context.Context, r record, now time.Time) (bool, error) {
	if now.Sub(r.Since) < abandonAfter {
		return false, nil
	}
	summary, err := p.Ledger.Summary(ctx, p.wallet(), "")
	return summary.Unparseable == nil && summary.Wallet.Fault == nil, err
}
