package sharer_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/pricing"
	"github.com/wakepurse/wakepurse/pricing/agentbnb"
	"github.com/wakepurse/wakepurse/pricing/internal/fakebnb"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

func (r *rig) askNode() sharer.Result {
	r.t.Helper()
	result, err := r.Run(r.t.Context(), sharer.Reading{AskNode: true})
	require.NoError(r.t, err)
	return result
}

func (r *rig) nodeRuns(yaml string) { write(r.t, r.net.Dir+"/skills.yaml", yaml) }

func TestWithNoPulseTheBusiestSkillSetsTheIdleRate(t *testing.T) {
	r := newRig(t)
	held, err := r.Run(t.Context(), sharer.Reading{})
	require.NoError(t, err)
	require.Equal(t, pricing.Hold, held.Mode, "a caller that did not ask")
	require.Equal(t, "idle rate 1 is above 0.7 (from the node)", r.askNode().Reason)

	r.net.Rent("summarise", 9, r.now)
	r.net.Rent("translate", 18, r.now) // of 60
	result := r.askNode()
	require.Equal(t, "0.7", string(result.IdleRate))
	require.Equal(t, pricing.Hold, result.Mode)
	require.Equal(t, sharer.FromNode, result.IdleFrom)

	r.now = r.now.Add(time.Hour + time.Second)
	require.Equal(t, "1", string(r.askNode().IdleRate))
}

func TestASkillsOwnCapacityCountsAfterItIsDelisted(t *testing.T) {
	r := newRig(t)
	r.run(idle, 1)
	r.net.Node.Card = strings.Replace(r.net.Node.Card, `"tag"`, `"metadata": {"capacity": {"calls_per_hour": 4}}, "tag"`, 1)
	r.Keep = []string{"translate"}
	r.net.Rent("summarise", 3, r.now)
	for range 2 {
		require.Equal(t, "0.25", string(r.askNode().IdleRate))
		r.shows("online translate=2")
	}
}

func TestTheNodesOwnFigureCountsWhileItIsFresh(t *testing.T) {
	r := newRig(t)
	r.Keep = []string{"summarise"}
	figure := `"_internal": {"idle_rate": 0.35000000000000003, "idle_rate_computed_at": "2026-05-08T11:59:30.000Z"}, "tag"`
	r.net.Node.Card = strings.Replace(r.net.Node.Card, `"tag"`, figure, 1)
	require.Equal(t, "0.35", string(r.askNode().IdleRate))
	r.now = r.now.Add(5 * time.Minute)
	require.Equal(t, "1", string(r.askNode().IdleRate))
}

func TestTheNodeDoesNotOverruleABusyAgent(t *testing.T) {
	r := newRig(t)
	r.run(busy, 1)
	r.now = r.now.Add(pricing.MaxPulseAge)
	require.Equal(t, "idle rate 0.1 is below 0.4 (as the agent said at 12:00 UTC)", r.askNode().Reason)

	stale := r.pulse(idle)
	stale.AskNode = true
	r.now = r.now.Add(pricing.MaxPulseAge + time.Second)
	result, err := r.Run(t.Context(), stale)
	require.NoError(t, err)
	require.Equal(t, pricing.Hold, result.Mode)
	require.Equal(t, pricing.Share, r.askNode().Mode)
}

func TestASkillThatTheNodeCannotRunIsWithdrawnAndComesBack(t *testing.T) {
	r := newRig(t)
	r.Keep = []string{"summarise"}
	require.Contains(t, warnings(r.run(idle, 1)), "no check that the node can run them")

	r.nodeRuns("skills: [{id: translate}]")
	r.net.Event("received", "summarise", r.now)
	require.Equal(t, pricing.MidExecution, r.run(middling, 1).Actions[0].Reason)
	r.shows("online summarise=10 translate=2")
	r.net.Event("executed", "summarise", r.now)
	withdrawn := r.run(middling, 1).Actions[0]
	require.Equal(t, pricing.Delist, withdrawn.Action)
	require.Equal(t, pricing.CannotRun, withdrawn.Reason)
	require.Contains(t, withdrawn.Detail, "it is not in "+r.net.Dir+"/skills.yaml")
	r.shows("online translate=2")

	r.nodeRuns("skills: [{id: translate}, {id: summarise, steps: [{skill_id: summarise}, {command: ls}, {skill_id: fetch}]}]")
	require.Contains(t, r.run(idle, 1).Actions[0].Detail, `a step "fetch"`)
	r.shows("online translate=2")
	r.nodeRuns("skills: [{id: translate}, {id: summarise}]")
	r.run(idle, 1)
	r.shows("online summarise=5 translate=2")
}

func TestADoubtHoldsBackOnlyWhatWasNeverListed(t *testing.T) {
	r := newRig(t)
	r.nodeRuns("skills:\n  - id: summarise\n    capacity: sesame\n")
	detail := r.run(idle, 1).Actions[1].Detail
	require.Contains(t, detail, "near line 3")
	require.NotContains(t, detail, "sesame")
	r.shows("online summarise=10")

	r.nodeRuns("skills: [{id: translate}, {id: summarise}]")
	require.NoError(t, os.Chtimes(r.net.Dir+"/skills.yaml", noon, noon))
	start := func(at time.Time) {
		write(t, r.net.Dir+"/.pid", fmt.Sprintf(`{"pid": 1, "started_at": %q}`, at.Format(time.RFC3339)))
	}
	start(noon.Add(-time.Minute))
	r.run(busy, 1)
	require.Equal(t, pricing.Unconfirmed, r.run(idle, 1).Actions[1].Reason)
	r.shows("online summarise=5")
	start(noon.Add(time.Minute))
	r.run(idle, 1)
	r.shows("online summarise=5 translate=2")
}

func TestADraftedCardLeavesWhatIsListedAsItIs(t *testing.T) {
	r := newRig(t)
	r.net.Node.Card, r.net.Hub.Card = fakebnb.Card("online dear=12 preview=3"), fakebnb.Card("online dear=12 preview=3")
	r.nodeRuns(`skills:
  - {id: dear, name: Dear, pricing: {credits_per_call: 10}, auth: {token: sesame}}
  - {id: preview, name: Preview, pricing: {credits_per_call: 6}}
  - {id: free, name: Free, pricing: {credits_per_call: 0}, capacity: {max_concurrent: 7}}
  - {id: mine, name: Mine, visibility: private, pricing: {credits_per_call: 1}}
  - {id: chain, name: Chain, steps: [{skill_id: absent}], pricing: {credits_per_call: 1}}
`)
	draft, notes, err := r.Market.(*agentbnb.Client).DraftCard(t.Context(), "")
	require.NoError(t, err)
	require.Regexp(t, "^free costs 0.5 .*\nmine is left out.*\nchain is left out.*$", strings.Join(notes, "\n"))
	require.ErrorIs(t, sharer.CreateCard(r.Card, draft), fs.ErrExist)
	require.Equal(t, read(t, "testdata/capability-card.json"), read(t, r.Card))

	require.NoError(t, os.Remove(r.Card))
	require.NoError(t, sharer.CreateCard(r.Card, draft))
	require.NotContains(t, read(t, r.Card), "sesame")
	require.Contains(t, read(t, r.Card), `"max_concurrent": 7`)
	r.run(middling, 1)
	require.Empty(t, r.net.Writes())
	r.run(idle, 1)
	r.shows("online dear=12 free=0.25 preview=3")
}
