package earn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

// ErrUnproven means a repair was refused because nothing proves that its income
// is not booked in another way. A caller who knows that it is not, and will not
// be, vouches for it with [Books.UnprovenRepairs].
var ErrUnproven = errors.New("its income could count twice")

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
		repair.Transfer = s.Transfer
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
	ids, doubt := idsOf(repair), provable(unreadable[repair.Repairs])
	for line, err := range b.Ledger.Lines(ctx) {
		if err != nil {
			return repair, err
		}
		if !line.Entry.Earn.IsPositive() {
			continue
		}
		for _, id := range idsOf(line.Entry) {
			if slices.Contains(ids, id) {
				return repair, errBooked(id, fmt.Sprint("line ", line.Number), line.Entry)
			}
		}
		// The repair's line may have been cut off just before its fill.
		if line.Entry.FillID != "" && slices.Contains(ids, withoutFill(line.Entry)) {
			doubt = fmt.Errorf("line %d books fill %s of the same transaction, with earn %s, and this line names no fill, so %w; %s",
				line.Number, safetext.Line(line.Entry.FillID), line.Entry.Earn, ErrUnproven, waysOut(unreadable[repair.Repairs]))
		}
	}
	if b.UnprovenRepairs {
		return repair, nil
	}
	return repair, doubt
}

// provable refuses income for a line that may have lost its proof. Nothing would
// then tell that income from the same one, presented before or after.
func provable(line ledger.Line) error {
	s := line.Shown
	if line.Fault == nil || line.Fault.Wallet != "" || s.FillID != "" || s.ID() != "" && !inflow.OnHyperliquid(s) {
		return nil
	}
	return fmt.Errorf("line %d does not show one whole proof, so %w; %s", line.Number, ErrUnproven, waysOut(line))
}

// waysOut is what to do with an unreadable line whose income is in doubt.
func waysOut(line ledger.Line) string {
	if line.Entry.ID() != "" { // it keeps its proof, which cannot be presented again
		return "if another line has that income, repair it with amounts of 0 or, if none has it or will, vouch for the income"
	}
	return "repair it with amounts of 0 and present the income again or, if no other line has it or will, vouch for the income"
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
	if id == "" || fill.Repairs != "" && b.UnprovenRepairs {
		return nil
	}
	repair, found, err := b.Ledger.Find(ctx, id)
	if err != nil || !found {
		return err
	}
	if !repair.Earn.IsPositive() { // no repair follows a line with income
		repair, err = b.repairOf(ctx, repair)
	}
	if err != nil || repair.Repairs == "" || !repair.Earn.IsPositive() {
		return err
	}
	doubt := fmt.Sprintf("a repair books %s with earn %s, and does not say which fill that was", id, repair.Earn)
	if fill.Repairs != "" {
		return fmt.Errorf("%s, so %w; if it was fill %s, repair this line with amounts of 0, and if not, vouch for the income", doubt, ErrUnproven, fill.FillID)
	}
	if _, booked, err := b.Ledger.Find(ctx, fill.ID()); err != nil || booked {
		return err // a retry, which adds nothing
	}
	return fmt.Errorf("%s; if fill %s is another one, record it without its transaction", doubt, fill.FillID)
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
