package earn

import (
	"context"
	"fmt"

	"github.com/wakepurse/wakepurse/ledger"
)

// isProvenCost reports whether e is a cost alone, and names what paid it.
func isProvenCost(e ledger.Entry) bool {
	return e.Earn.IsZero() && e.Cost.IsPositive() && e.Repairs == "" && e.ID() != ""
}

// recordCost books a proven cost once. One transaction may pay for several
// things, so a cost with another amount, source or task is booked beside the first.
func (b Books) recordCost(ctx context.Context, e ledger.Entry) (Result, error) {
	first, added, err := b.Ledger.AppendOnce(ctx, e)
	if err != nil {
		return Result{}, err
	}
	if added {
		return b.conclude(ctx, Result{Line: e}), nil
	}
	same, found, err := b.findCost(ctx, e)
	if err != nil {
		return Result{}, err
	}
	if found {
		return b.conclude(ctx, Result{Line: same, Duplicate: true}), nil
	}
	if err := b.Ledger.Append(ctx, e); err != nil {
		return Result{}, err
	}
	r := Result{Line: e}
	if first.Cost.IsPositive() {
		r.Notes = []string{fmt.Sprintf("%s has a cost of %s already, and this one is booked as well; if they are one, take it back with a negative cost_usdc", e.ID(), first.Cost)}
	}
	return b.conclude(ctx, r), nil
}

// findCost is a line that books the same cost as e, and was not taken back.
func (b Books) findCost(ctx context.Context, e ledger.Entry) (same ledger.Entry, found bool, err error) {
	id, standing := e.ID(), 0
	for line, err := range b.Ledger.Lines(ctx) {
		if err != nil {
			return same, false, err
		}
		other := line.Entry
		if other.ID() != id || ledger.SourceKey(other.Source) != ledger.SourceKey(e.Source) {
			continue
		}
		switch {
		case other.Cost.Equal(e.Cost) && other.Task == e.Task:
			same = other
			standing++
		case other.Cost.Equal(e.Cost.Neg()):
			standing--
		}
	}
	return same, standing > 0, nil
}
