package earn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/ledger"
)

// Flaw is a way in which a booked line disagrees with the chain.
type Flaw string

// The flaws that Recheck finds.
const (
	Reorged    Flaw = "reorged" // the chain has no receipt for it
	Reverted   Flaw = "reverted"
	Repeated   Flaw = "repeated"
	Overstated Flaw = "overstated"
	Unreadable Flaw = "unreadable"
	Pruned     Flaw = "unknown" // the node has no receipts that old
)

// Finding is one flawed line.
type Finding struct {
	Line   int64  `json:"line"`
	Flaw   Flaw   `json:"flaw"`
	Tx     string `json:"tx,omitempty"`
	Detail string `json:"detail"`
}

// Audit is the outcome of Recheck.
type Audit struct {
	Checked int `json:"checked"` // lines compared with a receipt
	// Elsewhere counts lines whose proof is on another chain.
	Elsewhere int       `json:"elsewhere"`
	Findings  []Finding `json:"findings"`
}

// Recheck compares the booked transactions with the chain as it is now, and
// changes nothing. If the chain gives no answer it stops, with what it found so
// far: a line is never passed or flagged on a guess.
func Recheck(ctx context.Context, books ledger.Store, reader chain.Reader) (Audit, error) {
	var audit Audit
	faults, err := books.Faults(ctx)
	if err != nil {
		return audit, err
	}
	for _, f := range faults {
		audit.Findings = append(audit.Findings, Finding{Line: f.Line, Flaw: Unreadable, Detail: f.Problem})
	}
	horizon := sync.OnceValues(func() (time.Time, error) { return receiptsSince(ctx, reader) })
	firstIncome, shown := map[string]int64{}, map[string]ledger.Entry{}
	for line, err := range books.Lines(ctx) {
		if err != nil {
			return audit, err
		}
		e := line.Entry
		if line.Fault != nil {
			shown[line.Fault.Hash] = line.Shown
		}
		if line.Fault != nil || e.ID() == "" || e.Hold != "" {
			continue
		}
		flag := func(flaw Flaw, format string, args ...any) {
			audit.Findings = append(audit.Findings, Finding{line.Number, flaw, e.Tx, fmt.Sprintf(format, args...)})
		}
		if first, seen := firstIncome[e.ID()]; seen && e.Earn.IsPositive() {
			flag(Repeated, "line %d books the same income, so %s USDC is counted twice", first, e.Earn)
			continue
		} else if e.Earn.IsPositive() {
			firstIncome[e.ID()] = line.Number
		}
		hash, isHash := ledger.TxHash(e.Tx)
		// A repair may leave out the source that tells its line's chain.
		if !isHash || !inflow.OnBase(e) || e.Chain == "" && !inflow.OnBase(shown[e.Repairs]) {
			if isHash || e.Block == 0 { // or else it is a sum that the owner explained, and has no proof
				audit.Elsewhere++
			}
			continue
		}
		receipt, err := reader.Receipt(ctx, hash)
		pruned := false
		if errors.Is(err, chain.ErrPending) {
			since, horizonErr := horizon()
			pruned = !since.IsZero() && e.Time.Add(-bookingDelay).Before(since)
			err = cmp.Or(horizonErr, err)
		}
		switch arrived := brought(receipt, e); {
		case pruned:
			flag(Pruned, "this node does not know: it keeps no receipts that old, so ask an archive node before you take anything back")
			continue
		case errors.Is(err, chain.ErrPending) && e.Repairs != "" && e.Chain == "":
			flag(Reorged, "Base has no receipt for it, and it earned %s USDC in the books; look it up before taking that back, since the line that it repairs may have named another chain", e.Earn)
		case errors.Is(err, chain.ErrPending):
			flag(Reorged, "the chain has no receipt for it: it was reorged away or never mined, and earned %s USDC in the books", e.Earn)
		case err != nil:
			return audit, fmt.Errorf("line %d could not be checked: %w", line.Number, err)
		case !receipt.Success && (e.Earn.IsPositive() || e.Status == ledger.StatusSuccess):
			flag(Reverted, "it reverted, and earned %s USDC in the books", e.Earn)
		case e.Earn.IsPositive() && e.Earn.GreaterThan(arrived) && ledger.WalletKey(e.Wallet) != "":
			flag(Overstated, "it earned %s USDC in the books, and changed the wallet by %s", e.Earn, arrived)
		}
		audit.Checked++
	}
	return audit, nil
}

// brought is what a transaction has for the line e: one transfer, or all of them.
func brought(r chain.Receipt, e ledger.Entry) decimal.Decimal {
	wallet := ledger.WalletKey(e.Wallet)
	inflows := inflow.Of(r, e.Tx, wallet, nil)
	if inflows == nil {
		return r.Change(wallet)
	}
	return inflow.Total(slices.DeleteFunc(inflows, func(in inflow.Inflow) bool { return e.Transfer > 0 && in.Transfer != e.Transfer })).USDC()
}

// bookingDelay is how long before its line a transaction is taken to be mined.
const bookingDelay = 24 * time.Hour

// receiptsSince is zero for a reader that has every receipt, or does not say.
func receiptsSince(ctx context.Context, reader chain.Reader) (time.Time, error) {
	if node, ok := reader.(interface {
		ReceiptsSince(context.Context) (time.Time, error)
	}); ok {
		return node.ReceiptsSince(ctx)
	}
	return time.Time{}, nil
}
