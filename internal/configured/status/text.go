package status

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/plain"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Row is one line of the screen.
type Row struct{ Label, Value string }

// Headline says whether the agent runs, and if not, why.
func (s Screen) Headline() (state, why string) {
	switch {
	case s.Halted && s.Guard.Reason == guard.Stopped:
		return "Stopped", "The kill switch is on, so nothing new is spent."
	case s.Halted:
		return "Stopped", describe.Sentence(s.Guard.Detail)
	case s.Wallet == "":
		return "Running", "It has no wallet."
	}
	return "Running", "It may spend within its limits."
}

// Rows is the facts, for a person.
func (s Screen) Rows() (rows []Row) {
	if s.Wallet != "" {
		rows = []Row{{"Wallet", s.Wallet}, {"Balance", s.balance()}, {"Profit", s.profit()}, {"May spend", s.spendable()}, {"Books", s.books()}}
	}
	const unused = "not in use"
	rows = append(rows,
		Row{"Last wake", s.lastWake()},
		Row{"Billboard", cmp.Or(s.Billboard, unused)},
		Row{"Listings", cmp.Or(s.Listings, unused)},
		Row{"Skills", cmp.Or(s.Skills, "not audited")})
	for i, row := range rows {
		rows[i].Value = safetext.Line(row.Value)
	}
	return rows
}

// ForChat is the whole screen as one message.
func (s Screen) ForChat() string {
	state, why := s.Headline()
	lines := []string{state + ". " + why}
	for _, row := range s.Rows() {
		lines = append(lines, row.Label+": "+row.Value)
	}
	for _, need := range s.NeedsYou {
		lines = append(lines, fmt.Sprintf("\nNeeds you: %s `%s`", need.Text, need.Command))
	}
	return strings.Join(lines, "\n")
}

func (s Screen) balance() string {
	switch {
	case !s.Balance.Valid:
		return "unknown, since the node does not answer"
	case !s.Gas.Valid:
		return s.Balance.Decimal.String() + " USDC"
	}
	return fmt.Sprintf("%s USDC, and %s ETH for gas", s.Balance.Decimal, s.Gas.Decimal.RoundFloor(8))
}

func (s Screen) profit() string {
	if !s.Profit.Valid {
		return "unknown"
	}
	return s.Profit.Decimal.String() + " USDC"
}

func (s Screen) spendable() string {
	text := s.Spendable.String() + " USDC now; no cap is set"
	if s.Cap.Valid {
		window := plain.Span(time.Duration(s.Window) * time.Second)
		text = fmt.Sprintf("%s USDC now; %s is used of the cap of %s in %s", s.Spendable, s.InWindow, s.Cap.Decimal, window)
	}
	if s.Held.IsPositive() {
		text += fmt.Sprintf("; %s is held", s.Held)
	}
	return text
}

func (s Screen) books() string {
	switch {
	case s.Reconciled.IsZero():
		return "not compared with the chain yet"
	case s.Unexplained > 0:
		return fmt.Sprintf("%s unexplained, checked %s", plain.Count(s.Unexplained, "movement"), plain.Ago(s.Reconciled, s.Time))
	}
	return "nothing unexplained on the chain, checked " + plain.Ago(s.Reconciled, s.Time)
}

func (s Screen) lastWake() string {
	switch {
	case s.LastWake.IsZero():
		return "none yet"
	case s.FailedSteps != nil:
		return fmt.Sprintf("%s; failed: %s", plain.Ago(s.LastWake, s.Time), strings.Join(s.FailedSteps, ", "))
	}
	return plain.Ago(s.LastWake, s.Time)
}
