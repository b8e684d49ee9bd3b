package moneycmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// earning is what one earning wake did.
type earning struct {
	Mode string `json:"mode"`
	// Status is narrated, booked, duplicate, pending, halted or failed.
	Status string `json:"status"`
	*earn.Result
	UBI   []payout.Report `json:"ubi,omitempty"`
	Error string          `json:"error,omitempty"`

	lines []string
}

func (e *earning) say(format string, args ...any) {
	e.lines = append(e.lines, safetext.Line(fmt.Sprintf(format, args...)))
}

// booked is the line that this wake added, or the zero Entry.
func (e *earning) booked() ledger.Entry {
	if e.Status != "booked" {
		return ledger.Entry{}
	}
	return e.Line
}

func earnCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "earn",
		Short: "One earning wake: note it, or verify a payment on Base, book it and pay UBI",
		Example: `  EARN_SOURCE=x402 wakepurse earn
  EARN_MODE=execute EARN_TX=0x… EARN_SOURCE=x402 EARN_AMOUNT=0.5 EARN_COST=0.05 wakepurse earn`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			return withPurse(ctx, a, "", func(p *purse) error {
				e, err := p.earn(ctx)
				for _, line := range e.lines {
					a.Printf("[earn] %s\n", line)
				}
				if _, noWallet := p.wallet(); noWallet == nil {
					var ubiErr error
					e.UBI, ubiErr = p.share(ctx, e.booked())
					for _, line := range describePayouts(e.UBI) {
						a.Printf("[earn] ubi -> %s\n", line)
					}
					err = errors.Join(err, ubiErr)
				}
				if err != nil {
					e.Error = err.Error()
					a.Warnf("%v\n", err)
					err = app.ErrReported
				}
				return cmp.Or(app.Emit(a, e), err)
			})
		},
	}
	for name, s := range map[string]settings.Setting{
		"mode": settings.EarnMode, "tx": settings.EarnTx, "source": settings.EarnSource, "amount": settings.EarnAmount, "cost": settings.EarnCost,
		"task": settings.EarnTask, "wake": settings.WakeID, "finality": settings.Finality, "env-file": settings.EnvFile,
	} {
		a.Flag(cmd, name, s)
	}
	return cmd
}

// earn is the earning wake less its UBI. Its result is never nil.
func (p *purse) earn(ctx context.Context) (*earning, error) {
	e := &earning{Mode: strings.ToLower(p.Get(settings.EarnMode)), Status: "failed"}
	line := ledger.Entry{Wake: cmp.Or(p.Get(settings.WakeID), strconv.FormatInt(p.Now().Unix(), 10))}
	books, err := p.books()
	if err == nil {
		line.Wallet, err = p.wallet()
	}
	switch {
	case err != nil:
	case e.Mode == "discover":
		err = p.discover(ctx, books, line, e)
	case e.Mode == "execute":
		err = p.execute(ctx, books, line, e)
	default:
		err = fmt.Errorf("%s is %q: set discover or execute", settings.EarnMode, p.Get(settings.EarnMode))
	}
	if refusal, ok := errors.AsType[*spend.RefusedError](err); ok {
		e.Status = "halted"
		e.say("HALT (%s): nothing new is started, and nothing was written", refusal.Verdict.Reason)
		p.notifyHalt(ctx, line.Wallet, refusal.Verdict)
	}
	if e.Result != nil && e.Halt {
		e.say("%s", e.Verdict)
		p.Warnf("P1-GUARD %s\n", safetext.Line(e.Verdict.String()))
		p.notifyHalt(ctx, line.Wallet, e.Verdict)
	}
	return e, err
}

func (p *purse) discover(ctx context.Context, books earn.Books, line ledger.Entry, e *earning) error {
	// A wake that has not chosen a source is not stopped by the default's losses.
	if v := books.Check(ctx, line.Wallet, p.Get(settings.EarnSource), decimal.Zero); !v.Allowed {
		return &spend.RefusedError{Verdict: v}
	}
	if p.IsSet(settings.EarnTx) {
		e.say("%s is set, and is not booked unless %s is execute", settings.EarnTx, settings.EarnMode)
	}
	line.Source, line.Task = cmp.Or(p.Get(settings.EarnSource), "x402"), "discover"
	books.StopOnSourceHalt = false // a line of zeros halts nothing
	r, err := books.Record(ctx, line)
	if err == nil {
		e.Status, e.Result = "narrated", &r
		e.say("discover wake=%s source=%s -> NARRATE", line.Wake, line.Source)
	}
	return err
}

func (p *purse) execute(ctx context.Context, books earn.Books, line ledger.Entry, e *earning) error {
	for _, s := range []settings.Setting{settings.EarnTx, settings.EarnSource, settings.EarnAmount} {
		if !p.IsSet(s) {
			return fmt.Errorf("an executed earn needs %s; nothing was booked", s)
		}
	}
	claim := earn.Claim{Wallet: line.Wallet, Wake: line.Wake, Source: p.Get(settings.EarnSource), Task: p.Get(settings.EarnTask), Tx: p.Get(settings.EarnTx)}
	var errs [2]error
	claim.Amount, errs[0] = amountOf(p.App, settings.EarnAmount)
	claim.Cost, errs[1] = amountOf(p.App, settings.EarnCost)
	reader, err := p.reader()
	if err := errors.Join(errs[0], errs[1], err); err != nil {
		return err
	}
	var unscheduled error
	claim.BeforeBooking = func(ctx context.Context, verified ledger.Entry) error {
		if unscheduled = p.expect(ctx, verified); unscheduled != nil {
			p.notifyUnscheduled(ctx, verified, unscheduled)
		}
		return nil
	}
	r, err := books.Claim(ctx, reader, claim)
	if errors.Is(err, chain.ErrPending) {
		e.Status = "pending"
		e.say("the transaction is pending, so nothing was booked; present it again on a later wake")
	}
	if err != nil {
		return err
	}
	e.Status, e.Result = "booked", &r
	if r.Duplicate {
		e.Status = "duplicate"
		e.say("%s is already booked, under wake %s; nothing was added", r.Line.Tx, r.Line.Wake)
		return nil
	}
	e.say("booked tx=%s source=%s earn=%s cost=%s net=%s USDC", r.Line.Tx, r.Line.Source, r.Line.Earn, r.Line.Cost, r.Line.Net)
	for _, note := range r.Notes {
		e.say("%s", note)
	}
	switch {
	case r.Profitable:
		e.say("GATE-0 MET: %s USDC net from someone else, verified on chain", r.Line.Net)
		if unscheduled != nil { // the fault may have passed
			return p.expect(ctx, r.Line)
		}
	case claim.Amount.IsPositive() && r.Line.Earn.IsZero():
		return errors.New("the claim is refused: no USDC arrived")
	default:
		e.say("recorded, but not profitable")
	}
	return nil
}

// expect schedules the UBI of verified income.
func (p *purse) expect(ctx context.Context, verified ledger.Entry) error {
	if !verified.Profitable() {
		return nil
	}
	payer, err := p.payer(ctx, true)
	if err != nil {
		return fmt.Errorf("its UBI is not scheduled, and takes `wakepurse ubi pay --wake %s` once this is mended: %w", verified.Wake, err)
	}
	return payer.Expect(ctx, verified)
}
