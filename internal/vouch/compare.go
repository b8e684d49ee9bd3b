package vouch

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/pairing"
	"github.com/wakepurse/wakepurse/ledger"
)

// gaps is what one book proves and another has not been seen to have. Reading
// a witness adds to it, and finding what the witness proves takes it off again.
type gaps struct {
	// The ledger lacks these.
	costs   map[string]struct{} // of settled calls and purchases, by key
	incomes map[string]split    // by name

	// The journal lacks these.
	lostJournal string
	calls       map[string]ledger.Entry // by key
	transfers   map[string]ubiLine      // by the income's transaction

	// The UBI ledger lacks these.
	payouts map[string]ubiLine    // by the income's transaction
	adopted map[string]spend.Past // by key

	// awaitsRepair means that the ledger lacks something, unless that is on a line
	// that cannot be read. It is left out above, since such a line halts anyway.
	awaitsRepair bool

	reached places
}

func (g *gaps) any() bool {
	return g.lostJournal != "" || len(g.costs)+len(g.incomes)+len(g.calls)+len(g.transfers)+len(g.payouts)+len(g.adopted) > 0
}

// compare checks the witnesses after from. Most are matched by what is read with
// them. The rest are looked up afterwards, so a write that is under way in another
// process is never taken for a loss.
func (r *reader) compare(ctx context.Context, from places) (*gaps, error) {
	c := &comparison{reader: r, whole: from == places{}, closed: map[string]split{}, settledShares: map[string]bool{}, gaps: gaps{
		costs: map[string]struct{}{}, incomes: map[string]split{}, calls: map[string]ledger.Entry{},
		transfers: map[string]ubiLine{}, payouts: map[string]ubiLine{}, adopted: map[string]spend.Past{},
	}}
	var err error
	c.reached.UBI, err = ubiLines(ctx, r.UBILog, from.UBI, c.readUBILine)
	if err != nil {
		return nil, err
	}
	c.reached.Journal, err = r.records(ctx, from.Journal, c.readRecord)
	if err != nil {
		return nil, err
	}
	c.reached.Ledger, err = r.entries(ctx, from.Ledger, len(c.incomes) > 0, c.readEntry)
	if err != nil {
		return nil, err
	}
	for _, lookUp := range []func(context.Context) error{c.lookUpCalls, c.lookUpTransfers, c.lookUpUBILines, c.lookUpEntries} {
		if err := lookUp(ctx); err != nil {
			return nil, err
		}
	}
	if c.awaitsRepair {
		c.reached = from
	}
	return &c.gaps, nil
}

// comparison is one run of compare.
type comparison struct {
	*reader
	gaps
	whole bool // it began at the start of each book

	closed        map[string]split // payouts with no `done` line so far
	settledShares map[string]bool  // of the payouts in transfers, even if a reorg undid them
}

func (c *comparison) readUBILine(raw []byte) {
	if !bytes.Contains(raw, []byte(`"amount_base"`)) || !bytes.Contains(raw, []byte(`"funding_tx"`)) {
		return
	}
	line, ours := parseOurs(raw)
	if !ours || len(line.Txs) == 0 || ledger.WalletKey(line.Wallet) != c.wallet() {
		return
	}
	line = c.transfers[line.FundingTx].joined(line)
	c.transfers[line.FundingTx] = line
	c.expectIncome(line.split())
}

func (c *comparison) expectIncome(s split) {
	if name := s.income(); name != "" {
		c.incomes[name] = s.summary()
	}
}

func (c *comparison) readRecord(record journal.Record) {
	if lost, ok := record.Loss(); ok {
		c.gaps.lostJournal = lost
	}
	if m := record.Memo; m != nil && c.owns(m.Account) {
		c.readMemo(m.Memo)
	}
	if h := record.Hold; h != nil && h.State == spend.Settled && c.owns(h.Account) {
		c.readSettled(*h)
	}
}

