package moneycmd

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// tell notifies the owner. The caller prints the same news, so a failure is
// only worth a note.
func tell(ctx context.Context, a *app.App, n notify.Notice) {
	if err := a.Notify(ctx, n); err != nil {
		a.Warnf("note: %v\n", err)
	}
}

func (p *purse) notifyHalt(ctx context.Context, wallet string, v guard.Verdict) {
	if channel, _ := p.Channel(); channel == nil {
		return
	}
	state, _ := p.Switch.Read(ctx) // if it cannot be read, the verdict says so
	notifyHalt(ctx, p.App, wallet, v, state.Note)
}

// notifyHalt tells of one HALT once, however many wakes meet it.
func notifyHalt(ctx context.Context, a *app.App, wallet string, v guard.Verdict, switchNote string) {
	cause := cmp.Or(switchNote, string(v.Reason)+v.Detail)
	tell(ctx, a, notify.Notice{
		Kind: notify.Halt, ID: fmt.Sprintf("halt/%.8x", sha256.Sum256([]byte(cause))),
		Text: strings.TrimPrefix(wallet+": "+v.String(), ": "),
	})
}

// notifyUnscheduled comes before the booking: once income is in the ledger, no
// later run can tell it from another tool's, so a kill would leave nobody told.
func (p *purse) notifyUnscheduled(ctx context.Context, income ledger.Entry, why error) {
	text := safetext.Line(fmt.Sprintf("income %s is about to be booked, but %v", income.Tx, why))
	p.Warnf("note: %s\n", text)
	tell(ctx, p.App, notify.Notice{Kind: notify.StuckPayout, ID: "unscheduled/" + income.Tx + "/" + income.Wake, Text: text})
}

func (p *purse) notifyStuck(ctx context.Context, reports []payout.Report) {
	for _, r := range reports {
		if r.Stuck() {
			tell(ctx, p.App, notify.Notice{Kind: notify.StuckPayout, ID: "payout/" + r.FundingTx, Text: strings.Join(describePayouts([]payout.Report{r}), "\n")})
		}
	}
}
