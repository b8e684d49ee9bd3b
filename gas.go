package wakepurse

import (
	"context"
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ubi"
)

// gasReader is a chain.Reader that knows a wallet's ether, in wei, as evm's does.
type gasReader interface {
	GasBalance(ctx context.Context, wallet string) (decimal.Decimal, error)
}

// gasIfKnown is in ETH.
func (p *Purse) gasIfKnown(ctx context.Context) decimal.NullDecimal {
	reader, err := p.reader()
	node, knowsGas := reader.(gasReader)
	if err != nil || !knowsGas || p.Wallet() == "" {
		return decimal.NullDecimal{}
	}
	ctx, cancel := context.WithTimeout(ctx, balanceWait)
	defer cancel()
	wei, err := node.GasBalance(ctx, p.Wallet())
	return decimal.NullDecimal{Decimal: wei.Shift(-18), Valid: err == nil}
}

// leastGas is the ETH for about ten payouts. It is zero if there is nobody to pay,
// since nothing else takes gas: a seller's facilitator pays that of a purchase.
func (p *Purse) leastGas() decimal.Decimal {
	if p.parts.UBITerms == nil || p.parts.UBIDryRun {
		return decimal.Zero
	}
	terms, err := p.parts.UBITerms()
	if err != nil {
		return decimal.Zero
	}
	plan, err := ubi.Split(0, p.Wallet(), terms)
	if err != nil || plan.Recipients == 0 && terms.CreatorBPS == 0 {
		return decimal.Zero
	}
	// About 100,000 gas at 0.01 gwei, twice Base's floor, with as much again for L1.
	perTransfer := decimal.New(2, -6)
	return perTransfer.Mul(decimal.NewFromInt(10 * int64(plan.Recipients+1)))
}

// lowGas is the Need of a wallet that has this much ETH, if that is too little.
func (p *Purse) lowGas(eth decimal.Decimal) (_ Need, low bool) {
	least := p.leastGas()
	ample := decimal.Max(decimal.New(1, -3), least.Add(least))
	return Need{
		Reason:  GasIsLow,
		Text:    fmt.Sprintf("The wallet has %s ETH, and UBI payouts stop when it runs out. Send about %s ETH to %s, and then pay any that wait.", eth, ample, p.Wallet()),
		Command: "wakepurse ubi resume",
	}, eth.LessThan(least)
}
