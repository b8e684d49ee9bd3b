package wakepurse

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/reconcile"
)

// Comparison is how the books and the wallet compared at the last reconciling,
// whichever period a [Statement] is for.
type Comparison struct {
	// Result is all that is set if it is NotCompared.
	Result ComparisonResult `json:"result"`
	Time   time.Time        `json:"time,omitzero"`
	// Since is when reconciling started. No earlier movement was looked at.
	Since time.Time `json:"since,omitzero"`
	// Wallet is what the wallet held at Time, and Books the ledger's net less payouts
	// up to then. Costs that were paid outside the wallet make Books lower, which is
	// no mismatch.
	Wallet decimal.Decimal `json:"wallet_usdc,omitzero"`
	Books  decimal.Decimal `json:"books_usdc,omitzero"`
	// OpeningUnbooked is what the wallet held at Since and the books lack. It is in no
	// balance of a Statement.
	OpeningUnbooked decimal.Decimal         `json:"opening_unbooked_usdc,omitzero"`
	Unexplained     []reconcile.Unexplained `json:"unexplained"`
	// NetOnly means that some logs were not read, so an outflow and an equal inflow
	// may have hidden each other.
	NetOnly bool `json:"net_only,omitzero"`
}

// ComparisonResult says whether the books matched the wallet. It is a stable code.
type ComparisonResult string

// The results. The first that applies is given.
const (
	NotCompared      ComparisonResult = "not_compared" // nobody has looked
	MoneyUnexplained ComparisonResult = "unexplained"
	OpeningNotBooked ComparisonResult = "opening_unbooked"
	// WalletLower means that nothing is unexplained, and yet the wallet held less than the
	// books. A payment was on its way, some money is held elsewhere, or it was gone
	// before reconciling started.
	WalletLower ComparisonResult = "wallet_lower"
	Matched     ComparisonResult = "matched"
)

func comparisonOf(r reconcile.Report, books decimal.Decimal) Comparison {
	if r.Time.IsZero() {
		return Comparison{Result: NotCompared}
	}
	c := Comparison{
		Time: r.Time.UTC(), Since: r.Start.Time.UTC(), Wallet: r.Balance, Books: books,
		OpeningUnbooked: r.OpeningUnbooked, Unexplained: r.Unexplained, NetOnly: r.NoLogs != "" || r.Unread > 0,
	}
	switch {
	case len(r.Unexplained) > 0:
		c.Result = MoneyUnexplained
	case r.OpeningUnbooked.IsPositive():
		c.Result = OpeningNotBooked
	case r.Balance.LessThan(books):
		c.Result = WalletLower
	default:
		c.Result = Matched
	}
	return c
}
