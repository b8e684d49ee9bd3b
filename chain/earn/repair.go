package earn

import (
	"cmp"
	"context"
	"fmt"

	"github.com/wakepurse/wakepurse/ledger"
)

// checkUnbooked refuses a repair whose income is on a line that can be read, as
// when it was presented again. The first line with its ID does not tell, since
// that may be an unreadable one.
func (b Books) checkUnbooked(ctx context.Context, repair ledger.Entry) error {
	unreadable := map[string]string{} // the ID of such a line, by its hash
	for line, err := range b.Ledger.Lines(ctx) {
		if err != nil {
			return err
		}
		if id := line.Entry.ID(); line.Fault != nil && id != "" {
			unreadable[line.Fault.Hash] = id
		}
	}
	idOf := func(e ledger.Entry) string { return cmp.Or(e.ID(), unreadable[e.Repairs]) }
	id := idOf(repair)
	if id == "" {
		return nil
	}
	for line, err := range b.Ledger.Lines(ctx) {
		if err != nil {
			return err
		}
		if e := line.Entry; e.Earn.IsPositive() && idOf(e) == id {
			return errBooked(id, fmt.Sprint("line ", line.Number), e)
		}
	}
	return nil
}

func errBooked(id, where string, booked ledger.Entry) error {
	return fmt.Errorf("%s is booked already, on %s, with earn %s and cost %s; repair this one with amounts of 0", id, where, booked.Earn, booked.Cost)
}
