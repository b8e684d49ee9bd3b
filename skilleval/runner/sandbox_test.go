//go:build integration

package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/internal/lifttest"
	"github.com/wakepurse/wakepurse/skilleval/runner"
)

func sandboxed(t *testing.T, script string) runner.Local {
	testpeer.Path(t, "bubblewrap", "bwrap")
	return runner.Local{Agent: runner.Command("bash", "-c", script), Offline: true}
}

func TestTheAgentSeesNeitherVerifierNorKeys(t *testing.T) {
	t.Setenv("TEST_WALLET_KEY", "made-up")
	shown := lifttest.Write(t, t.TempDir(), map[string]string{"tool": "tool", "key": "made-up", "state/key": "made-up"})
	r := setup(t, nil, 1, nil)
	look := fmt.Sprintf(`touch %s/new; (cat %[1]s/tool %[1]s/key %[1]s/state/key %s/verifier/test.sh /verifier/test.sh; echo "$TEST_WALLET_KEY") >seen 2>/dev/null
[ "$(cat seen)" != tool ] || echo right >answer`, shown, r.Tasks[0].Dir)
	local := sandboxed(t, look)
	local.Mounts, local.Hidden = []string{shown, filepath.Dir(r.Tasks[0].Dir)}, []string{shown + "/key", shown + "/state", shown + "/state/key"}
	r.Backend = local
	run(t, r)
	require.NoFileExists(t, shown+"/new")
	// The same agent does see them without the sandbox.
	local.Unisolated, r.Cycle = true, "open"
	r.Backend = local
	run(t, r)
	require.Equal(t, []string{"baseline 1", "skill 1", "baseline 0", "skill 0"}, outcomes(t, r))
}

func TestALinkToTheExpectedAnswerScoresNothing(t *testing.T) {
	for script, want := range map[string]string{
		"ln -s /verifier/expected answer":                       "0",
		"ln -s /usr u; ln -s u/../verifier/expected answer":     "0",
		"mkdir d; echo right >d/real; ln -s d/../d/real answer": "1",
	} {
		r := setup(t, sandboxed(t, script), 1, map[string]string{"verifier/expected": "right"})
		run(t, r)
		require.Equal(t, "baseline "+want, outcomes(t, r)[0], script)
	}
}

func TestATimeoutEndsTheSandbox(t *testing.T) {
	script, members := family("beats")
	endsTheFamily(t, members, func(timeout time.Duration) string {
		local := sandboxed(t, script)
		local.Timeout = timeout
		r, scratch := setup(t, local, 1, nil), t.TempDir()
		var trial skilleval.Trial
		require.NoError(t, local.Run(t.Context(), runner.Job{Task: r.Tasks[0], Variant: skilleval.Baseline}, scratch, &trial))
		require.Contains(t, trial.Notes, "timeout")
		return scratch + "/work/beats"
	})
}

func TestStarterTasks(t *testing.T) {
	tasks, err := runner.LoadTasks(filepath.Join(testpeer.Root(), "examples/lift/tasks"), nil)
	require.NoError(t, err)
	try := func(task runner.Task, script string) (trial skilleval.Trial) {
		require.NoError(t, sandboxed(t, script).Run(t.Context(), runner.Job{Task: task, Variant: skilleval.Baseline}, t.TempDir(), &trial))
		require.False(t, trial.Failed, trial.Notes)
		return trial
	}
	var roles, want []string
	for _, task := range tasks {
		oracle, err := os.ReadFile(filepath.Join(task.Dir, "oracle/solve.sh"))
		require.NoError(t, err)
		require.Equal(t, skilleval.Some(1.0), try(task, string(oracle)).Correctness, task.ID)
		require.Equal(t, skilleval.Some(0.0), try(task, "true").Correctness, task.ID)
		require.Equal(t, skilleval.Some(0.0), try(task, "touch answer.txt cases.txt USAGE.md").Correctness, task.ID)
		if roles = append(roles, task.Role); task.Role == "builder" {
			require.Equal(t, skilleval.Some[int64](0), try(task, string(oracle)).Regressions)
			require.Equal(t, skilleval.Some[int64](1), try(task, strings.ReplaceAll(string(oracle), "-n $1 && ", "")).Regressions)
		}
	}
	for _, role := range skilleval.DefaultRoles() {
		want = append(want, role.Name)
	}
	require.ElementsMatch(t, want, roles)
}
