package runner_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/runner"
)

func sampleDay() time.Time { return time.Date(2026, 1, 1, 4, 0, 0, 0, time.UTC) }

func capped(t *testing.T, backend runner.Backend) runner.Runner {
	r := setup(t, backend, 3, nil)
	r.MaxCost = skilleval.Some(skilleval.Dollar)
	return r
}

func TestClaudeIsHandedWhatIsLeftAndATrialThatItCutsIsNotScored(t *testing.T) {
	standIn(t, "claude", `case "$*" in
  *" --max-budget-usd 1") echo '{"type":"result","subtype":"success","total_cost_usd":0.25}' ;;
  *" --max-budget-usd 0.75") echo '{"type":"result","subtype":"error_max_budget_usd","is_error":true,"total_cost_usd":0.75}'; exit 1 ;;
  *) echo '{"type":"result","subtype":"success","total_cost_usd":40}' ;;
esac`)
	r := capped(t, runner.Local{Agent: runner.ClaudeCode(""), Unisolated: true})
	result := run(t, r)
	require.Equal(t, "1", result.Cost.String())
	require.Equal(t, []string{"baseline 0", "skill lost"}, outcomes(t, r))
	require.Contains(t, result.LastLoss, "cost cap")
}

func TestAProgramIsToldWhatIsLeft(t *testing.T) {
	r := capped(t, shell(`echo "{\"cost_usd\":${WAKEPURSE_BUDGET_USD:-40}}" >"$WAKEPURSE_USAGE_FILE"`))
	require.Equal(t, "1", run(t, r).Cost.String())
}

func TestACapThatCannotBeKeptStopsTheRun(t *testing.T) {
	standIn(t, "codex", "")
	result, err := capped(t, runner.Local{Agent: runner.Codex(""), Unisolated: true}).Run(t.Context())
	require.ErrorContains(t, err, "reports no cost")
	require.Zero(t, result.Ran)

	r := capped(t, shell(learner))
	r.MaxCost.Value *= 100
	require.NoError(t, os.CopyFS(r.Dir, os.DirFS("testdata")))
	r.Now = sampleDay // on which another agent did report its costs
	result = run(t, r)
	require.Equal(t, 1, result.Ran)
	require.Contains(t, result.Stopped, "reports no cost")
	require.True(t, result.NoCost)
}
