package payout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/lineindex"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
)

// errMarkLost means that the books no longer tell which profit has been shared.
var errMarkLost = errors.New("the high-water mark is lost")

func markLost(why string) error {
	return fmt.Errorf("%w: %s. Put the latest books back, or else run `wakepurse ubi restart`", errMarkLost, why)
}

// paidOnProfit is how far the payouts on profit have come.
type paidOnProfit struct {
	number int
	block  uint64
}

func (p *Payer) loggedOnProfit(ctx context.Context) (paid paidOnProfit, _ error) {
	lines, err := p.readLines(ctx, lineindex.Query{Keys: []string{profitKey(p.wallet())}})
	for _, l := range lines {
		if line, _ := parseAudit(l.Text); line.mayHavePaid() {
			paid.number = max(paid.number, debt.ProfitNumber(line.FundingTx))
			paid.block = max(paid.block, line.Block)
		}
	}
	return paid, err
}

// checkAgainstLog fails if the UBI ledger has a payout that m does not know.
func (p *Payer) checkAgainstLog(ctx context.Context, m mark) error {
	logged, err := p.loggedOnProfit(ctx)
	if err != nil || logged.number <= m.Number {
		return err
	}
	// Another process may have made that payout since m was read.
	current, err := p.readStanding(ctx)
	switch {
	case err != nil:
		return err
	case current.Revision != m.Revision:
		return errOvertaken
	}
	return markLost(fmt.Sprintf("the UBI ledger has payout %d on profit, and the journal does not", logged.number))
}

// checkNeverShared fails if books that know of no payout on profit may have had one.
func (p *Payer) checkNeverShared(ctx context.Context, m mark) error {
	if err := p.checkAgainstLog(ctx, m); err != nil || m.exists() {
		return err
	}
	standsIn, err := journal.StandsIn(ctx, p.Engine.Store)
	if standsIn {
		return markLost("this journal has taken the place of a lost one")
	}
	return err
}

// lastPayout is the record of m's last payout, if there is one, and its deliveries.
func (p *Payer) lastPayout(ctx context.Context, m mark) (record, []delivery, error) {
	if m.Last == "" {
		return record{}, nil, nil
	}
	r, err := p.load(ctx, m.Last)
	if err != nil {
		return r, nil, err
	}
	deliveries, err := p.deliveries(ctx, r)
	return r, deliveries, err
}

// paidByOtherBooks reports whether d's debt is paid, and not provably at d's amount.
// Books that paid another amount had another mark. Until the payment is final, a later
// look may yet find its amount.
func (d delivery) paidByOtherBooks() bool {
	h := d.hold
	return h.State == spend.Settled && (h.AmountUnknown && h.Final || !h.Cost.Equal(d.share.Amount.USDC()))
}

// checkMark fails if the UBI ledger or the token knows of payouts that m does not.
// underWay means that the last payout has a share to go, or one that a reorg could undo.
// The next one waits for that, since the token may yet show it as paid by other books.
func (p *Payer) checkMark(ctx context.Context, m mark) (underWay bool, _ error) {
	if err := p.checkAgainstLog(ctx, m); err != nil {
		return false, err
	}
	last, deliveries, err := p.lastPayout(ctx, m)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(deliveries, delivery.paidByOtherBooks) {
		return false, markLost(fmt.Sprintf("payout %d on profit is paid, but not provably at the amount that these books counted", m.Number))
	}
	isToGo := func(d delivery) bool { return d.unpaid() && d.hold.State != spend.Released }
	return m.Unfiled != nil || last.open && slices.ContainsFunc(deliveries, isToGo) || slices.ContainsFunc(deliveries, delivery.unfinished), nil
}

// checkCounted is ledgerline.ErrRewritten unless the ledger, up to each tally's place, still
// has the lines that it counted. A place alone does not prove it: a ledger that was restored
// and has grown again can have the same line there, after other ones.
func (p *Payer) checkCounted(ctx context.Context, tallies ...tally) error {
	unproven := slices.DeleteFunc(tallies, func(t tally) bool { return t.Place.Line == 0 })
	var digest uint32
	for line, err := range p.Ledger.Lines(ctx) {
		if err != nil || len(unproven) == 0 {
			return err
		}
		if p.isOwn(line) {
			digest += digestOf(line.Entry)
		}
		unproven = slices.DeleteFunc(unproven, func(t tally) bool {
			return t.Place.Line == line.Number && t.Place == ledgerline.PlaceOf(line) && t.Digest == digest
		})
	}
	if len(unproven) > 0 {
		return ledgerline.ErrRewritten
	}
	return nil
}

