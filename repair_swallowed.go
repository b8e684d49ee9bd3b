package wakepurse

import (
	"errors"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

// ErrSwallowed means a repair was refused because it would drop the loss on a whole
// line that ran into the unreadable one. See [Correction.DropSwallowed].
var ErrSwallowed = errors.New("give its wallet, source and amounts in the repair, or record it anew and then drop it")

func describeSwallowed(damaged ledger.Line) string {
	const longest = 600
	var whole []string
	for text := range strings.Lines(damaged.Swallowed) {
		whole = append(whole, safetext.Clip(safetext.Line(strings.TrimSpace(text)), longest))
	}
	return "it holds whole JSON, which does not count by itself: " + strings.Join(whole, " ")
}

// coversLosses reports whether repair books every loss of the swallowed lines,
// for the wallet and the source that made it. Income that is left out can only
// halt the wallet sooner, and can be presented again.
func coversLosses(repair ledger.Entry, swallowed string) bool {
	var reader ledgerline.Reader
	var lost decimal.Decimal
	for text := range strings.Lines(swallowed) {
		line, _ := reader.Parse(0, []byte(text))
		if line.Fault != nil {
			return false
		}
		e := line.Entry
		if !lossOf(e).IsPositive() {
			continue
		}
		if ledger.WalletKey(e.Wallet) != ledger.WalletKey(repair.Wallet) || ledger.SourceKey(e.Source) != ledger.SourceKey(repair.Source) {
			return false
		}
		lost = lost.Add(lossOf(e))
	}
	repair.Net = repair.Earn.Sub(repair.Cost)
	return lossOf(repair).GreaterThanOrEqual(lost)
}

// lossOf is all that lowers e's net: its cost, and any income that it takes back.
func lossOf(e ledger.Entry) decimal.Decimal {
	return decimal.Max(e.Earn, e.Net, decimal.Zero).Sub(e.Net)
}
