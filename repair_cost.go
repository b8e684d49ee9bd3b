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
	// A call's line ends in its hold, and has no wake and no proof before that.
	mayBeCall := damaged.Fault.Wallet == "" && shown.ID() == "" && shown.Wake == ""
	couldBe := func(wallet, source string) bool {
		sameSource := shown.Source == "" || ledger.SourceKey(source) == ledger.SourceKey(shown.Source)
		return mayBeCall && !vouched && sameSource && ledger.WalletKey(wallet) == ledger.WalletKey(repair.Wallet)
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
		settledSince := e.Hold != "" && line.Number > damaged.Number && couldBe(e.Wallet, e.Source)
		if e.Cost.Equal(repair.Cost) && (settledSince || sameID && !vouched) {
			return doubtfulCostError(fmt.Sprintf("line %d may be the same cost, which would count twice; repair this one with amounts of 0", line.Number))
		}
	}
	if !mayBeCall || vouched {
		return nil
	}
	for h, err := range p.parts.Journal.Holds(ctx, false) {
		if err != nil {
			return err
		}
		if h.Kind == spend.Call && h.Open() && couldBe(h.Wallet, h.Source) {
			return doubtfulCostError(fmt.Sprintf("line %d may be the cost of the open call %s, which would count twice; repair it with amounts of 0 and settle the call", damaged.Number, safetext.Line(h.Key)))
		}
	}
	return nil
}
