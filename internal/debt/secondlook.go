package debt

import (
	"fmt"

	"github.com/wakepurse/wakepurse/ledger"
)

// SecondLook is the FillID of a line that books the income of tx after an earlier
// line booked it at zero, as happens with the wrong token's address. Being a fill
// gives the line an identity of its own, so that it too is booked once.
func SecondLook(tx string) string { return "second-look:" + tx }

// Joined is the line of a second look, with the cost of the first line added.
func Joined(first, second ledger.Entry) ledger.Entry {
	second.Cost = second.Cost.Add(first.Cost)
	second.Net = second.Net.Add(first.Net)
	return second
}

// CostOf is the FillID of the line with a claim's cost, where the claimed transfer
// of tx has a line that cannot take it.
func CostOf(tx string, transfer int) string { return fmt.Sprintf("cost:%s/%d", tx, max(transfer, 1)) }
