package wakepurse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

// Correction is what the owner says of a ledger line that cannot be read.
type Correction struct {
	// Earn and Cost are its real amounts. With both zero it counts for nothing,
	// and its income can be presented again.
	Earn, Cost decimal.Decimal
	// Wallet, Source and Tx are needed only where the line does not show them.
	// A Wallet must be an address, and the line's own if it shows one.
	// A Source that points to "" is the wallet alone.
	Wallet string
	Source *string
	Tx     string
	// Unproven vouches for income whose line shows no whole proof: that no other
	// line has it, now or later. It vouches in the same way for a cost that may
	// be a paid call's, or be on another line.
	Unproven bool
	// DropSwallowed says that the whole lines which ran into this one have been
	// seen, and are recorded anew or not wanted. Without it, the amounts must cover their losses.
	DropSwallowed bool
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
	faults, err := p.parts.Ledger.Faults(ctx)
	if err != nil || len(faults) == 0 {
		return faults, err
	}
	for line, err := range p.parts.Ledger.Lines(ctx) {
		if err != nil {
			return nil, err
		}
		if line.Swallowed == "" {
			continue
		}
		if i := slices.IndexFunc(faults, func(f ledger.Fault) bool { return f.Line == line.Number }); i >= 0 {
			faults[i].Problem += "; " + describeSwallowed(line)
		}
	}
	return faults, nil
}

// Repair appends a line that counts in place of an unreadable one, which stays
// as it is. It refuses where it would have to guess, where income or a cost could
// count twice, and where a loss could leave the books unseen.
func (p *Purse) Repair(ctx context.Context, fault ledger.Fault, c Correction) (earn.Result, error) {
	books, err := p.books()
	if err != nil {
		return earn.Result{}, err
	}
	damaged, err := p.namedLine(ctx, fault)
	if err != nil {
		return earn.Result{}, err
	}
	fault, shown := *damaged.Fault, damaged.Shown
	if err := checkWallet(c.Wallet, damaged); err != nil {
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
	if !c.DropSwallowed && !coversLosses(line, damaged.Swallowed) {
		return earn.Result{}, fmt.Errorf("line %d: %s; %w", fault.Line, describeSwallowed(damaged), ErrSwallowed)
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
	if c.Cost.IsPositive() && c.Earn.IsZero() {
		line.Hold = shown.Hold // so that settling the call finds its cost booked
		if err := p.checkCost(ctx, line, damaged, c.Unproven); err != nil {
			return earn.Result{}, err
		}
	}
	books.UnprovenRepairs = c.Unproven
	r, err := p.recordIn(ctx, books, line)
	if err == nil && damaged.Swallowed != "" {
		r.Notes = append(r.Notes, fmt.Sprintf("line %d: %s; record anew what this repair leaves out", fault.Line, describeSwallowed(damaged)))
	}
	return r, err
}

// namedLine is the line of fault, if a repair made now would count for that line.
// A repair names its line by hash, and so goes to the first of several that are alike.
func (p *Purse) namedLine(ctx context.Context, fault ledger.Fault) (ledger.Line, error) {
	open, err := p.parts.Ledger.Faults(ctx)
	if err != nil {
		return ledger.Line{}, err
	}
	alike := slices.DeleteFunc(open, func(f ledger.Fault) bool { return f.Hash != fault.Hash })
	switch i := slices.IndexFunc(alike, func(f ledger.Fault) bool { return f.Line == fault.Line || fault.Line == 0 }); {
	case i < 0:
		return ledger.Line{}, ledger.ErrNothingToRepair
	case i > 0:
		return ledger.Line{}, fmt.Errorf("line %d has the same text as line %d, which must be repaired first", fault.Line, alike[0].Line)
	}
	for line, err := range p.parts.Ledger.Lines(ctx) {
		if err != nil || line.Number == alike[0].Line && line.Fault != nil {
			return line, err
		}
	}
	return ledger.Line{}, ledger.ErrNothingToRepair
}

// checkWallet refuses a wallet under which the line's amounts would leave the
// books of the one that they belong to.
func checkWallet(given string, damaged ledger.Line) error {
	key, own := ledger.WalletKey(given), cmp.Or(damaged.Fault.Wallet, ledger.WalletKey(damaged.Shown.Wallet))
	switch {
	case given == "" || own != "" && key == own:
		return nil
	case own != "":
		return fmt.Errorf("line %d is that of %s, and not of the wallet given; leave the wallet out", damaged.Number, safetext.Line(own))
	case isSolanaAddress(strings.TrimSpace(given)):
		return nil
	}
	if _, err := chain.ParseAddress(given); err != nil {
		return fmt.Errorf("the wallet is %w", err)
	}
	return nil
}

func isSolanaAddress(text string) bool {
	const base58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	const hex = "0123456789abcdefABCDEF" // an EVM address that lost its 0x may be base58 too
	return len(text) >= 32 && len(text) <= 44 && strings.Trim(text, base58) == "" && strings.Trim(text, hex) != ""
}
