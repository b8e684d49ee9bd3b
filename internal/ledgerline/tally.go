package ledgerline

import (
	"bytes"
	"errors"
	"iter"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ledger"
)

// These keep the memory of a tally the same for a ledger of any length.
const (
	maxScopes = 10_000
	maxEvents = 5_000
)

// ErrTooManyFaults means a file is too damaged to be read as a ledger.
var ErrTooManyFaults = errors.New("more than 5,000 lines are unreadable: is this the right file?")

// ErrTooManyScopes is for a store that must track every scope, and cannot.
var ErrTooManyScopes = errors.New("the ledger has more than 10,000 wallets and sources")

// Scope is a wallet's lines of one source, or with no Source all of them.
type Scope struct{ Wallet, Source string }

// ScopeOf is the scope of a wallet and source as they are written.
func ScopeOf(wallet, source string) Scope {
	return Scope{Short(ledger.WalletKey(wallet)), Short(ledger.SourceKey(source))}
}

// event is a fault, or a repair that takes effect when its fault is found.
type event struct {
	fault   ledger.Fault // for a repair, what is wrong with it if none is found
	repairs string
	net     sum
}

// Part is a run of lines added up without regard to those before it, so that
// the parts of a file can be read at the same time.
type Part struct {
	Lines  int64
	sums   sums
	events []event

	p      parser
	recent [8]recentScope
	next   int
}

// recentScope spares the lower-casing and map look-ups of a spelling just seen.
type recentScope struct {
	wallet, source []byte
	sums           [2]*sum
}

// sums tracks every scope until there are too many, and from then on only
// those that were asked for.
type sums struct {
	of     map[Scope]*sum
	pinned map[Scope]bool
	full   bool
}

func (s *sums) at(scope Scope) *sum {
	total := s.of[scope]
	if total == nil {
		total = new(sum)
		if len(s.of) < maxScopes || s.pinned[scope] {
			s.of[scope] = total
		} else {
			s.full = true
		}
	}
	return total
}

// both gives the wallet's sum and the source's.
func (s *sums) both(scope Scope) [2]*sum {
	switch {
	case scope.Wallet == "":
		return [2]*sum{new(sum), new(sum)}
	case scope.Source == "":
		return [2]*sum{s.at(scope), new(sum)}
	}
	return [2]*sum{s.at(Scope{Wallet: scope.Wallet}), s.at(scope)}
}

// Add counts the next line.
func (t *Part) Add(raw []byte) error {
	t.Lines++
	line := Trim(raw)
	if len(line) == 0 {
		return nil
	}
	p := &t.p
	if p.parse(line); p.problem != "" {
		if f := p.fault(t.Lines, line); f != nil {
			return t.note(event{fault: *f})
		}
		return nil
	}
	if hash := p.own(keyRepairs); hash != "" {
		// The fault may have been edited away since, and counting both the
		// edited line and its repair would count the money twice.
		orphan := p.blame(t.Lines, line, "it repairs a line that is not above it, or that is repaired already")
		return t.note(event{fault: *orphan, repairs: Short(hash), net: p.net})
	}
	for _, total := range t.sumsOfLine() {
		total.add(p.net)
	}
	return nil
}

// AddTooLong counts a line past MaxBytes, whose Hash is given.
func (t *Part) AddTooLong(hash string) error {
	t.Lines++
	return t.note(event{fault: *TooLong(t.Lines, hash)})
}

func (t *Part) note(e event) error {
	if t.events = append(t.events, e); len(t.events) > 2*maxEvents {
		return ErrTooManyFaults
	}
	return nil
}

func (t *Part) sumsOfLine() [2]*sum {
	wallet, source := t.p.field[keyWallet].Value, t.p.field[keySource].Value
	for i := range t.recent {
		if r := &t.recent[i]; r.sums[0] != nil && bytes.Equal(r.source, source) && bytes.Equal(r.wallet, wallet) {
			return r.sums
		}
	}
	found := t.sums.both(ScopeOf(t.p.text(keyWallet), t.p.text(keySource)))
	if len(wallet)+len(source) <= 512 {
		r := &t.recent[t.next%len(t.recent)]
		*r = recentScope{append(r.wallet[:0], wallet...), append(r.source[:0], source...), found}
		t.next++
	}
	return found
}

// Tally is the sums and open faults of a ledger from its first line on.
type Tally struct {
	Lines  int64
	Faults []ledger.Fault // open, in order
	sums   sums
}

