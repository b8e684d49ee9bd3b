package skilleval_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/skilleval"
)

// arm is the trials of one task with one skill, or with "" of its baseline.
func arm(task any, skill string, scores ...float64) (trials []skilleval.Trial) {
	for i, score := range scores {
		t := skilleval.Trial{RunID: fmt.Sprint(task, "/", skill, "/", i), Task: fmt.Sprint(task), Variant: skilleval.Baseline, Correctness: skilleval.Some(score)}
		if skill != "" {
			t.Variant, t.SkillIDs = skilleval.WithSkill, []string{skill}
		}
		trials = append(trials, t)
	}
	return trials
}

func pairs(n int, baseline, skill float64) (trials []skilleval.Trial) {
	for i := range n {
		trials = slices.Concat(trials, arm(i, "", baseline), arm(i, "s", skill))
	}
	return trials
}

func score(t testing.TB, trials ...[]skilleval.Trial) skilleval.Report {
	var s skilleval.Scorer
	for _, trial := range slices.Concat(trials...) {
		if err := s.Add(trial); err != nil {
			t.Fatal(err)
		}
	}
	return s.Report(skilleval.Options{})
}

func TestLiftWeighsPairsNotTrials(t *testing.T) {
	o := score(t, arm("a", "", 0, 0, 0, 0), arm("a", "s", 1, 1, 1, 1), arm("b", "", 1), arm("b", "s", 0.5), arm("alone", "", 1)).Overall
	require.Equal(t, []float64{0.5, 0.75, 0.25, 0.5}, []float64{o.Baseline, o.Skill, o.Lift, *o.Gain})
	require.Equal(t, []skilleval.TaskLift{{Task: "b", Lift: -0.5, Pairs: 1}}, o.Worse())
	require.Equal(t, []int{2, 1, 18}, []int{o.Pairs, o.UnpairedTrials, o.TasksNeeded})
	require.Nil(t, score(t, pairs(2, 1, 1)).Overall.Gain)
}

func TestArmsPairOnlyWithinRoleModelAndRepo(t *testing.T) {
	for _, move := range []func(*skilleval.Trial){
		func(t *skilleval.Trial) { t.Role = "x" }, func(t *skilleval.Trial) { t.Model = "x" }, func(t *skilleval.Trial) { t.Repo = "x" },
	} {
		trials := pairs(1, 0, 1)
		move(&trials[0])
		require.Zero(t, score(t, trials).Overall.Pairs)
	}
}

func TestFailureScoresZeroAndLossLowersCoverage(t *testing.T) {
	trials := arm("a", "s", 1, 1, 1, 1)
	trials[1].Failed = true
	trials[2].Lose("docker is down")
	trials[3].Correctness.Known, trials[3].Failed, trials[3].Notes = false, true, "API key not set"
	o := score(t, arm("a", "", 0), trials).Overall
	require.Equal(t, []float64{0.5, 0.6}, []float64{o.Skill, o.Coverage})
	require.Equal(t, 2, o.LostTrials)
}

func TestALostTrialThatIsLaterScoredCostsNoCoverage(t *testing.T) {
	trials := pairs(1, 0, 1)
	lost := []skilleval.Trial{trials[1], trials[1]}
	for i := range lost {
		lost[i].RunID = skilleval.LostID(lost[i].RunID, i+1)
		lost[i].Lose("quota")
	}
	require.Equal(t, 1, score(t, trials[:1], lost).Overall.LostTrials)
	require.Equal(t, 1.0, score(t, lost, trials).Overall.Coverage)
}

func TestVerdicts(t *testing.T) {
	require.Equal(t, skilleval.Adopt, score(t, pairs(20, 0, 1)).Groups[0].Verdict)
	require.Equal(t, skilleval.Retire, score(t, pairs(20, 1, 0)).Groups[0].Verdict)
	require.Equal(t, skilleval.Inconclusive, score(t, pairs(20, 1, 1)).Groups[0].Verdict)
	require.Equal(t, "too few tasks (19 of 20): 1 more needed", score(t, pairs(19, 0, 1)).Groups[0].Reason)
	// Repeats of one task are not more tasks.
	require.Equal(t, skilleval.Inconclusive, score(t, arm("a", "", make([]float64, 99)...), arm("a", "s", slices.Repeat([]float64{1}, 99)...)).Overall.Verdict)

	trials := pairs(40, 0, 1)
	for i := range 9 { // 31 of 40 in each arm, and 80% is 32
		trials[2*i+1].Lose("quota")
	}
	g := score(t, trials).Groups[0]
	require.Equal(t, skilleval.Inconclusive, g.Verdict)
	require.Equal(t, 2, g.TrialsNeeded)
}

