package runner_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/internal/lifttest"
	"github.com/wakepurse/wakepurse/skilleval/runner"
	"github.com/wakepurse/wakepurse/skilleval/sqlite"
)

const (
	verifier = `if [ "$(cat answer)" = right ]; then echo 1; else echo 0; fi >"$REWARD_DIR/reward.txt"`
	// learner is right only if it has the skill.
	learner = `[ ! -f "$WAKEPURSE_SKILLS_DIR/pytest/SKILL.md" ] || echo right >answer; `
	costs   = `echo '{"estimated_cost_usd":0.3,"input_tokens":10,"output_tokens":5}' >"$WAKEPURSE_USAGE_FILE"; `
)

func shell(script string) runner.Local {
	return runner.Local{Agent: runner.Command("sh", "-c", script), Unisolated: true}
}

// setup is one trial of each arm on n tasks, each with the extra files.
func setup(t *testing.T, backend runner.Backend, n int, extra map[string]string) runner.Runner {
	tasks := t.TempDir()
	for i := range n {
		dir := filepath.Join(tasks, fmt.Sprint("task-", i))
		lifttest.Write(t, dir, map[string]string{"task.md": "---\nrole: tester\nagent: {timeout_sec: 60.5}\n---\nAnswer {home}.", "verifier/test.sh": verifier})
		lifttest.Write(t, dir, extra)
	}
	r := runner.Runner{Backend: backend, Dir: t.TempDir(), Trials: 1, Bundles: []skilleval.Bundle{{Role: "tester", Skills: []skilleval.Skill{lifttest.Skill(t, "pytest", "Tests")}}}}
	store, err := sqlite.Open(t.Context(), filepath.Join(r.Dir, "lift.db"))
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	r.Store = store
	r.Tasks, err = runner.LoadTasks(tasks, nil)
	require.NoError(t, err)
	return r
}

func run(t *testing.T, r runner.Runner) runner.Result {
	result, err := r.Run(t.Context())
	require.NoError(t, err)
	return result
}

func outcomes(t *testing.T, r runner.Runner) (list []string) {
	for _, trial := range lifttest.All(t, r.Store) {
		outcome := "lost"
		if score, ok := trial.Score(); trial.Failed {
			outcome = "failed"
		} else if ok {
			outcome = fmt.Sprint(score)
		}
		list = append(list, fmt.Sprint(trial.Variant, " ", outcome))
	}
	return list
}

func TestArmsTakeTurnsAndAStoppedRunGoesOn(t *testing.T) {
	r := setup(t, shell(`[ ! -e ~/seen -a ! -e seen ] || exit 1; touch ~/seen seen; `+learner), 2, nil)
	ctx, stop := context.WithCancel(t.Context())
	r.Progress = func(skilleval.Trial, int) { stop() }
	_, err := r.Run(ctx)
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, runner.Result{Planned: 4, Done: 1, Ran: 3}, run(t, r))
	require.Zero(t, run(t, r).Ran)
	require.Equal(t, []string{"baseline 0", "skill 1", "skill 1", "baseline 0"}, outcomes(t, r))
	r.Cycle = "again"
	require.Equal(t, 4, run(t, r).Ran)
}

func TestShardsCoverACycleOnce(t *testing.T) {
	r := setup(t, shell(learner), 9, nil)
	for r.Shards = 3; r.Shard < r.Shards; r.Shard++ {
		result := run(t, r)
		require.True(t, result.Done == 0 && result.Ran > 0 && result.Ran%2 == 0, "%+v", result)
	}
	require.Len(t, outcomes(t, r), 18)
}

func TestWhoseFaultAnOutcomeIs(t *testing.T) {
	for _, c := range []struct{ agent, verifier, want string }{
		{"echo right >answer; exit 1", verifier, "failed"},
		{`echo '{"failed":true}' >"$WAKEPURSE_USAGE_FILE"`, verifier, "failed"},
		{"exit 75", verifier, "lost"},
		{"echo 'Invalid API key' >&2; exit 1", verifier, "lost"},
		{"true", "exit 0", "lost"},
		{"true", `echo 7 >"$REWARD_DIR/reward.txt"`, "lost"},
		{"true", `cd "$REWARD_DIR"; echo 1 >reward.txt; echo '{"reward":0}' >reward.json`, "lost"},
		{"true", `echo '{"reward":0.5}' >"$REWARD_DIR/reward.json"; exit 1`, "0.5"},
		{"cat", `grep -c 'Answer {home}' "$ANSWER_FILE" >"$REWARD_DIR/reward.txt"`, "1"},
	} {
		r := setup(t, shell(c.agent), 1, map[string]string{"verifier/test.sh": c.verifier})
		run(t, r)
		require.Equal(t, []string{"baseline " + c.want, "skill " + c.want}, outcomes(t, r), c)
	}
}

