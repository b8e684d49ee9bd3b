package earn

import (
	"context"
	"fmt"
	"slices"

	"github.com/wakepurse/wakepurse/ledger"
)

// checkUnbooked refuses a repair whose income is on a line that can be read, as
// when it was presented again. The first line with its ID does not tell, since
// that may be an unreadable one.
//
// A repair with no proof gets the transaction that its cut-off line shows, so
// that the income is not booked when it is presented later.
func (b Books) checkUnbooked(ctx context.Context, repair ledger.Entry) (ledger.Entry, error) {
	unreadable := map[string]ledger.Line{} // by hash
	for line, err := range b.Ledger.Lines(ctx) {
		if err != nil {
			return repair, err
		}
		if line.Fault != nil {
			unreadable[line.Fault.Hash] = line
		}
	}
	if repair.Tx == "" && repair.ID() == "" {
		repair.Tx = unreadable[repair.Repairs].ShownTx
	}
	// A repair stands for its own proof and for that of its line, which may differ.
	idsOf := func(e ledger.Entry) []string {
		line := unreadable[e.Repairs]
		ids := []string{e.ID(), line.Entry.ID(), ledger.Entry{Wallet: e.Wallet, Tx: line.ShownTx}.ID()}
		return slices.DeleteFunc(ids, func(id string) bool { return id == "" })
	}
	ids := idsOf(repair)
	if len(ids) == 0 {
		return repair, nil
	}
	for line, err := range b.Ledger.Lines(ctx) {
		if err != nil {
			return repair, err
		}
		for _, id := range idsOf(line.Entry) {
			if line.Entry.Earn.IsPositive() && slices.Contains(ids, id) {
				return repair, errBooked(id, fmt.Sprint("line ", line.Number), line.Entry)
			}
		}
	}
	return repair, nil
}

func errBooked(id, where string, booked ledger.Entry) error {
	return fmt.Errorf("%s is booked already, on %s, with earn %s and cost %s; repair this one with amounts of 0", id, where, booked.Earn, booked.Cost)
}
