package bidder

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Each result's Text is for a person or a model, and safe for a terminal.

func (c Common) frame(lines ...string) string {
	if c.Sandbox {
		lines = append([]string{"SANDBOX: a simulated board and made-up money."}, lines...)
	}
	for _, note := range c.Notes {
		lines = append(lines, "Note: "+safetext.Line(note))
	}
	return strings.Join(lines, "\n")
}

// Text describes r, with the message between markers that it cannot close.
func (r Reading) Text() string {
	who := r.Poster
	change := "Unchanged since the last read."
	if r.YouArePoster {
		who += " (you)"
	}
	if r.FirstRead {
		change = "This is the first read."
	} else if r.Changed {
		change = "Changed since the last read."
	} else if slices.ContainsFunc(r.Proposals, OpenProposal.due) {
		change = "The board is as it was, but the owner has approved a proposal."
	} else if len(r.Proposals) > 0 {
		change = "The board is as it was, and a proposal is open."
	}
	limits := r.Operator.Limits
	mode := "Read-only: nothing can be signed without a keypair and a largest bid."
	if !limits.ReadOnly {
		mode = fmt.Sprintf("%s mode: at most %s SOL a bid, and %s SOL is left of %s SOL in 24 hours.",
			map[bool]string{true: "Auto", false: "Propose"}[limits.Auto], limits.MaxBid, limits.Remaining, limits.DailyCap)
	}
	lines := []string{fmt.Sprintf("Held by %s at %s SOL; the minimum bid is %s SOL. %s", who, r.Amount, r.MinimumBid, change), mode}
	for _, p := range r.Proposals {
		what := string(p.Kind)
		if p.Kind == billboard.Acquire {
			what = fmt.Sprintf("bid %s SOL", p.Bid)
		}
		lines = append(lines, fmt.Sprintf("Proposal %s (%s, open until %s): %s.", p.ID, what, p.ExpiresAt, p.Advice))
	}
	if r.BidRejected {
		lines = append(lines, "The owner rejected a bid on this board. Do not ask again until the board changes.")
	}
	if u := r.Unfinished; u != nil {
		lines = append(lines, fmt.Sprintf("An earlier %s stopped at byte %d of %d: %s.", u.Tool, u.Written, u.Total, u.Advice))
	}
	return r.frame(append(lines, fmt.Sprintf("The message, %d bytes of a stranger's paid text:", r.Bytes), billboard.Fence(r.Message))...)
}

// Text describes o.
func (o Outcome) Text() string { return o.describe() }

func (o Outcome) describe(details ...string) string {
	head := string(o.Status)
	if o.Error != "" {
		head += " (" + string(o.Error) + ")"
	}
	if o.Reason != "" {
		head += ": " + safetext.Line(o.Reason)
	}
	lines := []string{head}
	for _, detail := range details {
		if detail != "" {
			lines = append(lines, detail)
		}
	}
	for _, signature := range o.Signatures {
		lines = append(lines, "Signature: "+signature)
	}
	if a := o.After; a != nil {
		lines = append(lines, fmt.Sprintf("Now %s holds the board at %s SOL, with %d bytes.", a.Poster, a.Amount, a.Bytes))
	}
	return o.frame(lines...)
}

// Text describes r, and for a proposal gives the text for the owner.
func (r WriteResult) Text() string { return r.describe(r.OwnerText) }

// Text describes r with its figures.
func (r AcquireResult) Text() string {
	if r.OwnerText != "" || r.Previous == nil || r.Status == Refused {
		return r.WriteResult.Text()
	}
	return r.describe(fmt.Sprintf("Bid %s SOL (the minimum is %s): %s SOL to the displaced poster and %s SOL to the creator. "+
		"If outbid at the minimum, you get back %s SOL. Message: %d bytes. Transactions: %d.",
		r.Bid, r.MinimumBid, r.Previous, r.Creator, r.IfOutbid, r.Bytes, r.Planned))
}

// Text describes r.
func (r HistoryResult) Text() string {
	span := func(seconds *int64) string {
		if seconds == nil {
			return "unknown"
		}
		return (time.Duration(*seconds) * time.Second).String()
	}
	lines := []string{fmt.Sprintf("Flips: %d (%s). Average hold: %s. Current hold: %s.", len(r.Flips), r.Source, span(r.Summary.Average), span(r.Summary.Current))}
	if !r.Complete {
		lines = append(lines, "This history is incomplete.")
	}
	return r.frame(lines...)
}
