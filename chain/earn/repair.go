package earn

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/wakepurse/wakepurse/ledger"
)

// prepareRepair gives a repair with income the proof that its line shows, so
// that the store books that income once, whether it is presented later or
// another repair races this one. It refuses income that is booked already, or
// that could be booked again.
func (b Books) prepareRepair(ctx context.Context, repair ledger.Entry) (ledger.Entry, error) {
	unreadable := map[string]ledger.Line{} // by hash
	for line, err := range b.Ledger.Lines(ctx) {
		if err != nil {
			return repair, err
		}
		if line.Fault != nil {
			unreadable[line.Fault.Hash] = line
		}
	}
	shownID := func(e ledger.Entry) string {
		shown := unreadable[e.Repairs].Shown
		shown.Wallet = e.Wallet
		return shown.ID()
	}
	if id, s := shownID(repair), unreadable[repair.Repairs].Shown; id != "" {
		repair.Tx, repair.Sig, repair.FillID = cmp.Or(repair.Tx, s.Tx), cmp.Or(repair.Sig, s.Sig), cmp.Or(repair.FillID, s.FillID)
		repair.Chain, repair.Wake = cmp.Or(repair.Chain, s.Chain), cmp.Or(repair.Wake, s.Wake)
		if repair.ID() != id {
			return repair, fmt.Errorf("the line shows %q, which another proof would leave free to be booked again; name no proof, or repair it with amounts of 0 and record its income anew", id)
		}
	}
	// A repair stands for its own proof and for that of its line, which one that
	// was appended by other means may lack.
	idsOf := func(e ledger.Entry) []string {
		ids := []string{e.ID(), unreadable[e.Repairs].Entry.ID(), shownID(e)}
		return slices.DeleteFunc(ids, func(id string) bool { return id == "" })
	}
	ids := idsOf(repair)
	for line, err := range b.Ledger.Lines(ctx) {
		if err != nil {
			return repair, err
		}
		if !line.Entry.Earn.IsPositive() {
			continue
		}
		// The repair's line may have been cut off just before its fill.
		for _, id := range append(idsOf(line.Entry), withoutFill(line.Entry)) {
			if slices.Contains(ids, id) {
				return repair, errBooked(id, fmt.Sprint("line ", line.Number), line.Entry)
			}
		}
	}
	if b.UnprovenRepairs {
		return repair, nil
	}
	return repair, provable(unreadable[repair.Repairs])
}

// provable refuses income for a line that may have lost its proof. Nothing would
// then tell that income from the same one, presented before or after.
func provable(line ledger.Line) error {
	s := line.Shown
	if line.Fault == nil || line.Fault.Wallet != "" || s.FillID != "" || s.ID() != "" && !onHyperliquid(s) {
		return nil
	}
	return fmt.Errorf("line %d does not show one whole proof, so its income could count twice; repair it with amounts of 0 and present the income again or, if no other line has it or will, add --unproven", line.Number)
}

// withoutFill is the ID that e would have if its line ended before its fill.
func withoutFill(e ledger.Entry) string {
	e.FillID = ""
	return e.ID()
}

// checkFill refuses a fill whose transaction a repair books with no fill. That
// repair may be of this very fill, on a line that did not show its chain.
func (b Books) checkFill(ctx context.Context, fill ledger.Entry) error {
	id := withoutFill(fill)
	if id == "" {
		return nil
	}
	first, found, err := b.Ledger.Find(ctx, id)
	if err != nil || !found {
		return err
	}
	repair, err := b.repairOf(ctx, first)
	if err != nil || repair.Repairs == "" || !repair.Earn.IsPositive() {
		return err
	}
	way := "if fill " + fill.FillID + " is another one, record it without its transaction"
	if fill.Repairs != "" {
		way = "repair this one with amounts of 0, and " + way
	}
	return fmt.Errorf("a repair books %s with earn %s, and does not say which fill that was; %s", id, repair.Earn, way)
}

// repairOf is the repair that books income under the ID of first, which is then
// an unreadable line. With no such repair it is first.
func (b Books) repairOf(ctx context.Context, first ledger.Entry) (ledger.Entry, error) {
	id := first.ID()
	for line, err := range b.Ledger.Lines(ctx) {
		if e := line.Entry; err != nil || e.Repairs != "" && e.Earn.IsPositive() && e.ID() == id {
			return e, err
		}
	}
	return first, nil
}

func errBooked(id, where string, booked ledger.Entry) error {
	return fmt.Errorf("%s is booked already, on %s, with earn %s and cost %s; repair this one with amounts of 0", id, where, booked.Earn, booked.Cost)
}