// NewTally starts a ledger. The pinned scopes are tracked however many others there are.
func NewTally(pinned map[Scope]bool) *Tally {
	return &Tally{sums: sums{of: map[Scope]*sum{}, pinned: pinned}}
}

// NewPart starts a run of lines to Merge later.
func (t *Tally) NewPart() *Part {
	return &Part{sums: sums{of: map[Scope]*sum{}, pinned: t.sums.pinned}}
}

// Merge adds the lines that follow those counted so far.
func (t *Tally) Merge(part *Part) error {
	t.sums.full = t.sums.full || part.sums.full
	for scope, total := range part.sums.of {
		t.sums.at(scope).add(*total)
	}
	for _, e := range part.events {
		if i := t.open(e.repairs); i >= 0 {
			t.Faults = slices.Delete(t.Faults, i, i+1)
			for _, total := range t.sums.both(Scope{e.fault.Wallet, e.fault.Source}) {
				total.add(e.net)
			}
			continue
		}
		e.fault.Line += t.Lines
		if t.Faults = append(t.Faults, e.fault); len(t.Faults) > maxEvents {
			return ErrTooManyFaults
		}
	}
	t.Lines += part.Lines
	return nil
}

func (t *Tally) open(hash string) int {
	if hash == "" {
		return -1
	}
	return slices.IndexFunc(t.Faults, func(f ledger.Fault) bool { return f.Hash == hash })
}

// CheckRepair refuses an entry that repairs no open fault.
func (t *Tally) CheckRepair(e ledger.Entry) error {
	if e.Repairs != "" && t.open(e.Repairs) < 0 {
		return ledger.ErrNothingToRepair
	}
	return nil
}

// Clone is a copy that can take further lines by itself.
func (t *Tally) Clone() *Tally {
	c := NewTally(t.sums.pinned)
	c.Lines, c.Faults, c.sums.full = t.Lines, slices.Clone(t.Faults), t.sums.full
	for scope, total := range t.sums.of {
		c.sums.of[scope] = new(*total)
	}
	return c
}

// Whole reports whether every scope was tracked, and not only the pinned ones.
func (t *Tally) Whole() bool { return !t.sums.full }

// Nets yields the sum of each tracked scope.
func (t *Tally) Nets() iter.Seq2[Scope, decimal.Decimal] {
	return func(yield func(Scope, decimal.Decimal) bool) {
		for scope, total := range t.sums.of {
			if !yield(scope, total.value()) {
				return
			}
		}
	}
}

// Saved is a Whole tally, as it is stored.
type Saved struct {
	Lines  int64          `json:"lines"`
	Faults []ledger.Fault `json:"faults"`
	Nets   []SavedNet     `json:"nets"`
}

// SavedNet is the sum of one scope.
type SavedNet struct {
	Wallet string          `json:"wallet"`
	Source string          `json:"source"`
	Net    decimal.Decimal `json:"net"`
}

// Save gives what Restore needs.
func (t *Tally) Save() Saved {
	s := Saved{Lines: t.Lines, Faults: t.Faults}
	for scope, net := range t.Nets() {
		s.Nets = append(s.Nets, SavedNet{scope.Wallet, scope.Source, net})
	}
	return s
}

// Restore is NewTally for the lines after those that s counts.
func Restore(s Saved, pinned map[Scope]bool) *Tally {
	t := NewTally(pinned)
	t.Lines, t.Faults = s.Lines, slices.Clone(s.Faults)
	for _, n := range s.Nets {
		t.sums.of[Scope{n.Wallet, n.Source}] = &sum{rest: &n.Net}
	}
	return t
}

// Summary answers for a scope that was tracked.
func (t *Tally) Summary(scope Scope) ledger.Summary {
	net := func(scope Scope) decimal.Decimal {
		if total := t.sums.of[scope]; total != nil {
			return total.value()
		}
		return decimal.Zero
	}
	return Summarize(scope, net(Scope{Wallet: scope.Wallet}), net(scope), t.Faults)
}

// Summarize joins a scope's sums with the open faults that concern it.
func Summarize(scope Scope, walletNet, sourceNet decimal.Decimal, faults []ledger.Fault) ledger.Summary {
	s := ledger.Summary{Wallet: ledger.Total{Net: walletNet}}
	if scope.Source != "" {
		s.Source.Net = sourceNet
	}
	for _, f := range slices.Backward(faults) {
		switch f.Wallet {
		case "":
			s.Unparseable = new(f)
		case scope.Wallet:
			s.Wallet.Fault = new(f)
			if scope.Source != "" && f.Source == scope.Source {
				s.Source.Fault = s.Wallet.Fault
			}
		}
	}
	return s
}
