package wakepurse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ledger"
)

// coverFill starts the FillID of both lines of a cover. It is stored.
const coverFill = "cover:"

// Cover ends the halt of one source by giving it what it is short of from the rest of the
// wallet, and returns that amount. No money is added, so the wallet may spend no more than
// before. It is the owner's to call, and not the agent's.
//
// It writes two lines of capital, first the one that takes. A crash between them leaves the
// books too low, and the next Cover of that source finishes the pair.
func (p *Purse) Cover(ctx context.Context, source string) (decimal.Decimal, error) {
	_, booksErr := p.books()
	if err := cmp.Or(p.needWallet(), booksErr); err != nil {
		return decimal.Zero, err
	}
	source = ledger.SourceKey(source)
	net, covers, err := p.coversOf(ctx, source)
	if err != nil {
		return decimal.Zero, err
	}
	name := fmt.Sprintf("%s%d/%s", coverFill, covers+1, source)
	take := ledger.Entry{
		Time: p.parts.Now(), Wallet: p.parts.Wallet, Task: "cover for " + source, FillID: name + "/from",
		Capital: true, Net: p.parts.Policy.Reserve.Sub(net).RoundCeil(6).Neg(),
	}
	_, halfDone, err := p.parts.Ledger.Find(ctx, take.ID())
	if err != nil || !halfDone && !take.Net.IsNegative() {
		return decimal.Zero, err
	}
	take, err = p.appendOnce(ctx, take)
	if err != nil {
		return decimal.Zero, err
	}
	give := ledger.Entry{Wallet: take.Wallet, Source: source, Task: "cover from the wallet", FillID: name + "/to", Capital: true, Net: take.Net.Neg()}
	if _, err := p.appendOnce(ctx, give); err != nil {
		return decimal.Zero, fmt.Errorf("the wallet's books are %s USDC too low until this is repeated: %w", give.Net, err)
	}
	return give.Net, nil
}

// coversOf gives the net of a source, and how often it was covered.
func (p *Purse) coversOf(ctx context.Context, source string) (net decimal.Decimal, covers int, _ error) {
	known := false
	for line, err := range p.coveredLines(ctx) {
		switch e := line.Entry; {
		case err != nil:
			return net, 0, err
		case line.Fault != nil:
			return net, 0, fmt.Errorf("nothing was covered, since ledger %s", line.Fault)
		case source != "" && ledger.SourceKey(e.Source) == source:
			known = true
			net = net.Add(e.Net)
			if strings.HasPrefix(e.FillID, coverFill) {
				covers++
			}
		}
	}
	if !known {
		return net, 0, errors.New("nothing was covered, since the wallet has no line with that source")
	}
	return net, covers, nil
}

// appendOnce returns the line that has e's ID, which is e unless there was one already.
func (p *Purse) appendOnce(ctx context.Context, e ledger.Entry) (ledger.Entry, error) {
	e, err := e.Complete(p.parts.Now())
	if err != nil {
		return e, err
	}
	booked, added, err := p.parts.Ledger.AppendOnce(ctx, e)
	if added {
		p.logLine(ctx, booked)
	}
	return booked, err
}
