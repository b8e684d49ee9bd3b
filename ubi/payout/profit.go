package payout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ubi"
)

const (
	// linesBetweenSaves is the most of the ledger that a wake reads again. The mark is
	// written only that seldom, unless there is a payout.
	linesBetweenSaves = 256
	// maxExposed is how many of a payout's latest incomes are checked again before
	// each of its shares is sent.
	maxExposed = 8
)

// shareProfit makes the next payout on profit, if one is due.
func (w work) shareProfit(ctx context.Context) ([]Report, error) {
	j, err := w.nextOnProfit(ctx)
	switch {
	case errors.Is(err, errOvertaken):
		return nil, nil
	case errors.Is(err, errMarkLost):
		return []Report{waiting("mark_lost", err.Error())}, nil
	case err != nil:
		return nil, fmt.Errorf("UBI on profit is not paid: %w", err)
	}
	return w.carryOut(ctx, j)
}

// waiting is the report of profit that has no payout yet, and needs the owner.
func waiting(reason, detail string) Report {
	return Report{Wake: string(ubi.OnProfit), Outcome: Skipped, Reason: reason, Detail: detail, Owed: true}
}

// nextOnProfit goes from cheap questions to dear ones. A wake with nothing due reads
// only the ledger's latest lines, and calls no chain.
func (w work) nextOnProfit(ctx context.Context) (job, error) {
	s, err := w.catchUp(ctx)
	if err == nil {
		s, err = w.saveIfWorthIt(ctx, s)
	}
	if err != nil || !s.Ahead.Profit.Unshared().IsPositive() || s.now.Before(s.nextAt(w.Every)) {
		return job{}, err
	}
	terms, err := w.terms()
	if err != nil {
		return job{}, err
	}
	hoped := s.Ahead // as if all doubted income had returned
	hoped.Doubted = nil
	draft, _, err := w.draft(s, hoped, terms)
	if err != nil || draft.Plan.Shares == nil {
		return job{}, err
	}
	return w.payIfSound(ctx, s, terms)
}

// payIfSound makes the payout that the ledger calls for, unless the other books, the
// chain or the guard speak against it.
func (w work) payIfSound(ctx context.Context, s standing, terms ubi.Terms) (job, error) {
	underWay, err := w.checkMark(ctx, s.mark)
	if err != nil || underWay {
		return job{}, err
	}
	s, err = w.confirm(ctx, s)
	if err == nil {
		s, err = w.saveIfWorthIt(ctx, s)
	}
	if err != nil {
		return job{}, err
	}
	if !w.DryRun {
		_, s.Ahead.Doubted, err = w.askChain(ctx, s.Ahead.Doubted)
		if err != nil {
			return job{}, err
		}
	}
	draft, _, err := w.draft(s, s.Ahead, terms)
	switch {
	case err != nil || draft.Plan.Shares == nil:
		return withheld(s.Ahead), err
	case w.DryRun:
		return w.logged(ctx, draft.dryReport())
	}
	reason, detail, err := w.whyProfitWaits(ctx, draft)
	switch {
	case err != nil:
		return job{}, err
	case reason != "":
		return w.logged(ctx, draft.skip(reason, detail).owedReport())
	}
	return w.freeze(ctx, s, terms)
}

func (p *Payer) saveIfWorthIt(ctx context.Context, s standing) (_ standing, err error) {
	if !s.worthSaving {
		return s, nil
	}
	if err := p.checkWhole(ctx); err != nil {
		return s, err
	}
	s.worthSaving = false
	s.mark, err = p.saveMark(ctx, s.mark)
	return s, err
}

// catchUp is the standing with Ahead at the end of the ledger. It makes a mark if there
// is none, and stores nothing.
func (p *Payer) catchUp(ctx context.Context) (standing, error) {
	s, err := p.readStanding(ctx)
	if err != nil {
		return s, err
	}
	if !s.exists() {
		return p.countAfresh(ctx, s)
	}
	ahead, err := p.count(ctx, s.mark)
	if errors.Is(err, ledgerline.ErrRewritten) {
		return p.countAfresh(ctx, s)
	}
	s.worthSaving = ahead.Place.Line-s.Ahead.Place.Line >= linesBetweenSaves
	s.Ahead = ahead
	return s, err
}

// confirm reads the whole ledger, and counts afresh if that is not the one that s counted.
func (p *Payer) confirm(ctx context.Context, s standing) (standing, error) {
	err := p.checkCounted(ctx, s.Shared, s.Ahead)
	if errors.Is(err, ledgerline.ErrRewritten) {
		return p.countAfresh(ctx, s)
	}
	return s, err
}