func TestLostTrialsAreRetriedThenGivenUp(t *testing.T) {
	r := setup(t, shell("exit 75"), 1, nil)
	for range 3 {
		require.Equal(t, 2, run(t, r).Lost)
	}
	require.Equal(t, runner.Result{Planned: 2, GivenUp: 2}, run(t, r))
	result, err := setup(t, shell("exit 75"), 9, nil).Run(t.Context())
	require.ErrorContains(t, err, "6 trials in a row")
	require.Equal(t, 12, result.Remaining())
}

func TestABaselineThatHasTheSkillIsLost(t *testing.T) {
	leak := lifttest.SkillMD("pytest", "Tests")
	inHome := shell(learner)
	inHome.Home = lifttest.Write(t, t.TempDir(), map[string]string{".claude/skills/renamed/SKILL.md": strings.Replace(leak, "pytest", "renamed", 1)})
	for want, r := range map[string]runner.Runner{
		"home/.claude/skills/renamed": setup(t, inHome, 1, nil),
		"work/.agents/pytest":         setup(t, shell(learner), 1, map[string]string{"environment/.agents/pytest/SKILL.md": leak}),
		"home/seeded/pytest":          setup(t, shell("mkdir -p ~/seeded/pytest; touch ~/seeded/pytest/SKILL.md"), 1, nil),
	} {
		require.Contains(t, run(t, r).LastLoss, want)
		require.Equal(t, "baseline lost", outcomes(t, r)[0])
	}
	r := setup(t, shell("[ ! -e skills ] && echo right >answer"), 1, map[string]string{"environment/skills/pytest/SKILL.md": leak})
	run(t, r)
	require.Equal(t, []string{"baseline 1", "skill 1"}, outcomes(t, r), "a task's own skills go to neither arm")
}

func TestASkillThatWouldNotLoadIsLost(t *testing.T) {
	r := setup(t, shell(learner), 1, nil)
	var err error
	r.Bundles[0].Skills[0], err = skilleval.NewSkill("pytest", []skilleval.File{{Path: "SKILL.md", Data: []byte("no front matter")}})
	require.NoError(t, err)
	require.Contains(t, run(t, r).LastLoss, "the skill arm lacks pytest")
}

// family starts a child, an orphan and, on Linux, a child in a session of its
// own, which all keep adding their names to file.
func family(file string) (script string, members []string) {
	loop := func(name string) string {
		members = append(members, name)
		return fmt.Sprintf(`sh -c 'for i in $(seq 6000); do echo %s >>%s; sleep 0.02; done'`, name, file)
	}
	script = fmt.Sprintf("%s & (%s &); ", loop("child"), loop("orphan"))
	if runtime.GOOS == "linux" {
		script += fmt.Sprintf("(setsid %s >/dev/null 2>&1 &); ", loop("leaver"))
	}
	return script + "sleep 120", members
}

// endsTheFamily has run time a family out, and checks that its file then stays
// as it is. A timeout that came before all had started is tried again, longer.
func endsTheFamily(t *testing.T, members []string, run func(timeout time.Duration) (file string)) {
	for timeout := 500 * time.Millisecond; timeout < time.Minute; timeout *= 2 {
		file := run(timeout)
		before, _ := os.ReadFile(file)
		if slices.ContainsFunc(members, func(name string) bool { return !strings.Contains(string(before), name) }) {
			continue
		}
		time.Sleep(200 * time.Millisecond) // room for a survivor to show itself
		after, err := os.ReadFile(file)
		require.NoError(t, err)
		require.Equal(t, len(before), len(after))
		return
	}
	t.Fatal("the family never started")
}

func TestATimeoutEndsTheWholeTree(t *testing.T) {
	beats := filepath.Join(t.TempDir(), "beats")
	script, members := family(beats)
	endsTheFamily(t, members, func(timeout time.Duration) string {
		require.NoError(t, os.RemoveAll(beats))
		local := shell(script)
		local.Timeout = timeout
		r := setup(t, local, 1, nil)
		run(t, r)
		require.Equal(t, []string{"baseline failed", "skill failed"}, outcomes(t, r))
		return beats
	})
}

func TestTheCostCapHoldsAcrossRunsAndOpensNextDay(t *testing.T) {
	r := setup(t, shell(costs), 5, nil)
	now := sampleDay()
	r.MaxCost, r.Now = skilleval.Some(3*skilleval.Dollar/2), func() time.Time { return now }
	require.NoError(t, os.CopyFS(r.Dir, os.DirFS("testdata"))) // $0.90 is spent, so one pair fits
	result := run(t, r)
	require.Equal(t, "0.6", result.Cost.String())
	require.Contains(t, result.Stopped, "$1.5 is spent")
	require.Zero(t, run(t, r).Ran)
	now = now.AddDate(0, 0, 1)
	require.Equal(t, 4, run(t, r).Ran, "a fifth would fit, but not its partner")
}