func TestEvidenceForOneCandidateIsNotEnoughAmongMany(t *testing.T) {
	trials := pairs(20, 0, 0)
	for i := range 7 {
		trials[2*i+1].Correctness.Value = 1
	}
	alone := score(t, trials).Groups[0]
	require.Equal(t, skilleval.Adopt, alone.Verdict)
	require.InDelta(t, 1.0/128, alone.PBetter, 1e-12)
	for i := range 20 * 9 {
		trials = append(trials, arm(i%20, fmt.Sprint("z", i/20), 0)...)
	}
	among := score(t, trials).Groups[0]
	require.Equal(t, skilleval.Inconclusive, among.Verdict)
	require.InDelta(t, 10.0/128, among.PBetter, 1e-12)
}

func TestChangesUseOnlyPairsWithBothValues(t *testing.T) {
	trials := pairs(2, 0, 1)
	for i, cents := range []skilleval.USD{30, 10, 99} {
		trials[i].Cost, trials[i].Regressions = skilleval.Some(cents*skilleval.Dollar/100), skilleval.Some(int64(i))
	}
	o := score(t, trials).Overall
	require.Equal(t, "+1.00 regressions, -0.2 USD", o.Changes())
	require.Equal(t, 1, o.Cost.Pairs)
}

func TestOrderAndRepeatsChangeNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var trials []skilleval.Trial
	for i := range 30 {
		trials = slices.Concat(trials, arm(i, "", random.Float64(), random.Float64(), random.Float64()), arm(i, "a", random.Float64()), arm(i, "b", random.Float64(), 1))
	}
	want := score(t, trials)
	random.Shuffle(len(trials), func(i, j int) { trials[i], trials[j] = trials[j], trials[i] })
	want.Repeats = 5
	require.Equal(t, want, score(t, trials, trials[:5]))

	var s skilleval.Scorer
	require.NoError(t, s.Add(arm("a", "", 0)[0]))
	require.Equal(t, 1, s.Report(skilleval.Options{}).Trials)
	require.ErrorContains(t, s.Add(arm("a", "", 1)[0]), "column run_id")
	require.NoError(t, s.Add(arm("a", "s", 1)[0]))
	require.Equal(t, 1, s.Report(skilleval.Options{}).Overall.Pairs)
}

func TestIntervalOfManyTasksMatchesTheNormalCurve(t *testing.T) {
	const n = 8000
	var trials []skilleval.Trial
	for i := range n {
		trials = append(append(trials, arm(i, "", 0)...), arm(i, "s", float64(i%2))...)
	}
	o := score(t, trials).Overall
	require.InEpsilon(t, 2*1.96*0.5/math.Sqrt(n), o.CIHigh-o.CILow, 0.05)
	require.Equal(t, skilleval.Adopt, o.Verdict)
}

func attempts(random *rand.Rand, n int, chance float64) []float64 {
	scores := make([]float64, n)
	for i := range scores {
		if random.Float64() < chance {
			scores[i] = 1
		}
	}
	return scores
}

