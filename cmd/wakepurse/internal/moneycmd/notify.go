package moneycmd

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// tell notifies the owner. The caller prints the same news, so a failure is
// only worth a note.
func (p *purse) tell(ctx context.Context, n notify.Notice) {
	if err := p.Notify(ctx, n); err != nil {
		p.Warnf("note: %v\n", err)
	}
}

// notifyHalt tells of one HALT once, however many wakes meet it.
func (p *purse) notifyHalt(ctx context.Context, wallet string, v guard.Verdict) {
	if channel, _ := p.Channel(); channel == nil {
		return
	}
	state, _ := p.Switch.Read(ctx) // if it cannot be read, the verdict says so
	cause := cmp.Or(state.Note, string(v.Reason)+v.Detail)
	p.tell(ctx, notify.Notice{
		Kind: notify.Halt, ID: fmt.Sprintf("halt/%.8x", sha256.Sum256([]byte(cause))),
		Text: strings.TrimPrefix(wallet+": "+v.String(), ": "),
	})
}

func (p *purse) notifyStuck(ctx context.Context, reports []payout.Report) {
	for _, r := range reports {
		if r.Outcome == payout.Unfinished {
			p.tell(ctx, notify.Notice{Kind: notify.StuckPayout, ID: "payout/" + r.FundingTx, Text: strings.Join(describePayouts([]payout.Report{r}), "\n")})
		}
	}
}