// countAfresh makes Ahead anew, from the last payout on.
func (p *Payer) countAfresh(ctx context.Context, s standing) (_ standing, err error) {
	if s.Number == 0 && s.Floor == 0 { // nothing was shared, so nothing is lost by beginning anew
		if err := p.checkNeverShared(ctx, s.mark); err != nil {
			return s, err
		}
		h, err := p.readLedger(ctx)
		if err != nil {
			return s, err
		}
		revision := s.Revision
		s.mark = h.opening(p.wallet())
		s.Revision = revision
	}
	if err := p.checkCounted(ctx, s.Shared); err != nil {
		return s, lostIfRewritten(err)
	}
	s.Ahead = s.Shared
	s.Ahead, err = p.count(ctx, s.mark)
	s.worthSaving = true
	return s, lostIfRewritten(err)
}

func lostIfRewritten(err error) error {
	if errors.Is(err, ledgerline.ErrRewritten) {
		return markLost("the ledger is not the one that the last payout was counted from")
	}
	return err
}

// inDoubt is what counts against profit for now. Reconciling misses reorged income
// too, so the two are not added up.
func (s standing) inDoubt(t tally) decimal.Decimal { return decimal.Max(s.missing, t.inDoubt()) }

// draft is the payout that t calls for, and the profit after it. It has no shares if
// too little has accrued.
func (p *Payer) draft(s standing, t tally, terms ubi.Terms) (record, ubi.Profit, error) {
	plan, after, err := t.Profit.Split(s.inDoubt(t), p.wallet(), terms)
	number := s.Number + 1
	name := debt.OfProfit(t.Books, number)
	return record{
		Version: versionOf(name), Stage: frozen, Since: s.now, Tx: name, Wake: debt.ProfitPrefix + strconv.Itoa(number),
		ShareBPS: terms.ShareBPS, Plan: plan, Backing: t.Backing,
	}, after, err
}

// withheld tells the owner why a payout that the ledger calls for is not made.
func withheld(t tally) job {
	if len(t.Doubted) == 0 {
		return job{}
	}
	return job{report: waiting("income_off_chain", doubtText(t))}
}

func doubtText(t tally) string {
	return fmt.Sprintf("%s USDC of income, such as %s, is not on the chain as this node has it, and is not shared; if a reorg removed it for good, record a negative earn_usdc with that tx",
		t.inDoubt(), t.Doubted[0].Name)
}

func (p *Payer) logged(ctx context.Context, report Report) (job, error) {
	_, err := p.log(ctx, report)
	return job{report: report, err: err}, nil
}

func (p *Payer) whyProfitWaits(ctx context.Context, draft record) (reason, detail string, _ error) {
	if err := p.Adopt(ctx); err != nil {
		return "", "", err
	}
	return p.whyUnaffordable(ctx, draft, history{}, 0)
}

// exposed is the latest of a payout's incomes. It leaves out those that are taken back
// already: t has counted that, so it is no reason to end the payout.
func (w work) exposed(ctx context.Context, t tally, incomes []string) (standing []string, _ error) {
	latest := incomes[max(0, len(incomes)-maxExposed):]
	if !t.sawTakeBack {
		return slices.Clone(latest), nil
	}
	now := inflow.Incomes{Wallet: w.wallet(), Ledger: w.Ledger}
	for _, name := range latest {
		err := now.CheckLedger(ctx, name)
		switch {
		case err == nil:
			standing = append(standing, name)
		case !errors.Is(err, inflow.ErrTakenBack):
			return nil, err
		}
	}
	return standing, nil
}

// freeze counts afresh all since the last payout, has the chain confirm it, and then
// moves the mark and fixes the split.
func (w work) freeze(ctx context.Context, s standing, terms ubi.Terms) (job, error) {
	t, incomes, err := w.recount(ctx, s.mark)
	if err != nil {
		return job{}, lostIfRewritten(err)
	}
	shown, gone, err := w.askChain(ctx, t.Doubted)
	if err != nil {
		return job{}, err
	}
	t.Doubted = gone
	r, after, err := w.draft(s, t, terms)
	if err != nil {
		return job{}, err
	}
	m := s.mark
	if r.Plan.Shares == nil {
		m.Ahead = t
		_, err = w.saveMark(ctx, m)
		return withheld(t), err
	}
	r.Incomes, err = w.exposed(ctx, t, shown)
	if err != nil {
		return job{}, err
	}
	t.Profit = after
	m.Shared = t
	m.Ahead = t
	m.Number++
	m.Last = r.Tx
	m.LastAt = s.now
	m.Unfiled = &r
	if _, err := w.saveMark(ctx, m, incomes...); err != nil {
		return job{}, err
	}
	filed, err := w.file(ctx, m)
	if err != nil {
		return job{}, err
	}
	w.incomes.Untouched = append(w.incomes.Untouched, r.Incomes...)
	j := w.queue(ctx, filed, false)
	if gone != nil {
		j.notes = []string{doubtText(t)}
	}
	return j, nil
}
