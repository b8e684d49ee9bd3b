// Package liftcmd is the `wakepurse lift` commands.
package liftcmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval"
)

// System is this package as the program sees it.
func System() app.System {
	return app.System{
		Commands: func(a *app.App) []*cobra.Command {
			group := &cobra.Command{Use: "lift", Short: "Find skills, try them against a baseline, and publish what helps"}
			group.AddCommand(discoverCommand(a), runCommand(a), importCommand(a), scoreCommand(a), pushCommand(a), syncCommand(a), publishCommand(a), dailyCommand(a))
			bind(a, group, settings.LiftDB)
			group.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName { return pflag.NormalizedName(flagName(name)) })
			return []*cobra.Command{group}
		},
		Steps:  []app.Step{{Name: "lift", Run: wakeStep, Sandbox: sandboxStep}},
		Doctor: doctor,
	}
}

// Scored is one skill set's result. Label is on one line, and not escaped for any page.
type Scored struct {
	Label   string            `json:"label"`
	Lift    float64           `json:"lift"`
	CILow   float64           `json:"ci_low"`
	CIHigh  float64           `json:"ci_high"`
	Pairs   int               `json:"pairs"`
	Verdict skilleval.Verdict `json:"verdict"`
	Reason  string            `json:"reason"`
}

// Latest scores the local store, and gives each role's groups that were tried
// within a day of its last trial. It writes nothing and calls no service; with
// no store there are none.
func Latest(ctx context.Context, a *app.App) ([]Scored, error) {
	report, err := scoreStore(ctx, a, filter{})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return latest(report), err
}

func latest(report skilleval.Report) (list []Scored) {
	const day = 24 * 60 * 60
	newest := map[string]int64{}
	for _, g := range report.Groups {
		newest[g.Role] = max(newest[g.Role], g.Time)
	}
	for _, g := range report.Groups {
		if g.Time > newest[g.Role]-day {
			list = append(list, Scored{safetext.Line(g.Label()), g.Lift, g.CILow, g.CIHigh, g.Pairs, g.Verdict, g.Reason})
		}
	}
	return list
}

type wakeResult struct {
	MadeUp bool     `json:"made_up,omitzero"`
	Groups []Scored `json:"groups"`
}

func wakeStep(ctx context.Context, a *app.App) (wakepurse.Outcome, error) {
	groups, err := Latest(ctx, a)
	if err != nil || len(groups) == 0 {
		return wakepurse.Outcome{}, err
	}
	return wakepurse.Done(wakeResult{Groups: groups}, verdictLines("", groups)...)
}

// verdictLines counts the verdicts, and spells out the first few that call for action.
func verdictLines(label string, groups []Scored) []string {
	const shown = 5
	count := map[skilleval.Verdict]int{}
	var lines []string
	for _, g := range groups {
		if count[g.Verdict]++; g.Verdict != skilleval.Inconclusive && len(lines) < shown {
			lines = append(lines, fmt.Sprintf("%s %s: %+.1f points (95%% interval %+.1f to %+.1f) over %d pairs",
				g.Verdict, safetext.Clip(g.Label, 120), 100*g.Lift, 100*g.CILow, 100*g.CIHigh, g.Pairs))
		}
	}
	return slices.Insert(lines, 0, fmt.Sprintf("%sskill sets: %d to adopt, %d to retire, %d inconclusive", label, count[skilleval.Adopt], count[skilleval.Retire], count[skilleval.Inconclusive]))
}

// sandboxStep stores and scores made-up trials of a skill that helps, one that
// hurts and one that does nothing.
func sandboxStep(ctx context.Context, a *app.App) (wakepurse.Outcome, error) {
	const tasks, repeats, passRate = 30, 3, 0.5
	random := rand.New(rand.NewPCG(1, 1))
	var made []skilleval.Trial
	for _, set := range []struct {
		role, skill string
		effect      float64
	}{{"tester", "made-up-helpful", 0.3}, {"reviewer", "made-up-harmful", -0.3}, {"scout", "made-up-idle", 0}} {
		for i := range tasks * repeats * 2 {
			t := skilleval.Trial{
				RunID: fmt.Sprint("made-up:", set.role, i), Time: a.Now().Unix(), Role: set.role, Task: fmt.Sprint("task-", i/2%tasks),
				Variant: skilleval.Baseline, Correctness: skilleval.Some(0.0), Notes: "made up",
			}
			chance := passRate
			if i%2 == 1 {
				t.Variant, t.SkillIDs, chance = skilleval.WithSkill, []string{set.skill}, passRate+set.effect
			}
			if random.Float64() < chance {
				t.Correctness.Value = 1
			}
			made = append(made, t)
		}
	}
	s, err := openStores(ctx, a)
	if err != nil {
		return wakepurse.Outcome{}, err
	}
	defer s.Close()
	if _, err := s.Put(ctx, made); err != nil {
		return wakepurse.Outcome{}, err
	}
	groups, err := Latest(ctx, a)
	if err != nil {
		return wakepurse.Outcome{}, err
	}
	return wakepurse.Done(wakeResult{true, groups}, verdictLines("made-up ", groups)...)
}
