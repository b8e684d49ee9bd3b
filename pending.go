package wakepurse

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/ledger"
)

const (
	pendingPrefix  = "pending-claim/"
	pendingVersion = 1
	// An Agent's claim has a version of its own, so that no older program takes it for the owner's.
	agentsPendingVersion = 2
	// Each wake asks the node about each pending claim, so they are bounded in number and in time.
	maxPending = 1000
	// An Agent's are refused sooner, so that they leave room for the owner's.
	maxPendingForAgent = 100
	pendingAtMost      = 3 * 24 * time.Hour
)

// pendingClaim is a claim whose transaction was not mined yet, as the journal keeps it.
type pendingClaim struct {
	Version int                 `json:"version"`
	Since   time.Time           `json:"since"`
	Tx      string              `json:"tx"`
	Amount  decimal.NullDecimal `json:"amount"`
	Cost    decimal.Decimal     `json:"cost"`
	Source  string              `json:"source"`
	Task    string              `json:"task"`
	Wake    string              `json:"wake"`
}

// pendingKey leaves out the wake, so that presenting a claim at each wake keeps one.
func pendingKey(c Claim) string {
	tx, _ := ledger.TxHash(c.Tx)
	terms := fmt.Appendf(nil, "%q %q %s %s", c.Source, c.Task, c.Amount.Decimal, c.Cost)
	if c.byAgent {
		terms = append(terms, " by the agent"...)
	}
	return fmt.Sprintf("%s%s/%.8x", pendingPrefix, tx, sha256.Sum256(terms))
}

func pendingIn(v spend.View) []spend.Memo {
	memos := slices.DeleteFunc(slices.Collect(maps.Values(v.Memos)), func(m spend.Memo) bool { return !m.Open || !strings.HasPrefix(m.Key, pendingPrefix) })
	slices.SortFunc(memos, func(a, b spend.Memo) int { return cmp.Compare(a.Key, b.Key) })
	return memos
}

func (p *Purse) keepPending(ctx context.Context, c Claim) error {
	key := pendingKey(c)
	version, limit := pendingVersion, maxPending
	if c.byAgent {
		version, limit = agentsPendingVersion, maxPendingForAgent
	}
	return p.journal.Update(ctx, spend.Query{Account: p.account, Memos: []string{key}, Unfinished: true}, func(v spend.View) (spend.Change, error) {
		if v.Memos[key].Open {
			return spend.Change{}, nil
		}
		if len(pendingIn(v)) >= limit {
			return spend.Change{}, fmt.Errorf("%d claims are pending already", limit)
		}
		body, err := json.Marshal(pendingClaim{version, v.Now, c.Tx, c.Amount, c.Cost, c.Source, c.Task, c.Wake}, jsontext.AllowInvalidUTF8(true))
		return spend.Change{Memos: []spend.Memo{{Key: key, Open: true, Body: body}}}, err
	})
}

// bookPending presents again the claims that were pending, and says what came of
// them. Nothing here fails the caller: what is not booked stays for the next time.
func (p *Purse) bookPending(ctx context.Context) (said words) {
	if p.needWallet() != nil {
		return said
	}
	v, _ := p.journal.Read(ctx, spend.Query{Account: p.account, Unfinished: true}) // the guard reports a failure
	for _, memo := range pendingIn(v) {
		more, err := p.presentAgain(ctx, memo, v.Now)
		said = said.then(more)
		if err != nil {
			p.warn(ctx, "a claim that was pending is left for a later wake: "+err.Error())
		}
	}
	return said
}

func (p *Purse) presentAgain(ctx context.Context, memo spend.Memo, now time.Time) (said words, _ error) {
	var c pendingClaim
	if json.Unmarshal(memo.Body, &c) != nil || c.Version != pendingVersion && c.Version != agentsPendingVersion {
		return said, fmt.Errorf("%s has a format that this wakepurse does not know; upgrade", memo.Key)
	}
	byAgent := c.Version == agentsPendingVersion
	e, err := p.book(ctx, Claim{Tx: c.Tx, Amount: c.Amount, Cost: c.Cost, Source: c.Source, Task: c.Task, Wake: c.Wake, byAgent: byAgent})
	switch {
	case e.Status == Booked:
		said = e.words()
	case e.Status == Duplicate, errors.Is(err, earn.ErrNoIncome):
	case e.Status != Pending:
		return said, err
	case now.Sub(c.Since) < pendingAtMost:
		return said, nil
	case byAgent: // which has no cost, and may be made up
		p.warn(ctx, fmt.Sprintf("the agent's claim of %s is dropped, since that has been pending for %s", c.Tx, pendingAtMost))
	default:
		text := fmt.Sprintf("the claim of %s is dropped, since that has been pending for %s; its cost of %s USDC is not booked", c.Tx, pendingAtMost, c.Cost)
		p.warn(ctx, text)
		p.tell(ctx, notify.Threshold, memo.Key, describe.Sentence(text)+"\nThe agent still runs. If that transaction is mined after all, present it again.")
	}
	memo.Open = false
	return said, p.journal.Update(ctx, spend.Query{Account: p.account, Memos: []string{memo.Key}}, func(spend.View) (spend.Change, error) {
		return spend.Change{Memos: []spend.Memo{memo}}, nil
	})
}
