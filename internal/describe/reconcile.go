package describe

import (
	"fmt"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/internal/plain"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Reconciled sums up a run in a few lines. It does not list what is unexplained.
func Reconciled(r reconcile.Report) (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, safetext.Line(fmt.Sprintf(format, args...))) }
	if r.Started {
		say("started at block %d, with an opening balance of %s USDC", r.Start.Number, r.Opening)
	}
	if r.Started && r.OpeningUnbooked.IsPositive() {
		say("%s", OpeningOffer(r))
	}
	if r.Sales.Count > 0 {
		say("booked %s USDC of x402 sales, from %s", r.Sales.Amount, plain.Count(r.Sales.Count, "transfer"))
	}
	if r.Deposits.Count > 0 {
		say("booked %s USDC of the owner's deposits, from %s", r.Deposits.Amount, plain.Count(r.Deposits.Count, "transfer"))
	}
	block := fmt.Sprint("finalized block ", r.Block)
	if !r.Final {
		block = fmt.Sprintf("block %d, the latest, since the node keeps no finalized state", r.Block)
	}
	switch {
	case r.Started:
	case len(r.Unexplained) == 0:
		say("the wallet has %s USDC, and the books agree with it as of %s", r.Balance, block)
	default:
		say("the wallet has %s USDC, with %s unexplained as of %s", r.Balance, plain.Count(len(r.Unexplained), "movement"), block)
	}
	if r.NoLogs != "" {
		say("the node serves no logs, so no sale is found and only the net gap is known (%s)", r.NoLogs)
	} else if r.Unread > 0 {
		say("the logs of %s are yet to be read; the next run goes on with them", plain.Count(int(r.Unread), "block"))
	}
	return lines
}

// OpeningOffer tells of an opening balance that the books lack.
func OpeningOffer(r reconcile.Report) string {
	return fmt.Sprintf("%s USDC of the opening balance is not in the books; if it is yours, `%s` books it",
		r.OpeningUnbooked, Explaining(reconcile.OpeningID, reconcile.Capital))
}

// Explaining is the command that gives id a meaning.
func Explaining(id string, meaning reconcile.Meaning) string {
	return fmt.Sprintf("wakepurse reconcile explain %s --as %s", id, meaning)
}

// HowToExplain is the command for the likeliest meaning of u, and when to run it. A sum
// may change, so its command names the amount that the owner was shown.
func HowToExplain(u reconcile.Unexplained) (when, command string) {
	switch {
	case u.Kind == reconcile.Reorged:
		when = "If it does not come back, take it out of the books."
		command = Explaining(u.ID, reconcile.TakenBack)
	case u.Direction == chain.In:
		when = "If it is your deposit, book it as capital; if the agent earned it, as income."
		command = Explaining(u.ID, reconcile.Capital)
	default:
		when = "If you took it, book it as a withdrawal; if the agent spent it, as a cost. Otherwise the key may be stolen."
		command = Explaining(u.ID, reconcile.Withdrawal)
	}
	if u.Kind == reconcile.Rest || u.Kind == reconcile.Dust {
		command += " --amount " + u.Amount.String()
	}
	return when, command
}

// Unexplained is one line of the list.
func Unexplained(u reconcile.Unexplained) string {
	return safetext.Line(u.ID + ": " + Movement(u) + optional("  tx=", u.Tx))
}

// Movement says what happened to the money.
func Movement(u reconcile.Unexplained) string {
	text := u.Amount.String() + " USDC"
	switch {
	case u.Kind == reconcile.Dust:
		text += " came in as dust"
	case u.Kind == reconcile.Reorged:
		text += " is in the books, and a reorg removed it from the chain"
	case u.Direction == chain.In:
		text += " came in" + optional(" from ", u.Party)
	default:
		text += " left" + optional(" for ", u.Party)
	}
	if u.Kind == reconcile.Rest {
		text += " on balance, by transactions that no log has shown"
	}
	return safetext.Line(text)
}

func optional(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}