// standIn puts a script on PATH under the name of a real program.
func standIn(t *testing.T, name, script string) {
	t.Setenv("PATH", lifttest.Write(t, t.TempDir(), map[string]string{name: "#!/bin/sh\n" + script})+":"+os.Getenv("PATH"))
}

func TestEachAgentsCommandLineSkillsAndUsage(t *testing.T) {
	for name, c := range map[string]struct {
		agent                     runner.Agent
		args, skills, usage, cost string
	}{
		"hermes": {runner.Hermes("m", "p"), `-z Answer {home}. -m m --provider p --usage-file $WAKEPURSE_USAGE_FILE`, `$HERMES_HOME/skills/*`,
			`[ -f $HERMES_HOME/.no-bundled-skills ] && echo '{"estimated_cost_usd":0.25,"input_tokens":60,"cache_read_tokens":40,"cache_write_tokens":null,"output_tokens":7}' >"$8"`, "0.25"},
		"claude": {runner.ClaudeCode("m"), `-p Answer {home}. --output-format json --model m --permission-mode bypassPermissions`, `~/.claude/skills`,
			`echo '{"type":"result","subtype":"success","total_cost_usd":0.25,"usage":{"input_tokens":1},"modelUsage":{"a":{"inputTokens":60,"outputTokens":7},"b":{"cacheReadInputTokens":40}}}'`, "0.25"},
		"codex": {runner.Codex("m"), `exec --json --model m --sandbox workspace-write --skip-git-repo-check --cd ${HOME%home}work Answer {home}.`, `~/.agents/skills`,
			`echo '{"type":"turn.started"}'; echo '{"type":"turn.completed","usage":{"input_tokens":100,"cached_input_tokens":40,"output_tokens":7}}'`, "0.000114"},
	} {
		standIn(t, name, fmt.Sprintf("[ \"$*\" = \"%s\" ] || exit 2\n[ ! -f %s/pytest/SKILL.md ] || echo right >answer\n%s", c.args, c.skills, c.usage))
		r := setup(t, runner.Local{Agent: c.agent, Unisolated: true}, 1, nil)
		r.Price = &runner.Price{Input: skilleval.Dollar, Output: 2 * skilleval.Dollar}
		run(t, r)
		require.Equal(t, []string{"baseline 0", "skill 1"}, outcomes(t, r), name)
		trial := lifttest.All(t, r.Store)[0]
		require.Equal(t, "100 7 "+c.cost, fmt.Sprint(trial.InputTokens.Value, trial.OutputTokens.Value, trial.Cost.Value), name)
	}
	standIn(t, "claude", `echo '{"type":"result","subtype":"success","is_error":true,"result":"Credit balance is too low"}'`)
	require.Equal(t, 2, run(t, setup(t, runner.Local{Agent: runner.ClaudeCode(""), Unisolated: true}, 1, nil)).Lost)
}

func TestBenchCommandLine(t *testing.T) {
	standIn(t, "bench", `
[ "$1 $2 $3 $5 $6 $7 $8 $9 ${10} ${11} ${13}" = "eval run --tasks-dir --agent codex-acp --model m --sandbox docker --jobs-dir --skill-mode" ] || exit 2
[ ! -e "${12}" -a ! -e "$4/environment/skills" ] && [ "$(xargs <"$4/environment/Dockerfile")" = "FROM debian COPY skills.txt ." ] || exit 1
case "${14} ${15}" in
  "no-skill ") reward=0 ;;
  "with-skill --skills-dir") [ -f "${16}/pytest/SKILL.md" ] && reward=1 ;;
  *) exit 2 ;;
esac
mkdir -p "${12}/now/a" "${12}/now/b"
start='{"task_name":"t","skill_mode":"'${14}'","agent_result":{"cost_usd":0.1},'
echo "$start"'"error":"pipe","error_category":"pipe_closed"}' >"${12}/now/a/result.json"
echo "$start"'"rewards":{"reward":'$reward'}}' >"${12}/now/b/result.json"`)
	r := setup(t, runner.Bench{Agent: "codex-acp", Model: "m"}, 1, map[string]string{
		"environment/Dockerfile": "FROM debian\nCOPY skills /root/.claude/skills\ncopy --chown=a ./skills/ \\\n /x\nCOPY skills.txt .\n", "environment/skills/own/SKILL.md": "x",
	})
	require.Equal(t, "0.4", run(t, r).Cost.String())
	require.Equal(t, []string{"baseline 0", "skill 1"}, outcomes(t, r))
}

func ExampleLoadTasks() {
	tasks, err := runner.LoadTasks("../../examples/lift/tasks/tester", skilleval.DefaultRoles())
	fmt.Println(tasks[0].Role, tasks[0].ID, err)
	// Output: tester cover-leap-years <nil>
}
