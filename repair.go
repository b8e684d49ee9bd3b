package wakepurse

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/ledger"
)

// Correction is what the owner says of a ledger line that cannot be read.
type Correction struct {
	// Earn and Cost are its real amounts. With both zero it counts for nothing,
	// and its income can be presented again.
	Earn, Cost decimal.Decimal
	// Wallet, Source and Tx are needed only where the line does not show them.
	// A Source that points to "" is the wallet alone.
	Wallet string
	Source *string
	Tx     string
	// Unproven vouches for income whose line shows no whole proof: that no other
	// line has it, now or later.
	Unproven bool
}

// IncompleteCorrectionError says what neither a line nor its Correction shows.
type IncompleteCorrectionError struct {
	Line                     int64
	NeedsWallet, NeedsSource bool
}

func (e *IncompleteCorrectionError) Error() string {
	var missing []string
	if e.NeedsWallet {
		missing = append(missing, "whose it is")
	}
	if e.NeedsSource {
		missing = append(missing, "which source made this loss")
	}
	return fmt.Sprintf("line %d does not say %s", e.Line, strings.Join(missing, "; nor "))
}

// Faults lists the ledger's lines that cannot be read and wait for a Repair.
// Spending is halted while one of them may be the wallet's.
func (p *Purse) Faults(ctx context.Context) ([]ledger.Fault, error) {
	if err := p.needBooks(); err != nil {
		return nil, err
	}
	return p.parts.Ledger.Faults(ctx)
}

// Repair appends a line that counts in place of an unreadable one, which stays
// as it is. It refuses where it would have to guess, or where income could count
// twice.
func (p *Purse) Repair(ctx context.Context, fault ledger.Fault, c Correction) (earn.Result, error) {
	books, err := p.books()
	if err != nil {
		return earn.Result{}, err
	}
	shown, err := p.shownOn(ctx, fault.Line)
	if err != nil {
		return earn.Result{}, err
	}
	line := ledger.Entry{
		Wallet: cmp.Or(c.Wallet, fault.Wallet, shown.Wallet), Source: cmp.Or(fault.Source, shown.Source),
		Task: fmt.Sprintf("repair of line %d", fault.Line), Earn: c.Earn, Cost: c.Cost, Tx: c.Tx, Repairs: fault.Hash,
	}
	if c.Source != nil {
		line.Source = cmp.Or(*c.Source, line.Source)
	}
	if c.Earn.IsZero() && c.Cost.IsZero() {
		line.Tx = "" // so that its income can be presented again
		if ledger.WalletKey(line.Wallet) == "" {
			line.Wallet = p.Wallet() // nobody's net changes
		}
	}
	torn, isLoss := fault.Wallet == "", c.Cost.GreaterThan(c.Earn)
	incomplete := &IncompleteCorrectionError{
		Line:        fault.Line,
		NeedsWallet: ledger.WalletKey(line.Wallet) == "",
		NeedsSource: torn && isLoss && line.Source == "" && c.Source == nil,
	}
	if incomplete.NeedsWallet || incomplete.NeedsSource {
		return earn.Result{}, incomplete
	}
	books.UnprovenRepairs = c.Unproven
	return p.recordIn(ctx, books, line)
}

// shownOn is what can still be read on an unreadable line.
func (p *Purse) shownOn(ctx context.Context, number int64) (ledger.Entry, error) {
	for line, err := range p.parts.Ledger.Lines(ctx) {
		if err != nil || line.Number == number {
			return line.Shown, err
		}
	}
	return ledger.Entry{}, nil
}
