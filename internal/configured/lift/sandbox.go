package lift

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval"
)

// SandboxStep stores and scores made-up trials. v is from Values.Sandboxed.
func SandboxStep(v *settings.Values) wakepurse.Step {
	return wakepurse.Step{Name: stepName, Run: func(ctx context.Context) (wakepurse.Outcome, error) {
		l := Jobs{Values: v}.local()
		_, err := l.Import(ctx, func(add func(skilleval.Trial) error) error { return madeUpTrials(v.Now(), add) })
		if err != nil {
			return wakepurse.Outcome{}, err
		}
		groups, err := Latest(ctx, v)
		if err != nil {
			return wakepurse.Outcome{}, err
		}
		return wakepurse.Done(stepResult{MadeUp: true, Groups: groups}, VerdictLines("made-up ", groups)...)
	}}
}

// madeUpTrials tries a skill that helps, one that hurts and one that does nothing.
func madeUpTrials(now time.Time, add func(skilleval.Trial) error) error {
	const tasks, repeats, passRate = 30, 3, 0.5
	random := rand.New(rand.NewPCG(1, 1))
	for _, set := range []struct {
		role, skill string
		effect      float64
	}{{"tester", "made-up-helpful", 0.3}, {"reviewer", "made-up-harmful", -0.3}, {"scout", "made-up-idle", 0}} {
		for i := range tasks * repeats * 2 {
			t := skilleval.Trial{
				RunID: fmt.Sprint("made-up:", set.role, i), Time: now.Unix(), Role: set.role, Task: fmt.Sprint("task-", i/2%tasks),
				Variant: skilleval.Baseline, Correctness: skilleval.Some(0.0), Notes: "made up",
			}
			chance := passRate
			if i%2 == 1 {
				t.Variant, t.SkillIDs, chance = skilleval.WithSkill, []string{set.skill}, passRate+set.effect
			}
			if random.Float64() < chance {
				t.Correctness.Value = 1
			}
			if err := add(t); err != nil {
				return err
			}
		}
	}
	return nil
}
