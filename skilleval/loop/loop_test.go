package loop_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/d1"
	"github.com/wakepurse/wakepurse/skilleval/internal/lifttest"
	"github.com/wakepurse/wakepurse/skilleval/loop"
	"github.com/wakepurse/wakepurse/skilleval/r2"
	"github.com/wakepurse/wakepurse/skilleval/runner"
	"github.com/wakepurse/wakepurse/skilleval/sources"
)

func importTrials(t *testing.T, l loop.Loop, trials []skilleval.Trial) (loop.Imported, error) {
	return l.Import(t.Context(), func(add func(skilleval.Trial) error) error {
		for _, trial := range trials {
			if err := add(trial); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestAMissingPartIsAnError(t *testing.T) {
	_, err := loop.Loop{}.Publish(t.Context())
	require.ErrorContains(t, err, "Dir is not set")
	_, err = loop.Loop{}.Daily().RunIfDue(t.Context())
	require.ErrorContains(t, err, "Dir is not set")

	l := loop.Loop{Dir: t.TempDir()}
	_, err = l.Sync(t.Context(), false)
	require.ErrorContains(t, err, "HermesHome")
	daily := l.Daily()
	daily.Force = true
	day, err := daily.RunIfDue(t.Context())
	require.ErrorContains(t, err, "Backend is not set")
	require.False(t, day.Ran)
	l.Runner.Backend = learner{}
	_, err = l.Run(t.Context(), false)
	require.ErrorIs(t, err, loop.ErrNoBundle)
}

func TestABundleOverTheCapIsNotRun(t *testing.T) {
	bundle := skilleval.Bundle{Role: "tester", Skills: []skilleval.Skill{lifttest.Skill(t, "one", "Test"), lifttest.Skill(t, "two", "Test")}}
	l := loop.Loop{Dir: t.TempDir(), Discovery: sources.Discovery{MaxSkills: 1}, Runner: runner.Runner{Backend: learner{}, Bundles: []skilleval.Bundle{bundle}}}
	_, err := l.Run(t.Context(), false)
	require.Equal(t, &skilleval.CapError{Role: "tester", Skills: 2, Cap: 1}, err)
}

func TestAFailedStepStopsNoOtherAndLeavesTheDayOpen(t *testing.T) {
	l := loop.Loop{Dir: t.TempDir(), Runner: runner.Runner{Backend: learner{}}, Now: func() time.Time { return time.Date(2026, 1, 5, 4, 0, 0, 0, time.UTC) }}
	daily := l.Daily()
	offline := errors.New("offline")
	daily.Discover = func(context.Context) (loop.Discovered, error) { return loop.Discovered{}, offline }
	for range 2 {
		day, err := daily.RunIfDue(t.Context())
		require.ErrorIs(t, err, offline)
		require.Equal(t, "discover: offline\nrun: no bundle is pinned", day.Error)
		require.Len(t, day.Publish.Written, 2)
	}
}

func TestARetiredSkillIsNotDiscoveredAgain(t *testing.T) {
	source, err := sources.Parse(lifttest.Write(t, t.TempDir(), map[string]string{"pytest/SKILL.md": lifttest.SkillMD("pytest", "Write unit tests")}))
	require.NoError(t, err)
	tester, err := skilleval.ParseRole("tester")
	require.NoError(t, err)
	l := loop.Loop{Dir: t.TempDir(), Discovery: sources.Discovery{Sources: []sources.Source{source}, Roles: []skilleval.Role{tester}}}
	found, err := l.Discover(t.Context())
	require.NoError(t, err)

	harmful := lifttest.Trials("t", 2*skilleval.MinTasks)
	for i, trial := range harmful {
		harmful[i].Correctness.Value = 1 - trial.Correctness.Value
		if trial.Variant == skilleval.WithSkill {
			harmful[i].SkillIDs = []string{found.Bundles[0].Skills[0].ID}
		}
	}
	_, err = importTrials(t, l, harmful)
	require.NoError(t, err)
	found, err = l.Discover(t.Context())
	require.NoError(t, err)
	require.Empty(t, found.Bundles[0].Skills)
}

func TestOneBadTrialImportsNone(t *testing.T) {
	l := loop.Loop{Dir: filepath.Join(t.TempDir(), "lift")}
	trials := lifttest.Trials("t", 4)
	trials[3].RunID = ""
	_, err := importTrials(t, l, trials)
	require.ErrorContains(t, err, "run_id")
	require.NoDirExists(t, l.Dir)
}

func TestWhileD1IsDownTrialsWaitAndTheBucketIsLeftAlone(t *testing.T) {
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/r2/") {
			t.Error("the bucket was written")
		}
		w.WriteHeader(http.StatusForbidden)
	}))
	defer cloud.Close()
	table, err := d1.New(d1.Options{Account: "account", Database: "trials", Token: "made-up", API: cloud.URL})
	require.NoError(t, err)
	outages := 0
	l := loop.Loop{
		Dir: t.TempDir(), D1: table, Outage: func(error) { outages++ },
		Bucket: &r2.Bucket{Account: "account", Name: "catalog", Token: "made-up", API: cloud.URL},
	}
	imported, err := importTrials(t, l, lifttest.Trials("t", 4))
	require.NoError(t, err)
	require.Equal(t, 4, imported.Imported)
	latest, err := l.Latest(t.Context())
	require.NoError(t, err)
	require.Len(t, latest, 1)
	require.Equal(t, 1, outages, "Latest calls no service")

	exchange, err := l.Push(t.Context(), true)
	require.NoError(t, err)
	require.Contains(t, exchange.Error, "HTTP 403")
	report, _, err := l.Score(t.Context(), func(t skilleval.Trial) bool { return t.Task == "task-0" })
	require.NoError(t, err)
	require.Equal(t, 2, report.Trials)
	_, err = l.Publish(t.Context())
	require.ErrorContains(t, err, "the catalog was not published")
}
