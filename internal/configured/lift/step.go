package lift

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval"
)

const stepName = "lift"

type stepResult struct {
	MadeUp bool               `json:"made_up,omitzero"`
	Groups []skilleval.Scored `json:"groups"`
}

// Step reports the latest verdicts, if there are any. It runs no trial.
func Step(v *settings.Values) wakepurse.Step {
	return wakepurse.Step{Name: stepName, Run: func(ctx context.Context) (wakepurse.Outcome, error) {
		groups, err := Latest(ctx, v)
		if err != nil || len(groups) == 0 {
			return wakepurse.Outcome{}, err
		}
		return wakepurse.Done(stepResult{Groups: groups}, VerdictLines("", groups)...)
	}}
}

// Latest is the latest verdicts in the local store.
func Latest(ctx context.Context, v *settings.Values) ([]skilleval.Scored, error) {
	report, err := LocalReport(ctx, v)
	return report.Latest(), err
}

// LocalReport scores the local store. It writes nothing and calls no service;
// with no store it is empty, whatever the settings.
func LocalReport(ctx context.Context, v *settings.Values) (skilleval.Report, error) {
	l := Jobs{Values: v}.local()
	_, err := os.Stat(l.DB)
	if errors.Is(err, fs.ErrNotExist) {
		return skilleval.Report{}, nil
	}
	l.Scoring, err = Scoring(v)
	if err != nil {
		return skilleval.Report{}, err
	}
	report, _, err := l.Score(ctx, nil)
	return report, err
}

// VerdictLines counts the verdicts, and spells out the first few that call for action.
func VerdictLines(label string, groups []skilleval.Scored) []string {
	const shown = 5
	count := map[skilleval.Verdict]int{}
	var lines []string
	for _, g := range groups {
		count[g.Verdict]++
		if g.Verdict != skilleval.Inconclusive && len(lines) < shown {
			lines = append(lines, fmt.Sprintf("%s %s: %+.1f points (95%% interval %+.1f to %+.1f) over %d pairs",
				g.Verdict, safetext.Clip(g.Label, 120), 100*g.Lift, 100*g.CILow, 100*g.CIHigh, g.Pairs))
		}
	}
	return slices.Insert(lines, 0, fmt.Sprintf("%sskill sets: %d to adopt, %d to retire, %d inconclusive", label, count[skilleval.Adopt], count[skilleval.Retire], count[skilleval.Inconclusive]))
}
