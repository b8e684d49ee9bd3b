package wakepurse

import (
	"cmp"
	"context"
	"fmt"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/paste"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// UnscheduledError means that income is booked, and its UBI could not be noted
// as owed. No wake will pay it: once Err is mended, call PayUBI for Wake.
type UnscheduledError struct {
	Wake string
	Err  error // wraps payout.ErrNotScheduled and the cause
}

func (e *UnscheduledError) Error() string { return e.Err.Error() }
func (e *UnscheduledError) Unwrap() error { return e.Err }

// FinishPayouts pays all UBI that is still owed. Each Earn and Wake does this.
func (p *Purse) FinishPayouts(ctx context.Context) ([]payout.Report, error) {
	if err := p.needWallet(); err != nil {
		return nil, err
	}
	return p.share(ctx, ledger.Entry{})
}

// PayUBI shares the income of a wake that was dry, too small or booked by another
// tool. Nothing else ever pays those. What was paid is not paid again, and income
// that counts toward UBI on profit is refused.
func (p *Purse) PayUBI(ctx context.Context, wake string) ([]payout.Report, error) {
	payer, err := p.payer()
	if err != nil {
		return nil, err
	}
	reports, err := payer.Pay(ctx, wake)
	p.tellOfPayouts(ctx, reports)
	for _, r := range reports {
		if err == nil && r.Outcome == payout.Skipped && r.Detail != "" {
			err = fmt.Errorf("wake %s is not paid: %s", r.Wake, r.Detail)
		}
	}
	return reports, err
}

// Payouts lists the wallet's payouts, oldest first, or with no wallet, all in
// the UBI ledger. It calls no chain and changes nothing.
func (p *Purse) Payouts(ctx context.Context) ([]payout.Report, error) {
	if err := p.needBooks(); err != nil || isNil(p.parts.UBILog) {
		return nil, err
	}
	if err := p.needWallet(); err != nil && !p.walletUnset() {
		return nil, err
	}
	if err := p.parts.Broken.Spending; err != nil {
		return nil, err
	}
	payer := payout.Payer{Engine: &spend.Engine{Store: p.journal, Account: p.account}, Log: p.parts.UBILog}
	return payer.Status(ctx)
}

// AccruedUBI says what has accrued on profit, and when it is next due. It is nil
// unless UBI is on profit. It calls no chain and changes nothing.
func (p *Purse) AccruedUBI(ctx context.Context) (*payout.Accrual, error) {
	if err := p.needBooks(); err != nil || p.parts.UBITerms == nil || p.walletUnset() {
		return nil, err
	}
	if err := cmp.Or(p.parts.Broken.UBI, p.parts.UBIBasis.Validate()); err != nil || p.parts.UBIBasis != ubi.OnProfit {
		return nil, err
	}
	e, err := p.engine()
	if err != nil {
		return nil, err
	}
	payer := payout.Payer{Engine: e, Ledger: p.parts.Ledger, Log: p.parts.UBILog, Terms: p.parts.UBITerms, Basis: ubi.OnProfit, Every: p.parts.UBIEvery}
	accrual, err := payer.Accrual(ctx)
	if err != nil {
		return nil, err
	}
	return &accrual, nil
}

// RestartUBI makes a new high-water mark, after which UBI on profit goes on. No income
// that has arrived by now is shared afterwards. It is the owner's to call, and not
// the agent's: when the mark is lost, or a loss is mistaken.
func (p *Purse) RestartUBI(ctx context.Context) error {
	payer, err := p.payer()
	if err != nil {
		return err
	}
	return payer.Restart(ctx)
}

func (p *Purse) payer() (*payout.Payer, error) {
	e, err := p.sender()
	if err != nil {
		return nil, err
	}
	if p.parts.UBITerms == nil {
		return nil, missingPart("UBITerms")
	}
	reader, err := p.reader()
	if err := cmp.Or(p.parts.Broken.UBI, p.parts.UBIBasis.Validate(), err); err != nil {
		return nil, err
	}
	return &payout.Payer{
		Engine: e, Ledger: p.parts.Ledger, Reader: reader, Log: p.parts.UBILog,
		Terms: p.parts.UBITerms, DryRun: p.parts.UBIDryRun, Basis: p.parts.UBIBasis, Every: p.parts.UBIEvery,
	}, nil
}

// sharesEachIncome reports whether an income's UBI is noted before it is booked.
func (p *Purse) sharesEachIncome() bool {
	return p.parts.UBITerms != nil && p.parts.UBIBasis != ubi.OnProfit
}

// scheduleUBI notes in the journal that verified income is to be shared.
func (p *Purse) scheduleUBI(ctx context.Context, income ledger.Entry) error {
	if !p.sharesEachIncome() || !income.Profitable() {
		return nil
	}
	payer, err := p.payer()
	if err != nil {
		return &UnscheduledError{Wake: income.Wake, Err: fmt.Errorf("%w for wake %s: %w", payout.ErrNotScheduled, income.Wake, err)}
	}
	if err := payer.Expect(ctx, income); err != nil {
		return &UnscheduledError{Wake: income.Wake, Err: err}
	}
	return nil
}

// share pays all UBI that is owed. newIncome is what was just booked, if anything.
func (p *Purse) share(ctx context.Context, newIncome ledger.Entry) ([]payout.Report, error) {
	if p.parts.UBITerms == nil {
		return nil, nil
	}
	payer, err := p.payer()
	if err != nil {
		return nil, err
	}
	reports, err := payer.Share(ctx, newIncome)
	p.tellOfPayouts(ctx, reports)
	return reports, err
}

// tellOfUnscheduled comes before the booking, so that a kill cannot leave nobody told.
func (p *Purse) tellOfUnscheduled(ctx context.Context, income ledger.Entry, why error) {
	text := safetext.Line(fmt.Sprintf("income %s is about to be booked, but %v; the agent still runs, and once that is mended, `wakepurse ubi pay --wake %s` pays it", income.Tx, why, paste.Word(income.Wake)))
	p.warn(ctx, text)
	p.tell(ctx, notify.StuckPayout, "unscheduled/"+income.Tx+"/"+income.Wake, text)
}

// incomeCheck is for one engine's work of finishing transfers. It withholds the
// UBI of income that is off the chain, or was taken back.
func (p *Purse) incomeCheck() func(context.Context, string) error {
	reader, err := p.reader()
	if err != nil {
		return func(context.Context, string) error { return err }
	}
	return (&inflow.Incomes{Wallet: p.Wallet(), Chain: reader, Ledger: p.parts.Ledger}).Check
}

func (p *Purse) tellOfPayouts(ctx context.Context, reports []payout.Report) {
	for _, r := range reports {
		p.parts.Logger.InfoContext(ctx, "payout "+string(r.Outcome), "wake", r.Wake, "income", r.FundingTx, "paid", r.Paid(), "reason", r.Reason)
		if r.Stuck() {
			p.tell(ctx, notify.StuckPayout, "payout/"+cmp.Or(r.FundingTx, r.Reason), describe.StuckPayout(r))
		}
	}
}
