package inflow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
)

// Errors of [Incomes.Check] that are answers, as opposed to a failure to get one.
var (
	ErrOffChain  = errors.New("is not on the chain")
	ErrTakenBack = errors.New("was taken back in the ledger")
)

// Receipts is the part of a chain.Reader that proves income.
type Receipts interface {
	Receipt(ctx context.Context, tx string) (chain.Receipt, error)
}

// Brought is what a receipt has for e: the transfer that e names, or else all of them.
func Brought(r chain.Receipt, wallet string, e ledger.Entry) decimal.Decimal {
	isAnother := func(in Inflow) bool { return e.Transfer > 0 && max(in.Transfer, 1) != e.Transfer }
	return Total(slices.DeleteFunc(Of(r, e.Tx, ledger.WalletKey(wallet), nil), isAnother)).USDC()
}

// Incomes tells whether a wallet still has the income that it is sharing. Each is
// named as by debt.OfLine. It keeps what it has read of the ledger, so make one for
// each piece of work.
type Incomes struct {
	Wallet string
	Chain  Receipts
	// Ledger may be nil, and then only the chain is asked.
	Ledger ledger.Store
	// Untouched are incomes that cannot have been taken back yet. Sharing them does
	// not read the ledger, and so costs the same however long that is.
	Untouched []string

	takenBack *takeBacks
}

// Check fails unless the chain shows the income, and the ledger still counts it.
func (in *Incomes) Check(ctx context.Context, name string) error {
	if err := in.CheckLedger(ctx, name); err != nil {
		return err
	}
	return in.CheckChain(ctx, name)
}

// CheckChain fails unless the chain shows the income.
func (in *Incomes) CheckChain(ctx context.Context, name string) error {
	tx, transfer := debt.Transfer(name)
	receipt, err := in.Chain.Receipt(ctx, tx)
	if err != nil && !errors.Is(err, chain.ErrPending) {
		return fmt.Errorf("its income %s is not verified: %w", name, err)
	}
	if !Brought(receipt, in.Wallet, ledger.Entry{Tx: tx, Transfer: transfer}).IsPositive() {
		return fmt.Errorf("its income %s %w, as this node has it; if a reorg removed it for good, record a negative earn_usdc with that tx", name, ErrOffChain)
	}
	return nil
}

// CheckLedger fails if all of the income was taken back.
func (in *Incomes) CheckLedger(ctx context.Context, name string) error {
	back, err := in.takeBack(ctx, name)
	if err == nil && back.amount.IsPositive() && back.amount.GreaterThanOrEqual(back.netBefore) {
		return fmt.Errorf("its income %s %w", name, ErrTakenBack)
	}
	return err
}

// TakenBack is how much of the income the ledger has taken back.
func (in *Incomes) TakenBack(ctx context.Context, name string) (decimal.Decimal, error) {
	back, err := in.takeBack(ctx, name)
	return back.amount, err
}