func TestSkillsWithNoEffectAreRarelyAdopted(t *testing.T) {
	for _, c := range []struct {
		name                                      string
		cycles, candidates, baselines, withSkills int
		easiest, hardest                          float64
	}{
		{"one candidate", 400, 1, 3, 3, 1, 0},
		{"twenty candidates share a baseline", 100, 20, 1, 1, 1, 0},
		{"easy tasks with ten baselines to one trial", 300, 1, 10, 1, 0.9, 0.9},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			random, adopted := rand.New(rand.NewPCG(7, 7)), 0
			for range c.cycles {
				var trials [][]skilleval.Trial
				for task := range skilleval.MinTasks {
					chance := c.hardest + (c.easiest-c.hardest)*random.Float64()
					trials = append(trials, arm(task, "", attempts(random, c.baselines, chance)...))
					for skill := range c.candidates {
						trials = append(trials, arm(task, fmt.Sprint("s", skill), attempts(random, c.withSkills, chance)...))
					}
				}
				r := score(t, trials...)
				if r.Overall.Verdict == skilleval.Adopt || slices.ContainsFunc(r.Groups, func(g skilleval.Group) bool { return g.Verdict == skilleval.Adopt }) {
					adopted++
				}
			}
			t.Logf("adopted in %d of %d cycles", adopted, c.cycles)
			require.LessOrEqual(t, float64(adopted), 0.05*float64(c.cycles))
		})
	}
}

func TestIntervalCoversTheTruthAtTheSmallestSize(t *testing.T) {
	const cycles = 600
	for _, c := range []struct {
		name   string
		trials int
		truth  float64
		gain   func(random *rand.Rand) float64 // on a baseline from 0.1 to 0.5
	}{
		{"no effect, one trial", 1, 0, func(*rand.Rand) float64 { return 0 }},
		{"an even effect", 3, 0.2, func(*rand.Rand) float64 { return 0.2 }},
		{"an effect on a fifth of the tasks", 5, 0.1, func(r *rand.Rand) float64 { return 0.5 * attempts(r, 1, 0.2)[0] }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			random, covered := rand.New(rand.NewPCG(3, 3)), 0
			for range cycles {
				var trials [][]skilleval.Trial
				for task := range skilleval.MinTasks {
					chance := 0.1 + 0.4*random.Float64()
					trials = append(trials, arm(task, "", attempts(random, c.trials, chance)...), arm(task, "s", attempts(random, c.trials, chance+c.gain(random))...))
				}
				if o := score(t, trials...).Overall; o.CILow <= c.truth && c.truth <= o.CIHigh {
					covered++
				}
			}
			t.Logf("covered in %d of %d cycles", covered, cycles)
			require.GreaterOrEqual(t, float64(covered), 0.9*cycles)
		})
	}
}

// A skill that fixes a share of tasks for certain, and changes no other, is the
// hardest case for a bootstrap. Every outcome is weighed by its exact chance.
func TestIntervalCoversARareEffect(t *testing.T) {
	const n = skilleval.MinTasks
	var byFixed []skilleval.Summary
	for fixed := range n + 1 {
		trials := pairs(n, 0, 0)
		for i := range fixed {
			trials[2*i+1].Correctness.Value = 1
		}
		byFixed = append(byFixed, score(t, trials).Overall)
	}
	for percent := 1; percent <= 60; percent++ {
		share := float64(percent) / 100
		covered, chance := 0.0, math.Pow(1-share, n)
		for fixed, o := range byFixed {
			if o.CILow <= share && share <= o.CIHigh {
				covered += chance
			}
			chance *= float64(n-fixed) / float64(fixed+1) * share / (1 - share)
		}
		require.GreaterOrEqual(t, covered, 0.9, "%d%% of tasks", percent)
	}
}

func TestNamesThatLookAlikeAreWarnedOf(t *testing.T) {
	require.Len(t, score(t, arm("Café", "", 0), arm("cafe\u0301", "s", 1)).Warnings, 1)
	require.Empty(t, score(t, arm("a", "", 0), arm("b", "s", 1)).Warnings)
}

func ExampleScorer() {
	var s skilleval.Scorer
	for i := range 24 {
		t := skilleval.Trial{Role: "tester", Task: fmt.Sprint("task-", i), Variant: skilleval.Baseline, Correctness: skilleval.Some(float64(i % 2))}
		_ = s.Add(t)
		t.Variant, t.SkillIDs, t.Correctness = skilleval.WithSkill, []string{"pytest"}, skilleval.Some(1.0)
		_ = s.Add(t)
	}
	g := s.Report(skilleval.Options{}).Groups[0]
	fmt.Println(g.Label(), g.Lift, g.Verdict)
	// Output: tester / pytest 0.5 adopt
}
