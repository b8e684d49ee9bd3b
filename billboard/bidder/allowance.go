package bidder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/solana"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
)

// isSignature reports whether tx names one transaction for good. The names of a
// sandbox start again with each board.
func isSignature(tx string) bool { return solana.IsBase58(tx) }

// spendKey is the same for a logged bid in any copy of its log.
func spendKey(l logged) string {
	if isSignature(l.tx) {
		return "billboard/logged/" + l.tx
	}
	return fmt.Sprintf("billboard/logged/%s/%x", billboard.Stamp(l.at), sha256.Sum256([]byte(l.tx)))
}

// markOwn keeps the line of one of our own holds from being adopted as a second
// spend. It comes before the line does.
func (s *session) markOwn(ctx context.Context, l logged) error {
	key := spendKey(l)
	return s.engine.Store.Update(ctx, spend.Query{Account: s.engine.Account, Memos: []string{key}}, func(v spend.View) (spend.Change, error) {
		if _, marked := v.Memos[key]; marked {
			return spend.Change{}, nil
		}
		return spend.Change{Memos: []spend.Memo{{Key: key, Body: jsontext.Value(`{"version":1}`)}}}, nil
	})
}

// adopt counts the log's recent bids that another program made. doubt says why
// there may be more.
func (s *session) adopt(ctx context.Context) (doubt, err error) {
	bids, doubt := s.loggedBids(ctx)
	q := spend.Query{Account: s.engine.Account}
	var payments []spend.Past
	repeats := map[string]int{}
	for _, l := range bids {
		p := spend.Past{Key: spendKey(l), Amount: l.bid.SOL(), At: l.at}
		switch {
		case isSignature(l.tx):
			p.Tx = l.tx
		case l.tx == "": // with no signature, two lines are two bids
			repeats[p.Key]++
			p.Key += fmt.Sprint("/", repeats[p.Key])
		}
		q.Keys = append(q.Keys, p.Key)
		payments = append(payments, p)
	}
	if len(payments) == 0 {
		return doubt, nil
	}
	q.Memos = q.Keys
	v, err := s.engine.Store.Read(ctx, q)
	if err != nil {
		return doubt, err
	}
	return doubt, s.engine.Adopt(ctx, slices.DeleteFunc(payments, func(p spend.Past) bool {
		_, own := v.Memos[p.Key]
		_, adopted := v.Holds[p.Key]
		return own || adopted
	})...)
}

// allowance is what the wallet may do now. The engine decides again when it
// reserves; this is for reports, proposals and what only the log knows.
type allowance struct {
	Caps
	stopped guard.SwitchState
	doubt   error // why nothing remains, whatever was spent
}

// allowance fails closed: beside an error, nothing remains.
func (s *session) allowance(ctx context.Context) (a allowance, err error) {
	if s.Wallet == "" {
		return a, nil
	}
	a.Caps = Caps{MaxBid: new(s.MaxBid), DailyCap: new(s.DailyCap), Remaining: new(chain.Lamports(0))}
	if s.engine == nil {
		a.doubt = errors.New("the spend journal cannot be read")
		return a, nil
	}
	var standing guard.Standing
	a.doubt, err = s.adopt(ctx)
	a.doubt = s.forCaller(a.doubt)
	if err == nil {
		standing, err = s.engine.Standing(ctx, "")
	}
	if err != nil {
		a.doubt = s.forCaller(fmt.Errorf("HALT: %w", err))
		return a, a.doubt
	}
	spent := spentIn(standing)
	a.Spent = &spent
	a.stopped = standing.Switch
	if a.doubt == nil {
		*a.Remaining = s.DailyCap - min(spent, s.DailyCap)
	}
	return a, nil
}

// spentIn is what counts against the daily cap. A sum too large to count is the most there is.
func spentIn(standing guard.Standing) chain.Lamports {
	spent, err := chain.ToLamports(standing.InWindow)
	if err != nil {
		return math.MaxUint64
	}
	return spent
}

// allowanceToShow is the allowance for a call that sends nothing, with its troubles noted.
func (s *session) allowanceToShow(ctx context.Context) allowance {
	a, _ := s.allowance(ctx) // doubt has the error
	s.note(a.doubt)
	if a.stopped.On {
		s.say(s.verdictForCaller(a.stopped.Verdict()).String())
	}
	return a
}

// judge is the verdict on a bid, and the reason for a refusal.
func (a allowance) judge(bid chain.Lamports) (*Limits, string) {
	switch {
	case a.MaxBid == nil:
		return nil, ""
	case bid > *a.MaxBid:
		return &Limits{Reason: "max_bid", Caps: a.Caps}, fmt.Sprintf("max_bid: bid %s SOL exceeds MAX_BID_SOL %s", bid, a.MaxBid)
	case a.doubt != nil:
		return &Limits{Reason: "daily_cap", Caps: a.Caps}, "daily_cap: " + a.doubt.Error()
	case bid > *a.Remaining:
		return &Limits{Reason: "daily_cap", Caps: a.Caps},
			fmt.Sprintf("daily_cap: bid %s SOL on top of %s SOL in the last 24 hours exceeds DAILY_CAP_SOL %s", bid, a.Spent, a.DailyCap)
	}
	return &Limits{OK: true, Caps: a.Caps}, ""
}

// CheckFiles says what in the intent file or the activity log would stop a bid.
// It changes nothing.
func (b *Bidder) CheckFiles(ctx context.Context) error {
	_, err := b.intent()
	if b.Log != nil {
		_, doubt := b.loggedBids(ctx)
		err = errors.Join(err, doubt)
	}
	return err
}

// loggedBids lists those of the last 24 hours. doubt says why there may be more.
func (b *Bidder) loggedBids(ctx context.Context) (bids []logged, doubt error) {
	err := b.Log.Read(ctx, func(content io.Reader, modified time.Time) (err error) {
		bids, doubt, err = spends(content, modified, b.now().Add(-window))
		return err
	})
	doubt = cmp.Or(err, doubt)
	if doubt != nil {
		doubt = fmt.Errorf("the activity log %s: %w; no bid is made until that is corrected or removed, or is a day old", b.Log, doubt)
	}
	return bids, doubt
}