// mayHaveShared reports whether e, which is about to be booked, may be income that was
// shared on profit and whose line was lost since.
func (p *Payer) mayHaveShared(ctx context.Context, e ledger.Entry) (bool, error) {
	s, err := p.readStanding(ctx)
	if err != nil || !isVerified(e) {
		return false, err
	}
	logged, err := p.loggedOnProfit(ctx)
	through := max(s.Shared.Block, logged.block)
	if err != nil || through == 0 || e.Block > through {
		return false, err
	}
	if logged.number > s.Number || e.Block <= s.Floor {
		return true, nil
	}
	err = p.checkCounted(ctx, s.Shared)
	if errors.Is(err, ledgerline.ErrRewritten) {
		return true, nil
	}
	return false, err
}

// Restart makes a new high-water mark from the ledger as it is now. No income up to
// here is shared afterwards, and a loss over the whole ledger has still to be earned back.
//
// It is the owner's to call, when the mark is lost or a loss is mistaken. It refuses
// while the mark is sound and there is no loss.
func (p *Payer) Restart(ctx context.Context) error {
	if p.Basis != ubi.OnProfit {
		return errors.New("UBI is not on profit, so it has no mark to restart")
	}
	if err := p.checkWhole(ctx); err != nil {
		return err
	}
	s, err := p.readStanding(ctx)
	if err != nil {
		return err
	}
	accrual, err := p.Accrual(ctx)
	switch {
	case err != nil:
		return err
	case s.Unfiled != nil:
		return errors.New("a payout was interrupted; run `wakepurse ubi resume` first")
	case !accrual.MarkLost && accrual.Profit.GreaterThanOrEqual(accrual.Mark):
		return errors.New("the mark is sound and there is no loss, so a restart would only drop what has accrued")
	}
	m, err := p.restarted(ctx, s.mark, accrual.MarkLost)
	if err == nil {
		_, err = p.saveMark(ctx, m)
	}
	return err
}

func (p *Payer) restarted(ctx context.Context, old mark, wasLost bool) (mark, error) {
	h, err := p.readLedger(ctx)
	if err != nil {
		return mark{}, err
	}
	logged, err := p.loggedOnProfit(ctx)
	if err != nil {
		return mark{}, err
	}
	head, err := p.latestBlock(ctx)
	if err != nil {
		return mark{}, err
	}
	_, deliveries, err := p.lastPayout(ctx, old)
	floor := max(old.Floor, old.Shared.Block, logged.block, h.block, head)
	for _, d := range deliveries {
		if d.paidByOtherBooks() {
			floor = max(floor, d.hold.Block)
		}
	}
	books := cmp.Or(old.Shared.Books, debt.BooksID(p.wallet()))
	if wasLost { // other books may have used up the next names
		books = debt.BooksID(fmt.Sprint(p.wallet(), "/", floor))
	}
	total := decimal.Sum(h.old, h.verified, h.corrections, h.costs.Neg())
	start := tally{Place: h.end, Digest: h.digest, Profit: ubi.Profit{}.AddShared(total), Books: books, Backing: debt.Backing{Block: floor}}
	return mark{Revision: old.Revision, Floor: floor, Shared: start, Ahead: start, Number: max(old.Number, logged.number), LastAt: old.LastAt}, err
}

// latestBlock is 0 if the Reader cannot tell it. Books that were lost may have shared
// income up to it that no book has now.
func (p *Payer) latestBlock(ctx context.Context) (uint64, error) {
	history, tells := p.Reader.(chain.History)
	if !tells {
		return 0, nil
	}
	head, err := history.Head(ctx, chain.Latest)
	if err != nil {
		return 0, fmt.Errorf("a restart needs the chain's latest block: %w", err)
	}
	return head.Number, nil
}
