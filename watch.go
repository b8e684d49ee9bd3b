package wakepurse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/paste"
	"github.com/wakepurse/wakepurse/internal/plain"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/wakelog"
)

const (
	// patientWakes is how many wakes in a row a step may fail before the owner hears of it.
	patientWakes = 3
	// stepTrouble starts the name of a step's trouble. It is stored.
	stepTrouble = "step/"
)

// A limit is nearly used from nearlyUsed of it on. That ends only below eased, so that
// spending which hovers around one figure gives one notice.
var nearlyUsed, eased = decimal.New(8, -1), decimal.New(5, -1)

// gauge is a reading that can be amiss for a while.
type gauge struct {
	name string // stored
	kind notify.Kind
	text string
	// With neither amiss nor well, it stays as it was.
	amiss, well bool
}

// watch records the wake, and returns a notice of each trouble that is going on. A
// trouble keeps its notice's ID for as long as it lasts, so the owner hears of it once.
func (p *Purse) watch(ctx context.Context, reports []StepReport) (notices []notify.Notice) {
	if !slices.ContainsFunc(reports, func(r StepReport) bool { return r.Status != StepSkipped }) {
		return nil // nothing is configured, so no file is made
	}
	var gauges []gauge
	if p.outbox.Channel != nil && p.needBooks() == nil {
		gauges = append(p.limitGauges(ctx), p.gasGauge(ctx))
	}
	tell := func(kind notify.Kind, name string, t wakelog.Trouble, text string) {
		notices = append(notices, p.notice(kind, fmt.Sprintf("%s/%d", name, t.Since.Unix()), text))
	}
	err := p.wakeLog.AddWake(ctx, p.parts.Now(), func(r *wakelog.Record) {
		for _, g := range gauges {
			if g.amiss {
				tell(g.kind, g.name, r.Meet(g.name, g.text), g.text)
			} else if g.well {
				delete(r.Troubles, g.name)
			}
		}
		for _, step := range reports {
			name := stepTrouble + step.Name
			if step.Err == nil {
				delete(r.Troubles, name)
			} else if t := r.Meet(name, untoldCause(step)); t.Wakes >= patientWakes && t.Text != "" {
				tell(notify.FailingStep, name, t, failingStep(step.Name, t)+"\nThe other steps still run. `wakepurse doctor` checks the set-up.")
			}
		}
		forgetDroppedSteps(r, reports)
	})
	if err != nil {
		p.warn(ctx, "this wake could not be recorded, so no lasting trouble is notified: "+err.Error()+"; if that file is damaged, delete it")
		return nil
	}
	return notices
}

// untoldCause is why a step failed, or "" if that has a notice of its own.
func untoldCause(step StepReport) string {
	_, halted := errors.AsType[*spend.RefusedError](step.Err)
	if halted || errors.Is(step.Err, ErrMissing) {
		return ""
	}
	const mostRunes = 400
	return safetext.Clip(describe.Sentence(paste.Defuse(step.Error)), mostRunes)
}

// forgetDroppedSteps ends the trouble of a step that is no longer configured. A wake with
// no steps but the money's says nothing of that: a server runs those beside a long one.
func forgetDroppedSteps(r *wakelog.Record, reports []StepReport) {
	if reports[len(reports)-1].Name == lastOwnStep {
		return
	}
	maps.DeleteFunc(r.Troubles, func(name string, _ wakelog.Trouble) bool {
		step, isStep := strings.CutPrefix(name, stepTrouble)
		return isStep && !slices.ContainsFunc(reports, func(r StepReport) bool { return r.Name == step })
	})
}

func failingStep(step string, t wakelog.Trouble) string {
	return fmt.Sprintf("The %s step has failed in %d wakes in a row, since %s. %s", step, t.Wakes, plain.Time(t.Since), t.Text)
}

func (p *Purse) limitGauges(ctx context.Context) (gauges []gauge) {
	budgets, _ := p.budgets(ctx) // the steps report an account that cannot be read
	for _, b := range budgets {
		gauges = append(gauges, limitGauge("cap", b.Asset, b.InWindow, b.Cap), limitGauge("loss limit", b.Asset, b.Loss.Decimal, b.MaxLoss))
	}
	return gauges
}

func limitGauge(limitName, asset string, used decimal.Decimal, limit decimal.NullDecimal) gauge {
	inForce := limit.Valid && limit.Decimal.IsPositive()
	return gauge{
		name: strings.ReplaceAll(limitName, " ", "-") + "/" + asset,
		kind: notify.CapNearlyUsed,
		text: fmt.Sprintf("The %[1]s is nearly used: %[2]s of %[3]s %[4]s.\nThe agent still runs. What would pass the %[1]s is refused, until earlier spending "+
			"has left the window or you raise it. `wakepurse spend list` shows where the money went.", limitName, used, limit.Decimal, asset),
		amiss: inForce && used.GreaterThanOrEqual(limit.Decimal.Mul(nearlyUsed)),
		well:  !inForce || used.LessThan(limit.Decimal.Mul(eased)),
	}
}

func (p *Purse) gasGauge(ctx context.Context) gauge {
	g := gauge{name: "gas", kind: notify.LowGas, well: true}
	if p.leastGas().IsZero() {
		return g
	}
	eth := p.gasIfKnown(ctx)
	need, low := p.lowGas(eth.Decimal)
	g.text = "Gas is low. " + need.Text + " The next wake does that.\nThe agent still runs, and sales and purchases take no gas."
	g.amiss = eth.Valid && low
	g.well = eth.Valid && !low
	return g
}

// notifyStep is the last step of a wake.
func (p *Purse) notifyStep(ctx context.Context, earlier []StepReport) (Outcome, error) {
	notices := p.watch(ctx, earlier)
	if p.parts.Broken.Notifier != nil || p.outbox.Channel == nil {
		return Outcome{}, p.parts.Broken.Notifier
	}
	notices = append(notices, p.digestIfDue(ctx)...)
	if notices == nil && p.outbox.Unused() {
		return Outcome{}, nil
	}
	delivered, err := p.outbox.Flush(ctx, notices...)
	if delivered == 0 {
		return Outcome{}, err
	}
	outcome, doneErr := Done(struct {
		Delivered int `json:"delivered"`
	}{delivered}, "delivered "+plain.Count(delivered, "notice"))
	return outcome, cmp.Or(err, doneErr)
}
