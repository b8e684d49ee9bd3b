package reportcmd

import (
	"fmt"

	"github.com/wakepurse/wakepurse"
)

// verdict says whether the books matched the wallet.
func (s statement) verdict() string {
	c := s.Comparison
	at := "at the last comparison, " + when(c.Time) + " UTC"
	switch {
	case s.Wallet == "":
		return "No wallet is set, so this covers all in the ledger, and is compared with no wallet."
	case c.Result == wakepurse.NotCompared:
		return "Nobody has compared the books with the wallet. `wakepurse reconcile` does."
	case c.Result == wakepurse.Matched:
		return fmt.Sprintf("The books matched the wallet %s.", at)
	case c.Result == wakepurse.MoneyUnexplained:
		return fmt.Sprintf("The books did not match the wallet %s: %s unexplained.", at, counted(len(c.Unexplained), "movement is", "movements are"))
	case c.Result == wakepurse.OpeningNotBooked:
		return fmt.Sprintf("The books did not match the wallet %s: they lack some of what it started with. Nothing since is unexplained.", at)
	}
	return fmt.Sprintf("The books did not match the wallet %s: it held %s USDC less.", at, amount(c.Books.Sub(c.Wallet)))
}

// notes are all that a reader must know before relying on the figures.
func (s statement) notes() (notes []string) {
	if s.Comparison.Result != wakepurse.NotCompared {
		notes = s.comparisonNotes()
	}
	if s.Unreadable > 0 {
		notes = append(notes, counted(s.Unreadable, "line of the ledger cannot be read, and is", "lines of the ledger cannot be read, and are")+
			" in no sum; see `wakepurse ledger repair`.")
	}
	if s.Undated > 0 {
		notes = append(notes, counted(s.Undated, "movement has", "movements have")+" no date. Such a line goes with the line before it, and such a payout before all else.")
	}
	return notes
}

func (s statement) comparisonNotes() []string {
	c := s.Comparison
	notes := []string{fmt.Sprintf("The wallet then held %s USDC, and the books %s.", amount(c.Wallet), amount(c.Books))}
	if c.Result == wakepurse.Matched && c.Books.LessThan(c.Wallet) {
		notes = append(notes, "Costs paid outside the wallet, and income that is not final yet, make the books lower. That is no mismatch.")
	}
	if c.Result == wakepurse.WalletLower {
		notes = append(notes, "Nothing is unexplained, so a payment was on its way, some money is held elsewhere, or it was gone before comparing started.")
	}
	if c.OpeningUnbooked.IsPositive() {
		notes = append(notes, amount(c.OpeningUnbooked)+" USDC that the wallet started with is in no balance here. "+
			"If it is the owner's, `wakepurse reconcile explain opening --as capital` books it.")
	}
	if c.NetOnly {
		notes = append(notes, "Not all of the chain's logs were read, so an outflow and an equal inflow may hide each other.")
	}
	if s.Period.From.Before(c.Since) {
		notes = append(notes, "No movement before "+when(c.Since)+" UTC was compared.")
	}
	if s.Period.Before.IsZero() || s.Period.Before.After(c.Time) {
		notes = append(notes, "The period goes on after that comparison; `wakepurse reconcile` makes a new one.")
	}
	return notes
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
