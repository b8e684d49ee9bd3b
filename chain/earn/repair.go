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
	// A repair stands for its own proof and for that of its line, which may differ.
	idsOf := func(e ledger.Entry) []string {
		return slices.DeleteFunc([]string{e.ID(), unreadable[e.Repairs]}, func(id string) bool { return id == "" })
	}
	ids := idsOf(repair)
	if len(ids) == 0 {
		return nil
	}
	for line, err := range b.Ledger.Lines(ctx) {
		if err != nil {
			return err
		}
		for _, id := range idsOf(line.Entry) {
			if line.Entry.Earn.IsPositive() && slices.Contains(ids, id) {
				return errBooked(id, fmt.Sprint("line ", line.Number), line.Entry)
			}
		}
	}
	return nil
}

func errBooked(id, where string, booked ledger.Entry) error {
	return fmt.Errorf("%s is booked already, on %s, with earn %s and cost %s; repair this one with amounts of 0", id, where, booked.Earn, booked.Cost)
}
