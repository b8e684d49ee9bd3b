package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/match"
	"github.com/wakepurse/wakepurse/ledger"
)

// Summed implements earn.Reconciler. It calls no chain.
func (r *Reconciler) Summed(ctx context.Context, line ledger.Entry) (string, error) {
	s, _, err := r.load(ctx)
	if err != nil {
		return "", r.unlessNoSumReaches(ctx, line.Block, err)
	}
	if !s.started() || line.Block > max(s.Start.Number, s.Previous.Block) { // no sum reaches that far
		return "", nil
	}
	t, err := r.withLaterSums(ctx, s)
	if errors.Is(err, ledgerline.ErrRewritten) {
		s.rewind()
		t, err = r.withLaterSums(ctx, s)
	}
	if err != nil {
		return "", err
	}
	switch {
	case line.Block <= s.Start.Number && t.OpeningBooked, line.Block <= s.BookedTo:
		return "the opening balance", nil
	case line.Block <= s.Start.Number, t.Lists(match.Item{Direction: chain.In, Tx: line.Tx, Transfer: line.Transfer}):
		return "", nil
	case line.Block <= t.RestSummedTo:
		return "a rest that the owner explained", nil
	case line.Block <= t.DustSummedTo && line.Moved.LessThan(r.dust()):
		return "dust that the owner explained", nil
	}
	return "", nil
}

// unlessNoSumReaches keeps a journal that fails from keeping income out of the books,
// wherever the ledger alone shows that the failure does not matter.
func (r *Reconciler) unlessNoSumReaches(ctx context.Context, block uint64, failure error) error {
	for line, err := range r.Ledger.Lines(ctx) {
		if err != nil {
			return err
		}
		if e := line.Entry; e.Tx == "" && e.Hold == "" && e.Block >= block && ledger.WalletKey(e.Wallet) == r.wallet() {
			return failure
		}
	}
	return nil
}

// withLaterSums is the stored Tally, with the sums that have been explained since.
func (r *Reconciler) withLaterSums(ctx context.Context, s state) (match.Tally, error) {
	t := s.Tally.Clone()
	for line, err := range ledgerline.After(ctx, r.Ledger, s.Place) {
		if err != nil {
			return t, err
		}
		if e := line.Entry; e.Tx == "" && line.Fault == nil && ledger.WalletKey(e.Wallet) == r.wallet() {
			t.Apply(match.Move{Line: line, Change: e.Moved, Block: e.Block}, match.Rules{Start: s.Start.Number})
		}
	}
	return t, nil
}

// Awaited implements earn.Reconciler. It calls no chain.
func (r *Reconciler) Awaited(ctx context.Context, byHand []ledger.Line, block uint64) ([]ledger.Line, error) {
	s, _, err := r.load(ctx)
	return s.awaited(byHand, block), err
}

// awaited leaves out the capital that is in the opening balance, if the deposit is not.
func (s *state) awaited(byHand []ledger.Line, block uint64) []ledger.Line {
	return slices.DeleteFunc(byHand, func(line ledger.Line) bool {
		wasAwaited := slices.ContainsFunc(s.AwaitedCapital, func(a match.ByHand) bool { return a.Line == line.Number })
		return block > s.Start.Number && line.Number <= s.LastLine && !wasAwaited
	})
}
