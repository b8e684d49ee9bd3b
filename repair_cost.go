package wakepurse

import (
	"context"
	"fmt"

	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

// doubtfulCostError is an [earn.ErrUnproven] about a cost. It holds the reason for the doubt.
type doubtfulCostError string

func (e doubtfulCostError) Error() string {
	return string(e) + " or, if this is another cost, vouch for it"
}

func (doubtfulCostError) Is(target error) bool { return target == earn.ErrUnproven }

// checkCost refuses a repair whose cost could count twice: whoever was writing
// the line when it tore has tried again, or will.
func (p *Purse) checkCost(ctx context.Context, repair ledger.Entry, damaged ledger.Line, vouched bool) error {
	shown := damaged.Shown
	shown.Wallet = repair.Wallet
	// The line of a call or a purchase ends in its hold. Before that it has no wake,
	// and no proof but a purchase's transaction.
	mayHaveHold := !vouched && damaged.Fault.Wallet == "" && shown.Wake+shown.Sig+shown.FillID+shown.Hold == ""
	couldBe := func(wallet, source string, isPurchase bool) bool {
		sameSource := shown.Source == "" || ledger.SourceKey(source) == ledger.SourceKey(shown.Source)
		sameWallet := ledger.WalletKey(wallet) == ledger.WalletKey(repair.Wallet)
		return mayHaveHold && sameSource && sameWallet && (isPurchase || shown.ID() == "")
	}
	for line, err := range p.parts.Ledger.Lines(ctx) {
		if err != nil {
			return err
		}
		e := line.Entry
		sameID := e.ID() != "" && e.ID() == shown.ID()
		if sameID && e.Hold != "" && e.Cost.IsPositive() {
			return fmt.Errorf("line %d books the cost of the call %s already; repair this one with amounts of 0", line.Number, safetext.Line(e.Hold))
		}
		settledSince := e.Hold != "" && line.Number > damaged.Number && couldBe(e.Wallet, e.Source, e.Payee != "")
		if e.Cost.Equal(repair.Cost) && (settledSince || sameID && !vouched) {
			return doubtfulCostError(fmt.Sprintf("line %d may be the same cost, which would count twice; repair this one with amounts of 0", line.Number))
		}
	}
	if !mayHaveHold {
		return nil
	}
	for h, err := range p.parts.Journal.Holds(ctx, false) {
		if err != nil {
			return err
		}
		if !h.Kind.InLedger() || !h.Open() || !couldBe(h.Wallet, h.Source, h.Kind == spend.Purchase) {
			continue
		}
		wayOut := "settle the call"
		if h.Kind == spend.Purchase {
			wayOut = "let a wake book the purchase"
		}
		return doubtfulCostError(fmt.Sprintf("line %d may be the cost of the open %s %s, which would count twice; repair it with amounts of 0 and %s",
			damaged.Number, h.Kind, safetext.Line(h.Key), wayOut))
	}
	return nil
}