func (c *comparison) readMemo(m spend.Memo) {
	s, ok := frozenSplit(m)
	if !ok {
		return
	}
	c.expectIncome(s)
	if !m.Open && c.UBILog != nil && c.transfers[s.Tx].Outcome != done {
		c.closed[s.Tx] = s
	}
}

func (c *comparison) readSettled(h spend.Hold) {
	switch h.Kind {
	case spend.Call, spend.Purchase:
		c.costs[h.Key] = struct{}{}
	case spend.Adopted:
		if c.UBILog != nil && strings.HasPrefix(h.Key, adoptedPrefix) {
			c.adopted[h.Key] = spend.Past{Key: h.Key, Payee: h.Payee, Amount: h.Amount, Tx: h.Tx, At: h.ClosedAt}
		}
	default:
		if tx, ok := payoutOf(h.Key); ok && c.transfers[tx].Txs != nil {
			c.settledShares[shareOf(h.Key)] = true
		}
	}
}

func (c *comparison) readEntry(line ledger.Line) {
	e := line.Entry
	if _, settled := c.costs[e.Hold]; !settled && e.Hold != "" && line.Fault == nil {
		c.calls[e.Hold] = e
	}
	c.inLedger(line)
}

// inLedger takes off what line is the record of.
func (c *comparison) inLedger(line ledger.Line) {
	delete(c.costs, line.Entry.Hold)
	if name, ok := debt.OfLine(line.Entry); ok && line.Entry.Hold == "" { // one transaction can hold a purchase and a sale
		delete(c.incomes, name)
	}
	if name, ok := strings.CutPrefix(line.Entry.FillID, lostFill); ok {
		delete(c.incomes, name)
	}
}

// describe names each book that is behind, with the first thing that it lacks.
// It is nil if none is.
func (r *reader) describe(g *gaps) error {
	if g.lostJournal != "" {
		return journal.Lost(g.lostJournal)
	}
	var behind []string
	add := func(book, path string, lacks ...string) {
		if lacks = slices.DeleteFunc(lacks, func(text string) bool { return text == "" }); len(lacks) > 0 {
			name := strings.TrimSpace(book + " " + path)
			behind = append(behind, fmt.Sprintf("the %s is missing, or older than the other books: it lacks %s", name, strings.Join(lacks, " and ")))
		}
	}
	add("ledger", r.ledgerPath(), example("the cost of the call", g.costs), example("the income", g.incomes))
	add("spend journal", r.journalPath(), example("the call", g.calls), example("the UBI that was paid from", g.transfers))
	add("UBI ledger", r.ubiPath(), example("the payout of", g.payouts), example("the payment", g.adopted))
	if behind == nil {
		return nil
	}
	if r.mayBeOtherFiles(g) {
		behind = append(behind, "if the agent keeps that book under another path, run a wake with its settings first, and do not rebuild")
	}
	return journal.BehindError(strings.Join(behind, "; "))
}

// mayBeOtherFiles reports whether nothing shows that the ledger which is behind
// is the one that was written with the journal. Older releases did not note that.
func (r *reader) mayBeOtherFiles(g *gaps) bool {
	if r.journalPath() == "" || len(readSaved(r.journalPath()).Books) > 0 {
		return false
	}
	ledgerInDoubt := len(g.costs)+len(g.incomes) > 0 && !r.isNamedBy(pairing.OfLedger(r.ledgerPath()))
	return ledgerInDoubt || len(g.payouts)+len(g.adopted) > 0 && isEmpty(r.ubiPath())
}

func example[V any](what string, missing map[string]V) string {
	if len(missing) == 0 {
		return ""
	}
	text := fmt.Sprintf("%s %q", what, slices.Min(keys(missing)))
	if len(missing) > 1 {
		text += fmt.Sprintf(" (and %d more)", len(missing)-1)
	}
	return text
}

func keys[V any](m map[string]V) []string { return slices.Collect(maps.Keys(m)) }
